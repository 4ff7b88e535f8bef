package span

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/readback"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/request/etcdcall"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// member is the resource of one of etcd's logs.
type member struct {
	// key is the same for all batches of the log.
	key       string
	resource  pcommon.Resource
	schemaURL string
}

// newMember copies a resource. Its service is etcd even where etcd runs inside another program, such as k3s.
func newMember(from plog.ResourceLogs) *member {
	m := &member{resource: pcommon.NewResource(), schemaURL: from.SchemaUrl()}
	from.Resource().CopyTo(m.resource)
	m.resource.Attributes().PutStr(attr.ServiceName, etcd.Service)
	var attributes []string
	for key, value := range m.resource.Attributes().All() {
		attributes = append(attributes, key, value.AsString())
	}
	digest := id.Of(attributes...)
	m.key = string(digest[:])
	return m
}

// callWriter adds the spans of etcd's calls to a batch.
type callWriter struct {
	traces   ptrace.Traces
	byMember map[string]ptrace.SpanSlice
}

func newCallWriter(traces ptrace.Traces) *callWriter {
	return &callWriter{traces: traces, byMember: map[string]ptrace.SpanSlice{}}
}

// write adds the one span of a call. Its steps have no clocks, so the longest is an attribute and none is a span.
func (w *callWriter) write(call *etcdcall.Call, of *member) ptrace.Span {
	s := w.spansOf(of).AppendEmpty()
	s.SetTraceID(call.TraceID)
	s.SetSpanID(call.SpanID)
	s.SetName(call.Name())
	s.SetKind(ptrace.SpanKindInternal)
	s.SetStartTimestamp(pcommon.Timestamp(call.Start))
	s.SetEndTimestamp(pcommon.Timestamp(call.End))

	attributes := s.Attributes()
	attributes.PutStr(attr.SpanType, attr.SpanEtcd)
	describe.Text(attributes, attr.StorageKey, call.StorageKey())
	describe.Text(attributes, etcd.Operation, call.Operation)
	describe.Text(attributes, etcd.Key, call.Key)
	describe.Text(attributes, etcd.RangeEnd, call.RangeEnd)
	putCount(attributes, etcd.ResponseCount, call.ResponseCount)
	putCount(attributes, etcd.ResponseSize, call.ResponseSize)
	putCount(attributes, attr.TraceNumber, call.Number)
	if call.Step != "" {
		attributes.PutStr(etcd.Step, call.Step)
		attributes.PutDouble(etcd.StepDuration, call.StepLength.Seconds())
	}
	return s
}

func putCount(to pcommon.Map, key string, count int64) {
	if count >= 0 {
		to.PutInt(key, count)
	}
}

func (w *callWriter) spansOf(m *member) ptrace.SpanSlice {
	spans, found := w.byMember[m.key]
	// A batch is split between resources, so none may grow too large.
	if found && spans.Len() < maxSpansSent {
		return spans
	}
	resource := w.traces.ResourceSpans().AppendEmpty()
	resource.SetSchemaUrl(m.schemaURL)
	m.resource.CopyTo(resource.Resource())
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(record.ScopeName)
	w.byMember[m.key] = scope.Spans()
	return scope.Spans()
}

// batchCalls gathers the calls of one batch, for a connector that keeps no state.
type batchCalls struct {
	pairer etcdcall.Pairer
	// members has the member of each call.
	calls   []*etcdcall.Call
	members []*member
	// resource is that of the records that come next. member is made from it when one of them shows a call.
	resource plog.ResourceLogs
	member   *member
}

func (b *batchCalls) setResource(resource plog.ResourceLogs) {
	b.resource = resource
	b.member = nil
}

// add takes any record.
func (b *batchCalls) add(r plog.LogRecord) {
	line, isCall := readback.EtcdCall(r)
	if !isCall {
		return
	}
	if b.member == nil {
		b.member = newMember(b.resource)
	}
	call := new(etcdcall.New(line, b.member.key))
	isNew := b.pairer.Add(call)
	if isNew {
		b.calls = append(b.calls, call)
		b.members = append(b.members, b.member)
	}
}

// writeTo gives each call a trace of its own.
func (b *batchCalls) writeTo(traces ptrace.Traces) {
	w := newCallWriter(traces)
	for i, call := range b.calls {
		w.write(call, b.members[i])
	}
}
