package otlp

import (
	"context"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// maxHeldBytes bounds the spans that wait for a pipe to end.
	maxHeldBytes = 16 << 20
	// releasedBytes is about how much of them goes into one batch.
	releasedBytes = 256 << 10
)

// httpLines gives a span to each slow or failed HTTP line whose request gets none from the audit log.
//
// The audit event can stand in a later file, so the first such line makes it read the files once more, for their
// audit events alone. A pipe cannot be read ahead, so if there is one, the spans wait until all has been read.
type httpLines struct {
	files    pipeline.Source
	hasPipe  bool
	searched bool
	audited  request.Audited

	held      []heldSpan
	heldBytes int
}

// heldSpan is a span in OTLP's encoding, which does not keep the line's batch in memory.
type heldSpan struct {
	line    request.LineKey
	encoded []byte
}

func newHTTPLines(source pipeline.Source) *httpLines {
	files := slices.DeleteFunc(slices.Clone(source.Inputs), func(in input.Input) bool { return in.IsPipe })
	return &httpLines{files: pipeline.Source{Inputs: files, Clock: source.Clock}, hasPipe: len(files) < len(source.Inputs)}
}

// addSpans adds to a converted batch the spans of its HTTP lines, and any that can wait no longer.
func (h *httpLines) addSpans(ctx context.Context, c converted) error {
	if h.hasPipe {
		h.addAuditEvents(c.parsed)
	}
	spans := newLineWriter()
	for i, group := range c.parsed.Groups {
		spans.SetResource(c.resources[i])
		for k := range group.Entries {
			part := group.Entries[k].Part
			if !h.needsSpan(ctx, part) {
				continue
			}
			if !h.hasPipe {
				spans.Write(part)
				continue
			}
			if err := h.hold(part, c.resources[i]); err != nil {
				return err
			}
		}
	}
	spans.Traces().ResourceSpans().MoveAndAppendTo(c.Traces.ResourceSpans())
	return h.release(c.Traces, maxHeldBytes)
}

func newLineWriter() *span.Writer {
	return span.NewWriter(span.Options{FromHTTPLog: true, MinDuration: request.Slow})
}

func (h *httpLines) needsSpan(ctx context.Context, part *request.Part) bool {
	if part == nil || part.Kind != request.HTTPLine || !part.IsTimed() || !part.IsNotable(request.Slow) {
		return false
	}
	if !h.searched {
		h.searched = true
		// A file that cannot be read is reported when its turn comes to be converted.
		_, _ = pipeline.Run(ctx, h.files, func(batch *pipeline.Batch) error {
			h.addAuditEvents(batch)
			return nil
		})
	}
	// A search that was interrupted has not shown that the event is missing.
	return ctx.Err() == nil && !h.audited.Has(request.KeyOfLine(part))
}

func (h *httpLines) addAuditEvents(batch *pipeline.Batch) {
	for _, group := range batch.Groups {
		for i := range group.Entries {
			if part := group.Entries[i].Part; part != nil {
				h.audited.Add(part)
			}
		}
	}
}

func (h *httpLines) hold(line *request.Part, resource plog.ResourceLogs) error {
	spans := newLineWriter()
	spans.SetResource(resource)
	spans.Write(line)
	encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(spans.Traces())
	if err != nil {
		return err
	}
	h.held = append(h.held, heldSpan{request.KeyOfLine(line), encoded})
	h.heldBytes += len(encoded)
	return nil
}

// release stops holding the oldest spans until at most keepBytes are left, and adds those that still have no audit event.
func (h *httpLines) release(to ptrace.Traces, keepBytes int) error {
	for h.heldBytes > keepBytes {
		oldest := h.held[0]
		h.held[0] = heldSpan{}
		h.held = h.held[1:]
		h.heldBytes -= len(oldest.encoded)
		if h.audited.Has(oldest.line) {
			continue
		}
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(oldest.encoded)
		if err != nil {
			return err
		}
		traces.ResourceSpans().MoveAndAppendTo(to.ResourceSpans())
	}
	return nil
}

// finish hands on the spans that have waited for the end.
func (h *httpLines) finish(consume func(Batch) error) error {
	for h.heldBytes > 0 {
		batch := Batch{Logs: plog.NewLogs(), Traces: ptrace.NewTraces()}
		err := h.release(batch.Traces, max(h.heldBytes-releasedBytes, 0))
		if err == nil && batch.Traces.SpanCount() > 0 {
			err = consume(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
