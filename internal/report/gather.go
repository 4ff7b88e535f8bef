package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/filter"
)

// Options say what to gather.
type Options struct {
	// Zone is the one in which times are shown; nil is UTC.
	Zone *time.Location
	// Service names the component to report on; "" is the apiserver.
	Service string
	// KeepEntries keeps the log entries of each kept trace, for the page.
	KeepEntries bool
	// Filter narrows the figures. The diagnosis sees all of the logs whatever it says.
	Filter filter.Filter
	// Slow is the length from which the figures count a request as slow; 0 is request.Slow.
	Slow time.Duration
	// Flags are the flags that set Filter and Slow, for the report to show.
	Flags []string
}

// section gathers one part of the report. It must copy what it keeps of an entry or a request.
type section interface {
	// addEntry sees every entry of the component that is reported on.
	addEntry(e *entry)
	// addRequest sees every request once, fast ones too, when all its parts have been joined.
	addRequest(r *request.Request)
	// fill writes the section's figures.
	fill(r *Report)
}

// A section embeds one of these if it has no use for entries, or for requests.
type (
	ignoresEntries  struct{}
	ignoresRequests struct{}
)

func (ignoresEntries) addEntry(*entry)              {}
func (ignoresRequests) addRequest(*request.Request) {}

// Gatherer turns batches into a Report. It keeps no part of a batch.
type Gatherer struct {
	options Options
	joiner  *request.Joiner
	// diagnosisJoiner is nil unless Options.Slow is set, which must not change what the diagnosis is shown.
	diagnosisJoiner *request.Joiner
	sections        []section

	incidents *incidents
	coverage  *coverage
	servers   *servers
	traces    *traces
	profiles  *profiles
	// waterfallJoin adds to the traces what only another log shows.
	waterfallJoin *waterfallJoin
	notes         *notes
	// current is reused from entry to entry.
	current entry
}

// NewGatherer returns a Gatherer that has seen nothing.
func NewGatherer(options Options) *Gatherer {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	g := &Gatherer{
		options:   options,
		incidents: newIncidents(options.Service, options.Filter.Window),
		coverage:  newCoverage(cmp.Or(options.Service, attr.DefaultService)),
		servers:   newServers(),
		traces:    newTraces(options.KeepEntries),
	}
	g.profiles = newProfiles(&g.options.Filter.Window)
	g.waterfallJoin = newWaterfallJoin(g.traces)
	g.joiner = request.NewJoiner(joinObserver{g.traces, g})
	g.joiner.Slow = options.Slow
	if options.Slow != 0 {
		g.diagnosisJoiner = request.NewJoiner(g.incidents)
	}
	g.notes = &notes{joiner: g.joiner, traces: g.traces, options: &g.options}
	g.sections = []section{
		g.incidents, g.coverage, g.servers, newProblems(), newWebhooks(), newTotals(), &stalls{}, g.traces,
		g.profiles,
	}
	g.sections = append(g.sections, historySections(options, g.traces)...)
	// The notes come last, because they speak of the other sections' figures.
	g.sections = append(g.sections, g.notes)
	return g
}

// joinObserver shows the parts of open requests to the traces, and settled requests to all sections.
// Only the diagnosis and the latency objective see the requests that the filter does not choose.
type joinObserver struct {
	*traces
	gatherer *Gatherer
}

func (o joinObserver) Joined(r *request.Request, part *request.Part, spans []request.Span) {
	if o.gatherer.options.Filter.Judge(r) == filter.Refused {
		o.remove(r)
	} else {
		o.traces.Joined(r, part, spans)
	}
	if o.gatherer.diagnosisJoiner == nil {
		o.gatherer.incidents.Joined(r, part, spans)
	}
}

func (o joinObserver) Settled(r *request.Request) {
	g := o.gatherer
	if g.diagnosisJoiner == nil {
		g.incidents.Settled(r)
	}
	g.profiles.addAnyRequest(r)
	result := g.options.Filter.Judge(r)
	if result == filter.Undecided && !r.IsUnattached() {
		g.notes.undecided++
	}
	if result != filter.Chosen {
		o.remove(r)
		return
	}
	for _, s := range g.sections {
		s.addRequest(r)
	}
}

// Add takes the next batch.
func (g *Gatherer) Add(batch *pipeline.Batch) {
	g.coverage.addFile(batch.Path)
	// Parts go first, because they decide whose entries are worth keeping.
	addParts(g.joiner, batch, &g.options)
	if g.diagnosisJoiner != nil {
		addParts(g.diagnosisJoiner, batch, &g.options)
	}
	for i, group := range batch.Groups {
		g.incidents.addGroup(&batch.Groups[i], batch.Path)
		g.addGroup(&batch.Groups[i])
		if g.options.reportsOn(group.Origin.Service) {
			g.addEntries(group.Entries, g.servers.of(&group.Origin, batch.Path))
		} else {
			g.coverage.addOthers(cmp.Or(group.Origin.Service, attr.DefaultService), len(group.Entries))
		}
	}
	g.waterfallJoin.addBatch(batch)
}

// addGroup shows entries to the sections that want those of every component.
func (g *Gatherer) addGroup(group *pipeline.Group) {
	if window := &g.options.Filter.Window; window.IsSet() {
		isOutside := func(e pipeline.Entry) bool { return !window.Includes(e.When()) }
		group = &pipeline.Group{Origin: group.Origin, Entries: slices.DeleteFunc(slices.Clone(group.Entries), isOutside)}
	}
	for _, s := range g.sections {
		if every, ok := s.(groupSection); ok {
			every.addGroup(group)
		}
	}
}

func (o *Options) reportsOn(service string) bool {
	if o.Service != "" {
		return cmp.Or(service, attr.DefaultService) == o.Service
	}
	return diagnose.RoleOf(service) != diagnose.Other
}

// addParts gives a joiner the parts of the component that is reported on. If a joiner
// shows all parts, it gets only those with one of the filter's audit ids.
func addParts(joiner *request.Joiner, batch *pipeline.Batch, options *Options) {
	for _, group := range batch.Groups {
		if !options.reportsOn(group.Origin.Service) {
			continue
		}
		if batch.HasBothOutcomes {
			joiner.ExpectBothOutcomes()
		}
		joiner.SetServer(serverName(&group, batch.Path))
		for i := range group.Entries {
			part := group.Entries[i].Part
			if part != nil && (!joiner.ShowsAll || options.Filter.HasAuditID(part.AuditID)) {
				joiner.Add(part)
			}
		}
	}
}

func serverName(group *pipeline.Group, path string) string {
	return cmp.Or(group.Origin.Pod, group.Origin.Host, group.Origin.Instance, path)
}

func (g *Gatherer) addEntries(entries []pipeline.Entry, from *server) {
	for i := range entries {
		g.current = newEntry(&entries[i], from)
		// Skip text that is not a log entry, such as the manifests in a cluster dump.
		if g.current.Event == "" && g.current.severity == format.NoSeverity {
			continue
		}
		// An entry with no time counts at that of the entry before it.
		isInWindow := g.options.Filter.Window.Includes(cmp.Or(g.current.at, from.covered.End))
		for _, s := range g.sections {
			if g.showsEntryTo(s, isInWindow) {
				s.addEntry(&g.current)
			}
		}
	}
	g.current = entry{}
}

// showsEntryTo applies the filter to the current entry.
func (g *Gatherer) showsEntryTo(s section, isInWindow bool) bool {
	switch s.(type) {
	case *servers, *notes:
		return true // A server's version is logged only once.
	case *traces:
		return g.mayBeChosen(g.current.Part) // A request that began in the window can end after it.
	}
	return isInWindow
}

// mayBeChosen keeps the traces from taking a fast request that the filter does not choose as an example.
func (g *Gatherer) mayBeChosen(part *request.Part) bool {
	if !g.options.Filter.IsSet() || part == nil || !part.Finished {
		return true
	}
	alone := request.Summarize(part)
	result := g.options.Filter.Judge(&alone)
	return result == filter.Chosen || (result == filter.Undecided && part.IsNotable(request.Slow))
}

// Finish returns the report. The Gatherer must not be used afterwards.
func (g *Gatherer) Finish() *Report {
	r := &Report{
		Filters:     append([]string{}, g.options.Flags...),
		Approximate: []string{},
		zone:        g.options.Zone,
		isNarrowed:  g.options.Filter.IsSet(),
		hasWindow:   g.options.Filter.Window.IsSet(),
	}
	g.joiner.Finish()
	g.waterfallJoin.finish()
	if g.diagnosisJoiner != nil {
		g.diagnosisJoiner.Finish()
	}
	if g.joiner.Overflowed {
		r.approximate("slow_requests", "unattached_blocks", "long_running", "failed_requests", "throttled_requests",
			"causes", "clients", "resources", "slow_webhooks", "failures", "stall_count", "stalls", "timeline", "profile")
	}
	for _, s := range g.sections {
		s.fill(r)
	}
	g.incidents.explainWindow(r)
	g.incidents.explainMissingLengths(r, g.notes.withoutLength)
	r.Findings = findings(r)
	return r
}
