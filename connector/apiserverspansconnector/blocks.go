package apiserverspansconnector

import (
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
)

// countBlockRecords returns how many records the processor has marked as Trace blocks.
func countBlockRecords(logs plog.Logs) int {
	count := 0
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				if r.EventName() == attr.EventTrace {
					count++
				}
			}
		}
	}
	return count
}

// countBlockSpans returns how many blocks have spans. Each has one span of the type block, at its root.
func countBlockSpans(traces ptrace.Traces) int {
	count := 0
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, s := range scope.Spans().All() {
				if describe.TextOf(s.Attributes(), attr.SpanType) == attr.SpanBlock {
					count++
				}
			}
		}
	}
	return count
}
