package span

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/etcdcall"
)

// maxHeldBlockBytes bounds the spans that wait for their audit events, as OTLP encodes them.
const maxHeldBlockBytes = 16 << 20

// heldBlocks holds the blocks that have open ends until their audit events come. Each method adds the spans that it lets go to ready.
type heldBlocks struct {
	wait   time.Duration
	events request.RecentLayers
	// queue is in the order of arrival. A block that has been let go stays in it until it is first.
	queue   []*heldBlock
	byTrace map[[16]byte][]*heldBlock
	bytes   int
}

type heldBlock struct {
	open request.OpenEnds
	root [8]byte
	// encoded is the block's spans, which in this form do not keep their batch in memory. It is nil once they are let go.
	encoded []byte
	bytes   int
	arrived time.Time
}

func newHeldBlocks(settings etcdcall.Settings) heldBlocks {
	return heldBlocks{
		// A block must be sent before the calls that are to go under it.
		wait:    settings.Wait / 2,
		events:  request.RecentLayers{Limit: settings.MaxHeld / 2},
		byTrace: map[[16]byte][]*heldBlock{},
	}
}

func (h *heldBlocks) add(root [8]byte, open request.OpenEnds, spans ptrace.Traces, now time.Time, ready ptrace.Traces) {
	isRepeat := slices.ContainsFunc(h.byTrace[open.TraceID], func(other *heldBlock) bool { return other.root == root })
	if isRepeat || spans.SpanCount() == 0 {
		return
	}
	event := h.events.Find(&open)
	if event != nil {
		moveEnds(spans, open.Narrow(event))
		spans.ResourceSpans().MoveAndAppendTo(ready.ResourceSpans())
		return
	}
	encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(spans)
	if err != nil {
		// The spans are right as they are, only less exact.
		spans.ResourceSpans().MoveAndAppendTo(ready.ResourceSpans())
		return
	}
	block := &heldBlock{open: open, root: root, encoded: encoded, bytes: len(encoded), arrived: now}
	h.queue = append(h.queue, block)
	h.byTrace[open.TraceID] = append(h.byTrace[open.TraceID], block)
	h.bytes += block.bytes
	h.releaseWhile(ready, func(*heldBlock) bool { return h.bytes > maxHeldBlockBytes })
}

func (h *heldBlocks) addEvent(event request.AuditedLayers, ready ptrace.Traces) {
	h.events.Add(event)
	for _, block := range h.byTrace[event.TraceID] {
		if block.open.BelongTo(&event) {
			h.release(block, block.open.Narrow(&event), ready)
			return
		}
	}
}

func (h *heldBlocks) expire(now time.Time, ready ptrace.Traces) {
	h.releaseWhile(ready, func(block *heldBlock) bool { return now.Sub(block.arrived) >= h.wait })
}

func (h *heldBlocks) flush(ready ptrace.Traces) {
	h.releaseWhile(ready, func(*heldBlock) bool { return true })
}

// releaseWhile lets the oldest blocks go as they are.
func (h *heldBlocks) releaseWhile(ready ptrace.Traces, mustGo func(*heldBlock) bool) {
	for len(h.queue) > 0 && (h.queue[0].encoded == nil || mustGo(h.queue[0])) {
		oldest := h.queue[0]
		if oldest.encoded != nil {
			h.release(oldest, nil, ready)
		}
		h.bytes -= oldest.bytes
		h.queue[0] = nil
		h.queue = h.queue[1:]
	}
}

func (h *heldBlocks) release(block *heldBlock, ends []request.NarrowedEnd, ready ptrace.Traces) {
	// These bytes are what the marshaler wrote, so reading them cannot fail.
	spans, _ := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(block.encoded)
	moveEnds(spans, ends)
	spans.ResourceSpans().MoveAndAppendTo(ready.ResourceSpans())
	block.encoded = nil

	trace := block.open.TraceID
	h.byTrace[trace] = slices.DeleteFunc(h.byTrace[trace], func(other *heldBlock) bool { return other == block })
	if len(h.byTrace[trace]) == 0 {
		delete(h.byTrace, trace)
	}
}

// moveEnds changes a batch that holds the spans of one block.
func moveEnds(block ptrace.Traces, ends []request.NarrowedEnd) {
	spans := block.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
	for _, end := range ends {
		spans.At(end.Index).SetEndTimestamp(pcommon.Timestamp(end.End))
	}
}
