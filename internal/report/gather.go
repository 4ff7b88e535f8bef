package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Options say what to gather.
type Options struct {
	// Zone is the one in which times are shown; nil is UTC.
	Zone *time.Location
	// Service names the component to report on; "" is the apiserver.
	Service string
	// KeepEntries keeps the log entries of each kept trace, for the page.
	KeepEntries bool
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
	options  Options
	joiner   *request.Joiner
	sections []section

	incidents *incidents
	coverage  *coverage
	servers   *servers
	traces    *traces
	// waterfallJoin adds to the traces what only another log shows.
	waterfallJoin *waterfallJoin
	// current is reused from entry to entry.
	current entry
}

// NewGatherer returns a Gatherer that has seen nothing.
func NewGatherer(options Options) *Gatherer {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	g := &Gatherer{
		options:   options,
		incidents: newIncidents(options.Service),
		coverage:  newCoverage(cmp.Or(options.Service, attr.DefaultService)),
		servers:   newServers(),
		traces:    newTraces(options.KeepEntries),
	}
	g.waterfallJoin = newWaterfallJoin(g.traces)
	g.joiner = request.NewJoiner(joinObserver{g.traces, g})
	g.sections = []section{
		g.incidents, g.coverage, g.servers, newProblems(), newWebhooks(), newTotals(), &stalls{}, g.traces,
	}
	g.sections = append(g.sections, historySections(options, g.traces)...)
	// The notes come last, because they speak of the other sections' figures.
	g.sections = append(g.sections, &notes{joiner: g.joiner, traces: g.traces})
	return g
}

// joinObserver shows the parts of open requests to the traces, and settled requests to all sections.
type joinObserver struct {
	*traces
	gatherer *Gatherer
}

func (o joinObserver) Joined(r *request.Request, part *request.Part, spans []request.Span) {
	o.traces.Joined(r, part, spans)
	o.gatherer.incidents.diagnoser.Expect(part.Interval)
}

func (o joinObserver) Settled(r *request.Request) {
	for _, s := range o.gatherer.sections {
		s.addRequest(r)
	}
}

// Add takes the next batch.
func (g *Gatherer) Add(batch *pipeline.Batch) {
	g.coverage.addFile(batch.Path)
	// Parts go first, because they decide whose entries are worth keeping.
	for _, group := range batch.Groups {
		if g.reportsOn(group.Origin.Service) {
			g.addParts(group.Entries, batch.HasBothOutcomes)
		}
	}
	for i, group := range batch.Groups {
		g.incidents.addGroup(&batch.Groups[i], batch.Path)
		g.addGroup(&batch.Groups[i])
		if g.reportsOn(group.Origin.Service) {
			g.addEntries(group.Entries, g.servers.of(&group.Origin, batch.Path))
		} else {
			g.coverage.addOthers(cmp.Or(group.Origin.Service, attr.DefaultService), len(group.Entries))
		}
	}
	g.waterfallJoin.addBatch(batch)
}

// addGroup shows entries to the sections that want those of every component.
func (g *Gatherer) addGroup(group *pipeline.Group) {
	for _, s := range g.sections {
		if every, ok := s.(groupSection); ok {
			every.addGroup(group)
		}
	}
}

func (g *Gatherer) reportsOn(service string) bool {
	service = cmp.Or(service, attr.DefaultService)
	if g.options.Service != "" {
		return service == g.options.Service
	}
	return service == attr.DefaultService || service == "apiserver" || embedsAPIServer(service)
}

// embedsAPIServer knows the distributions whose apiserver logs under another name.
func embedsAPIServer(service string) bool {
	switch service {
	case "k3s", "k3s-server", "k0s", "k0scontroller":
		return true
	}
	return strings.HasSuffix(service, "microk8s.daemon-kubelite") || strings.HasSuffix(service, "microk8s.daemon-apiserver")
}

func (g *Gatherer) addParts(entries []pipeline.Entry, hasBothOutcomes bool) {
	if hasBothOutcomes {
		g.joiner.ExpectBothOutcomes()
	}
	for i := range entries {
		if part := entries[i].Part; part != nil {
			g.joiner.Add(part)
		}
	}
}

func (g *Gatherer) addEntries(entries []pipeline.Entry, from *server) {
	for i := range entries {
		g.current = newEntry(&entries[i], from)
		// Skip text that is not a log entry, such as the manifests in a cluster dump.
		if g.current.Event == "" && g.current.severity == format.NoSeverity {
			continue
		}
		for _, s := range g.sections {
			s.addEntry(&g.current)
		}
	}
	g.current = entry{}
}

// Finish returns the report. The Gatherer must not be used afterwards.
func (g *Gatherer) Finish() *Report {
	r := &Report{Approximate: []string{}, zone: g.options.Zone}
	g.joiner.Finish()
	g.waterfallJoin.finish()
	if g.joiner.Overflowed {
		r.approximate("slow_requests", "unattached_blocks", "long_running", "failed_requests", "throttled_requests",
			"causes", "clients", "resources", "slow_webhooks", "failures", "stall_count", "stalls", "timeline")
	}
	for _, s := range g.sections {
		s.fill(r)
	}
	r.Findings = findings(r)
	return r
}
