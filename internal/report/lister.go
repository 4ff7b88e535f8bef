package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/filter"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// These bound what is shown whole, because a client can send one audit id with any number of requests.
const (
	maxWholeRequests = 200
	maxWholeEntries  = 2000
)

// Lister hands on each request that a report with the same options would count. It keeps no part of a batch.
type Lister struct {
	options Options
	joiner  *request.Joiner
	take    func(*request.Request, *KeptTrace)

	// These are filled only if the filter names audit ids.
	traces        *traces
	waterfallJoin *waterfallJoin
	wholeCount    int
	entries       map[[16]byte][]keptEntry
	settled       []*keptRequest

	summary ListSummary
}

// ListSummary is what a reader must know to trust a list of requests.
type ListSummary struct {
	// Seen counts the requests in the logs, and Chosen those that passed the filter.
	Seen   int64
	Chosen int64
	// Undecided counts those whose entries do not show what the filter asks for.
	Undecided int64
	// WithoutLength counts those whose audit event shows only one time.
	WithoutLength int64
	// SawOutcome says that an audit event or an HTTP line was read. Blocks alone show only slow requests.
	SawOutcome  bool
	Overflowed  bool
	ZonesDiffer bool
}

// NewLister calls take once for each request, which is valid during the call. Options.Slow, if set, leaves out faster ones.
// The trace is nil unless the filter names audit ids and Options.KeepEntries is set.
func NewLister(options Options, take func(*request.Request, *KeptTrace)) *Lister {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	l := &Lister{options: options, take: take, traces: newTraces(true), entries: map[[16]byte][]keptEntry{}}
	l.waterfallJoin = newWaterfallJoin(l.traces)
	l.joiner = request.NewJoiner(listObserver{l})
	l.joiner.ShowsAll = options.KeepEntries && len(options.Filter.Traces) > 0
	return l
}

// Add takes the next batch.
func (l *Lister) Add(batch *pipeline.Batch) {
	addParts(l.joiner, batch, &l.options)
	l.addWithoutLength(batch)
	if !l.joiner.ShowsAll {
		return
	}
	l.waterfallJoin.addBatch(batch)
	for _, group := range batch.Groups {
		for i := range group.Entries {
			l.addEntry(&group.Entries[i])
		}
	}
}

// addWithoutLength lists the audit events that a Joiner passes over, because it joins by time.
func (l *Lister) addWithoutLength(batch *pipeline.Batch) {
	for _, group := range batch.Groups {
		if !l.options.reportsOn(group.Origin.Service) {
			continue
		}
		for i := range group.Entries {
			e := &group.Entries[i]
			if e.Audit == nil || !e.Audit.LacksLength {
				continue
			}
			r := request.WithoutLength(e.Part, e.When())
			r.Server = serverName(&group, batch.Path)
			l.summary.WithoutLength++
			listObserver{l}.Settled(&r)
		}
	}
}

func (l *Lister) addEntry(e *pipeline.Entry) {
	auditID := e.AuditID
	if e.Part != nil {
		auditID = e.Part.AuditID
	}
	if !l.options.Filter.HasAuditID(auditID) {
		return
	}
	trace := id.FromAudit(auditID)
	if len(l.entries[trace]) < maxWholeEntries {
		l.entries[trace] = append(l.entries[trace], keepEntry(&entry{Entry: e, at: e.When()}))
	}
}

// Finish hands on the requests that are still held. The Lister must not be used afterwards.
func (l *Lister) Finish() ListSummary {
	l.joiner.Finish()
	l.waterfallJoin.finish()
	for _, kept := range l.settled {
		for _, e := range l.entries[kept.TraceID] {
			if e.belongsTo(kept.Request) {
				kept.addEntry(e)
			}
		}
		zone := l.options.Zone
		l.take(kept.Request, &KeptTrace{Trace: kept.trace(zone), Entries: kept.listEntries(zone), EntriesLeftOut: kept.entriesLeftOut})
	}
	l.summary.Overflowed = l.joiner.Overflowed
	l.summary.ZonesDiffer = l.joiner.ZonesDiffer
	return l.summary
}

// listObserver keeps a Joiner's calls out of the Lister's own methods.
type listObserver struct{ *Lister }

func (o listObserver) Joined(r *request.Request, part *request.Part, spans []request.Span) {
	if !o.joiner.ShowsAll {
		return
	}
	kept := o.traces.find(r)
	if kept == nil && o.wholeCount < maxWholeRequests {
		kept = &keptRequest{Request: r}
		o.traces.byTrace[r.TraceID] = append(o.traces.byTrace[r.TraceID], kept)
		o.wholeCount++
	}
	if kept != nil {
		kept.addPart(part, spans)
	}
}

func (o listObserver) Merged(alone, into *request.Request) {
	from := o.traces.find(alone)
	if from == nil {
		return
	}
	to := o.traces.find(into)
	if to == nil {
		from.Request = into
		return
	}
	to.waterfalls = slices.Concat(to.waterfalls, from.waterfalls)
	o.traces.byTrace[alone.TraceID] = slices.DeleteFunc(o.traces.byTrace[alone.TraceID], func(kept *keptRequest) bool { return kept == from })
}

func (o listObserver) Settled(r *request.Request) {
	// Blocks that no request claims are background work, but one that is asked for by its audit id is all that is known of a request.
	if r.IsUnattached() && !o.joiner.ShowsAll {
		return
	}
	o.summary.Seen++
	o.summary.SawOutcome = o.summary.SawOutcome || r.ShowsQuery()
	result := o.options.Filter.Judge(r)
	if result == filter.Undecided {
		o.summary.Undecided++
	}
	isTooFast := o.options.Slow > 0 && (r.LongRunning || r.Length() < o.options.Slow)
	if result != filter.Chosen || isTooFast {
		return
	}
	o.summary.Chosen++
	if kept := o.traces.find(r); kept != nil {
		o.settled = append(o.settled, kept)
	} else {
		o.take(r, nil)
	}
}
