package request

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// endSlack is how far off a time in a block can be, because it prints whole milliseconds.
const endSlack = 2 * time.Millisecond

// OpenEnds is the nested traces of a handler's block whose ends the block leaves open, and its audit event can narrow.
//
// A block gives such a trace the latest end that is possible. The event's latencies show work that the block does
// not print, and so lower that bound. They have no clocks, so the end remains an estimate.
type OpenEnds struct {
	TraceID [16]byte
	// Handler is when the block ran.
	Handler clock.Interval
	path    PathHash
	spans   []openEnd
}

// openEnd is one such trace.
type openEnd struct {
	clock.Interval
	index    int
	earliest int64
	bound    endBound
}

// endBound is what limits the end of a trace.
type endBound uint8

const (
	noBound endBound = iota
	// beforeResponse is a read, which was over when the handler began its response.
	beforeResponse
	// withinEtcdTime is the list with which the deletion of a collection starts. It took no longer than all calls together.
	withinEtcdTime
	// A call to a webhook that failed prints no step, and took no longer than the latency of its kind.
	withinMutatingTime
	withinValidatingTime
)

// NarrowedEnd is a new end for the span at an index among its part's spans.
type NarrowedEnd struct {
	Index int
	End   int64
}

// OpenEnds reports whether a part is a block whose audit event may narrow the end of a span.
// The result shares no memory with the part.
func (p *Part) OpenEnds(spans []Span) (OpenEnds, bool) {
	if p.Kind != HandlerBlock || p.AuditID == "" || p.Incomplete {
		return OpenEnds{}, false
	}
	open := OpenEnds{TraceID: p.TraceID, Handler: p.Interval, path: HashPath(p.Path)}
	for i := range spans {
		bound := boundOf(&spans[i], &p.Block.Root)
		if bound != noBound {
			earliest := p.Start + int64(earliestEndOf(spans[i].Node))
			open.spans = append(open.spans, openEnd{spans[i].Interval, i, earliest, bound})
		}
	}
	return open, len(open.spans) > 0
}

func boundOf(span *Span, handler *traceblock.Node) endBound {
	trace := span.Node
	if trace.IsStep || !trace.EndEstimated {
		return noBound
	}
	hasItems := len(trace.Children) > 0
	switch {
	case trace.Name == "Call mutating webhook" && !hasItems:
		return withinMutatingTime
	case trace.Name == "Call validating webhook" && !hasItems:
		return withinValidatingTime
	case trace.IsEtcdList() && handler.Name == "Delete":
		return withinEtcdTime
	case trace.IsStorage() && (handler.Name == "List" || handler.Name == "Get"):
		return beforeResponse
	}
	return noBound
}

// earliestEndOf keeps a trace from ending before anything inside it.
func earliestEndOf(trace *traceblock.Node) time.Duration {
	earliest := trace.EarliestEnd
	for _, child := range trace.Children {
		if child.IsStorage() && child.EndEstimated {
			earliest = max(earliest, earliestEndOf(child))
		} else {
			earliest = max(earliest, child.End)
		}
	}
	return earliest
}

// AuditedLayers is what an audit event adds to the block of its request. It shares no memory with the event.
type AuditedLayers struct {
	TraceID [16]byte
	clock.Interval
	path PathHash
	Layers
}

// AuditedLayers reports whether a part is the audit event of a request that was slow enough to have a block.
func (p *Part) AuditedLayers() (AuditedLayers, bool) {
	if p.Kind != AuditEvent || p.AuditID == "" || !p.IsTimed() || p.LongRunning || p.Length() < Slow {
		return AuditedLayers{}, false
	}
	trace, _ := p.IDs()
	return AuditedLayers{TraceID: trace, Interval: p.Interval, path: HashPath(p.Path), Layers: LayersOf(p)}, true
}

// BelongTo reports whether an audit event is that of the block's request.
func (o *OpenEnds) BelongTo(event *AuditedLayers) bool {
	return o.TraceID == event.TraceID && o.path == event.path && o.Handler.Overlaps(event.Interval, -clockSlack)
}

// Narrow returns the ends that the block's audit event moves.
func (o *OpenEnds) Narrow(event *AuditedLayers) (ends []NarrowedEnd) {
	// After a timeout the event is written while the handler still runs, and its latencies lack the rest.
	if o.Handler.End > event.End+int64(clockSlack) {
		return nil
	}
	for _, span := range o.spans {
		latest, isKnown := o.latestEnd(&span, &event.Layers)
		// A bound before the earliest end shows that the latencies missed some of the work.
		if isKnown && latest >= span.earliest-int64(endSlack) && latest < span.End {
			ends = append(ends, NarrowedEnd{span.index, max(latest, span.earliest)})
		}
	}
	return ends
}

func (o *OpenEnds) latestEnd(span *openEnd, layers *Layers) (latest int64, isKnown bool) {
	switch span.bound {
	case beforeResponse:
		return o.Handler.End - int64(layers.Response), layers.Response > 0
	case withinEtcdTime:
		return span.Start + int64(layers.Etcd+layers.Decoding), layers.Etcd > 0
	case withinMutatingTime:
		return span.Start + int64(layers.Mutating), layers.Mutating > 0
	default:
		return span.Start + int64(layers.Validating), layers.Validating > 0
	}
}

// RecentLayers holds the latest AuditedLayers, for blocks that are read after their audit events.
type RecentLayers struct {
	// Limit is how many it holds at least. It drops the older half when it holds twice as many.
	Limit int
	newer map[layersKey]AuditedLayers
	older map[layersKey]AuditedLayers
}

// layersKey has the path too, because a client can give several requests one audit id.
type layersKey struct {
	trace [16]byte
	path  PathHash
}

// Add keeps an event. Of the requests that repeat an audit id and a path, it keeps the last.
func (r *RecentLayers) Add(event AuditedLayers) {
	if r.newer == nil || len(r.newer) >= r.Limit {
		r.older = r.newer
		r.newer = map[layersKey]AuditedLayers{}
	}
	r.newer[layersKey{event.TraceID, event.path}] = event
}

// Find returns the event of a block's request, or nil.
func (r *RecentLayers) Find(block *OpenEnds) *AuditedLayers {
	for _, events := range [...]map[layersKey]AuditedLayers{r.newer, r.older} {
		event, found := events[layersKey{block.TraceID, block.path}]
		if found && block.BelongTo(&event) {
			return &event
		}
	}
	return nil
}
