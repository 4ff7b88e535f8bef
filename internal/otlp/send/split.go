package send

import (
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// maxRequestBytes stays below the 4 MiB that gRPC servers accept by default.
const maxRequestBytes = 3 << 20

// splitLogs removes the second half of the records from logs, and returns it.
func splitLogs(logs plog.Logs) plog.Logs {
	count := logs.LogRecordCount()
	secondHalf := plog.NewLogs()
	logs.CopyTo(secondHalf)
	keepRecords(logs, 0, count/2)
	keepRecords(secondHalf, count/2, count)
	return secondHalf
}

// keepRecords keeps the records whose index is in [from, to), and the scopes and resources that hold them.
func keepRecords(logs plog.Logs, from, to int) {
	index := 0
	isOutside := func(plog.LogRecord) bool {
		outside := index < from || index >= to
		index++
		return outside
	}
	logs.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
		resource.ScopeLogs().RemoveIf(func(scope plog.ScopeLogs) bool {
			scope.LogRecords().RemoveIf(isOutside)
			return scope.LogRecords().Len() == 0
		})
		return resource.ScopeLogs().Len() == 0
	})
}

// splitTraces removes the second half of the spans from traces, and returns it.
func splitTraces(traces ptrace.Traces) ptrace.Traces {
	count := traces.SpanCount()
	secondHalf := ptrace.NewTraces()
	traces.CopyTo(secondHalf)
	keepSpans(traces, 0, count/2)
	keepSpans(secondHalf, count/2, count)
	return secondHalf
}

// keepSpans keeps the spans whose index is in [from, to), and the scopes and resources that hold them.
func keepSpans(traces ptrace.Traces, from, to int) {
	index := 0
	isOutside := func(ptrace.Span) bool {
		outside := index < from || index >= to
		index++
		return outside
	}
	traces.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			scope.Spans().RemoveIf(isOutside)
			return scope.Spans().Len() == 0
		})
		return resource.ScopeSpans().Len() == 0
	})
}
