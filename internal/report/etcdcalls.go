package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/request/etcdcall"
)

const (
	// maxJoined is how many calls and parts are held. The inputs come merged by time, so this need cover only about a minute.
	maxJoined = 10_000
	// maxCallRows bounds the calls that one waterfall shows. Deleting a collection can make thousands.
	maxCallRows = 32
	// maxPlacedRequests is how many requests can have calls before those that are no longer kept are looked for.
	maxPlacedRequests = 4096
)

// waterfallJoin adds to the waterfalls what only another log shows: etcd's calls, and the ends that an audit event narrows.
type waterfallJoin struct {
	traces *traces
	calls  *etcdcall.Join
	// placed holds the calls of kept requests. They become rows at the end, because until then a row's index is that of its span.
	placed map[*request.Request][]etcdcall.Placed

	events request.RecentLayers
	// Blocks with open ends wait for their audit events. The older ones are dropped when there are enough newer.
	newerBlocks map[[16]byte]openBlock
	olderBlocks map[[16]byte]openBlock
	spans       []request.Span
}

type openBlock struct {
	request.OpenEnds
	root [8]byte
}

func newWaterfallJoin(t *traces) *waterfallJoin {
	settings := etcdcall.Settings{Wait: etcdcall.DefaultWait, MaxWait: etcdcall.DefaultMaxWait, MaxHeld: maxJoined}
	return &waterfallJoin{
		traces: t,
		calls:  etcdcall.NewJoin(settings),
		placed: map[*request.Request][]etcdcall.Placed{},
		events: request.RecentLayers{Limit: maxPlacedRequests},
	}
}

// addBatch takes a batch whose parts the traces have been given. It must be unfiltered, because any request can be the one that made a call.
func (j *waterfallJoin) addBatch(batch *pipeline.Batch) {
	for _, group := range batch.Groups {
		for i := range group.Entries {
			e := &group.Entries[i]
			if e.Part != nil {
				j.addPart(e.Part)
				continue
			}
			line, isCall := e.EtcdCall()
			if isCall {
				member := batch.Path + "\n" + group.Origin.Host + "\n" + group.Origin.Pod
				j.calls.AddCall(etcdcall.New(line, member), etcdcall.Source{})
			}
		}
	}
	j.keep(j.calls.MakeRoom())
}

func (j *waterfallJoin) addPart(part *request.Part) {
	if !etcdcall.CanHoldCall(part) {
		return
	}
	_, root := part.IDs()
	j.calls.AddPart(part, root, etcdcall.Source{})
	j.calls.MarkSent(root, part.End)

	event, isSlowEvent := part.AuditedLayers()
	if isSlowEvent {
		j.addEvent(event)
	} else if part.Kind == request.HandlerBlock {
		j.addBlock(part)
	}
}

func (j *waterfallJoin) addEvent(event request.AuditedLayers) {
	j.events.Add(event)
	for _, blocks := range [...]map[[16]byte]openBlock{j.newerBlocks, j.olderBlocks} {
		block, found := blocks[event.TraceID]
		if found && block.BelongTo(&event) {
			j.narrow(&block, &event)
			delete(blocks, event.TraceID)
		}
	}
}

func (j *waterfallJoin) addBlock(part *request.Part) {
	j.spans = part.Spans(j.spans)
	open, hasOpenEnds := part.OpenEnds(j.spans)
	clear(j.spans)
	if !hasOpenEnds {
		return
	}
	block := openBlock{open, part.RootID}
	event := j.events.Find(&open)
	if event != nil {
		j.narrow(&block, event)
		return
	}
	if j.newerBlocks == nil || len(j.newerBlocks) >= maxPlacedRequests {
		j.olderBlocks = j.newerBlocks
		j.newerBlocks = map[[16]byte]openBlock{}
	}
	j.newerBlocks[open.TraceID] = block
}

func (j *waterfallJoin) narrow(block *openBlock, event *request.AuditedLayers) {
	kept := j.keptAt(block.TraceID, block.Handler)
	if kept == nil {
		return
	}
	w := kept.waterfallOf(etcdcall.Parent{Kind: request.HandlerBlock, SpanID: block.root})
	if w == nil {
		return
	}
	for _, end := range block.Narrow(event) {
		if end.Index < len(w.spans) {
			row := &w.spans[end.Index]
			row.Seconds = roundSum(time.Duration(end.End-w.start).Seconds() - row.OffsetSeconds)
		}
	}
}

// keptAt returns the kept request with a trace id that ran at a time, or nil if there is not exactly one.
func (j *waterfallJoin) keptAt(trace [16]byte, during clock.Interval) (found *keptRequest) {
	for _, kept := range j.traces.byTrace[trace] {
		if !kept.Overlaps(during, 0) {
			continue
		}
		if found != nil {
			return nil
		}
		found = kept
	}
	return found
}

// keep holds on to the calls of the requests that are shown.
func (j *waterfallJoin) keep(calls []etcdcall.Placed) {
	for i := range calls {
		call := &calls[i]
		if !call.Joined {
			continue
		}
		kept := j.keptAt(call.TraceID, call.Request)
		if kept == nil {
			continue
		}
		kept.SpanCount++
		if len(j.placed[kept.Request]) < maxCallRows {
			j.placed[kept.Request] = append(j.placed[kept.Request], *call)
		}
	}
	if len(j.placed) <= maxPlacedRequests {
		return
	}
	for r := range j.placed {
		if j.traces.find(r) == nil {
			delete(j.placed, r)
		}
	}
}

// finish adds the rows of the calls. It must be called before the traces are listed.
func (j *waterfallJoin) finish() {
	j.keep(j.calls.Rest())
	for r, calls := range j.placed {
		kept := j.traces.find(r)
		if kept == nil {
			continue
		}
		// A row moves those after it, so the last parent gets its rows first.
		slices.SortStableFunc(calls, func(a, b etcdcall.Placed) int {
			return cmp.Or(cmp.Compare(b.Parent.Index, a.Parent.Index), cmp.Compare(a.Start, b.Start))
		})
		for i := range calls {
			w := kept.waterfallOf(calls[i].Parent)
			if w != nil && calls[i].Parent.Index < len(w.spans) {
				w.addCall(&calls[i])
			}
		}
	}
}

// waterfallOf returns the waterfall of a span's part, or nil if that is not shown.
func (k *keptRequest) waterfallOf(span etcdcall.Parent) *waterfall {
	for i := range k.waterfalls {
		w := &k.waterfalls[i]
		// A request has one audit event and one HTTP line, whose waterfalls have no id.
		isOutcome := w.kind == request.AuditEvent || w.kind == request.HTTPLine
		if w.kind == span.Kind && (isOutcome || w.root == span.SpanID) {
			return w
		}
	}
	return nil
}

// addCall adds a call's row after all that its parent has so far.
func (w *waterfall) addCall(call *etcdcall.Placed) {
	depth := w.spans[call.Parent.Index].Depth + 1
	at := call.Parent.Index + 1
	for at < len(w.spans) && w.spans[at].Depth >= depth {
		at++
	}
	w.spans = slices.Insert(w.spans, at, Span{
		Name:          call.Name(),
		Type:          attr.SpanEtcd,
		Depth:         depth,
		OffsetSeconds: time.Duration(call.Start - w.start).Seconds(),
		Seconds:       call.Length().Seconds(),
		Layer:         cause.Etcd.String(),
		Detail:        clip.Copy(call.StorageKey(), clip.Long),
	})
}
