// Package span writes the parts of requests, and etcd's calls, as spans. Only a Joiner keeps state between batches.
package span

import (
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// Options choose which requests get a span. Blocks always do.
type Options struct {
	FromAudit   bool
	FromHTTPLog bool
	MinDuration time.Duration
	// ParentBlocks puts a request's blocks under its span.
	ParentBlocks bool
}

func (o Options) takes(kind request.Kind) bool {
	switch kind {
	case request.AuditEvent:
		return o.FromAudit
	case request.HTTPLine:
		return o.FromHTTPLog
	}
	return true
}

func (o Options) wants(part *request.Part) bool {
	return o.takes(part.Kind) && part.IsTimed() && part.IsNotable(o.MinDuration)
}

// idsOf returns the trace id of a part, and the id of its root span.
func (o Options) idsOf(part *request.Part) (trace [16]byte, root [8]byte) {
	trace, root = part.IDs()
	if o.ParentBlocks && part.Block == nil && o.takes(part.Kind) && part.AuditID != "" {
		root = id.RequestSpan(trace)
	}
	return trace, root
}

// Writer builds one batch of spans.
type Writer struct {
	options Options
	traces  ptrace.Traces
	// resource is that of the records whose spans come next. It is copied to
	// traces only when it gets its first span, because most resources get none.
	resource plog.ResourceLogs
	out      ptrace.SpanSlice
	copied   bool

	spans       []request.Span
	latencyKeys describe.KeyCache
}

// NewWriter returns a Writer of an empty batch.
func NewWriter(options Options) *Writer {
	return &Writer{options: options, traces: ptrace.NewTraces()}
}

// Traces returns the batch.
func (w *Writer) Traces() ptrace.Traces { return w.traces }

// SetResource says whose parts come next.
func (w *Writer) SetResource(resource plog.ResourceLogs) {
	w.resource = resource
	w.copied = false
}

// Write adds the spans of a part, if it is to have any.
func (w *Writer) Write(part *request.Part) {
	if !w.options.wants(part) {
		return
	}
	w.spans = part.Spans(w.spans)
	if part.Block == nil {
		w.writeRequest(part)
	} else {
		w.writeBlock(part)
	}
}

func (w *Writer) writeRequest(part *request.Part) {
	const usualAttributes = 21
	trace, root := w.options.idsOf(part)
	s := w.add(&w.spans[0], trace, root, usualAttributes+len(part.Latencies))
	s.SetKind(ptrace.SpanKindServer)

	attributes := s.Attributes()
	attributes.PutStr(attr.Cause, part.Cause.String())
	describe.Request(attributes, part)
	describe.Text(attributes, attr.URLScheme, part.Scheme())
	describe.User(attributes, part)
	describe.Latencies(attributes, part, &w.latencyKeys)
	if w.spans[0].Failed {
		attributes.PutStr(attr.ErrorType, strconv.Itoa(part.Status))
	}
}

func (w *Writer) writeBlock(part *request.Part) {
	// These are about as many attributes as each kind of span has beside its fields.
	const (
		rootAttributes   = 10
		nestedAttributes = 3
	)
	trace, rootID := part.IDs()
	root := w.add(&w.spans[0], trace, rootID, len(part.Block.Root.Fields)+rootAttributes)
	describe.Block(root.Attributes(), part)
	if w.hasRequestSpan(part) {
		root.SetParentSpanID(id.RequestSpan(trace))
	}
	for i := 1; i < len(w.spans); i++ {
		child := &w.spans[i]
		attributes := len(child.Node.Fields)
		if !child.Node.IsStep {
			attributes += nestedAttributes
		}
		s := w.add(child, trace, id.Below(rootID, i), attributes)
		s.SetParentSpanID(id.Below(rootID, child.Parent))
		describe.Node(s.Attributes(), child.Node)
	}
}

// hasRequestSpan reports whether a block's request, which lasted at least as long, is sure to get a span.
func (w *Writer) hasRequestSpan(block *request.Part) bool {
	if !w.options.ParentBlocks || block.Kind != request.HandlerBlock || block.AuditID == "" {
		return false
	}
	// The audit event of a streaming list is that of a watch, which gets no span.
	isWatch := block.LongRunning || block.Block.Root.IsInitialList()
	return block.Length() >= w.options.MinDuration && !isWatch
}

// add appends a span with room for a number of attributes beside its type.
func (w *Writer) add(from *request.Span, trace pcommon.TraceID, spanID pcommon.SpanID, attributes int) ptrace.Span {
	if !w.copied {
		w.copyResource()
	}
	s := w.out.AppendEmpty()
	s.SetTraceID(trace)
	s.SetSpanID(spanID)
	s.SetName(from.Name)
	s.SetKind(ptrace.SpanKindInternal)
	s.SetStartTimestamp(pcommon.Timestamp(from.Start))
	s.SetEndTimestamp(pcommon.Timestamp(from.End))
	s.Attributes().EnsureCapacity(1 + attributes)
	s.Attributes().PutStr(attr.SpanType, from.Type)
	if from.Failed {
		s.Status().SetCode(ptrace.StatusCodeError)
		s.Status().SetMessage(from.Error)
	}
	return s
}

func (w *Writer) copyResource() {
	resource := w.traces.ResourceSpans().AppendEmpty()
	resource.SetSchemaUrl(w.resource.SchemaUrl())
	w.resource.Resource().CopyTo(resource.Resource())
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(record.ScopeName)
	w.out = scope.Spans()
	w.copied = true
}
