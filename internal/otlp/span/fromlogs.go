package span

import (
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/readback"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// FromLogs returns the spans of a batch of parsed records. Each of etcd's calls is a trace of its own.
func (o Options) FromLogs(logs plog.Logs) ptrace.Traces {
	w := NewWriter(o)
	var part request.Part
	var calls batchCalls
	for _, resource := range logs.ResourceLogs().All() {
		w.SetResource(resource)
		calls.setResource(resource)
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				if o.readPart(r, &part) {
					w.Write(&part)
				} else {
					calls.add(r)
				}
			}
		}
	}
	calls.writeTo(w.Traces())
	return w.Traces()
}

// readPart reports whether a record holds a part that may get spans.
func (o Options) readPart(r plog.LogRecord, part *request.Part) bool {
	switch r.EventName() {
	case attr.EventTrace:
		return readback.Block(r, part)
	case attr.EventAudit:
		return o.readRequest(r, request.AuditEvent, part)
	case attr.EventRequest:
		return o.readRequest(r, request.HTTPLine, part)
	}
	return false
}

func (o Options) readRequest(r plog.LogRecord, kind request.Kind, part *request.Part) bool {
	if !o.takes(kind) || !readback.Outcome(r, kind, part) || !o.wants(part) {
		return false
	}
	readback.Details(r, part)
	return true
}
