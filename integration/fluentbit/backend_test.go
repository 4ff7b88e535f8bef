package fluentbit

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// shipperKeys are the attributes that shippers add to records.
var shipperKeys = []string{"time", "stream", "_p", "path", "fluent.tag", "log.file.name", "log.file.path", "log.iostream", "logtag"}

// backend keeps each record and span as text that says which pod it is from.
type backend struct {
	mu    sync.Mutex
	texts []string
}

func (b *backend) items() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.texts
}

func (b *backend) AddLogs(_ context.Context, logs plog.Logs) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				b.addRecord(podOf(resource.Resource()), r)
			}
		}
	}
	return nil
}

// addRecord keeps a record's later lines apart. Nothing shows that a plain message goes on, so at
// the end of a batch they can become records of their own.
func (b *backend) addRecord(pod string, r plog.LogRecord) {
	lines := strings.Split(r.Body().AsString(), "\n")
	attributes := r.Attributes().AsRaw()
	for _, key := range shipperKeys {
		delete(attributes, key)
	}
	if r.SeverityText() != "" || len(attributes) > 0 {
		b.texts = append(b.texts, fmt.Sprintln("record", pod, r.Timestamp(), r.SeverityText(),
			r.EventName(), r.TraceID(), r.SpanID(), lines[0], attributes))
		lines = lines[1:]
	}
	for _, line := range lines {
		b.texts = append(b.texts, fmt.Sprintln("line", pod, line))
	}
}

func (b *backend) AddTraces(_ context.Context, traces ptrace.Traces) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, s := range scope.Spans().All() {
				b.texts = append(b.texts, fmt.Sprintln("span", podOf(resource.Resource()), s.TraceID(), s.SpanID(), s.ParentSpanID(),
					s.Name(), s.Kind(), s.StartTimestamp(), s.EndTimestamp(), s.Status().Code(), s.Status().Message(), s.Attributes().AsRaw()))
			}
		}
	}
	return nil
}

func podOf(resource pcommon.Resource) string {
	if name, ok := resource.Attributes().Get("k8s.pod.name"); ok {
		return name.Str()
	}
	return "-"
}
