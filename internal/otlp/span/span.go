// Package span turns structured records into spans. It keeps no state.
package span

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

// Options choose which requests get a span.
type Options struct {
	FromAudit, FromHTTPLog bool
	MinDuration            time.Duration
	// ParentBlocks puts a request's blocks under its span.
	ParentBlocks bool
}

// FromLogs returns the spans of a batch of parsed records.
func (o Options) FromLogs(logs plog.Logs) ptrace.Traces {
	traces := ptrace.NewTraces()
	for _, resource := range logs.ResourceLogs().All() {
		out := lazySpans{traces: traces, resource: resource}
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				switch name := r.EventName(); {
				case name == attr.EventTrace:
					o.addBlock(&out, r)
				case name == attr.EventAudit && o.FromAudit, name == attr.EventRequest && o.FromHTTPLog:
					o.addRequest(&out, r)
				}
			}
		}
	}
	return traces
}

// lazySpans adds a resource only when it gets a span: most batches have none.
type lazySpans struct {
	traces   ptrace.Traces
	resource plog.ResourceLogs
	spans    ptrace.SpanSlice
	started  bool
}

func (l *lazySpans) add() ptrace.Span {
	if !l.started {
		resource := l.traces.ResourceSpans().AppendEmpty()
		resource.SetSchemaUrl(l.resource.SchemaUrl())
		l.resource.Resource().CopyTo(resource.Resource())
		scope := resource.ScopeSpans().AppendEmpty()
		scope.Scope().SetName(record.ScopeName)
		l.spans, l.started = scope.Spans(), true
	}
	return l.spans.AppendEmpty()
}
