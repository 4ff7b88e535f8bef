package span

import "go.opentelemetry.io/collector/pdata/ptrace"

// maxSpansSent is about the most spans that go into one batch. A backend refuses a message over 4 MiB by default.
const maxSpansSent = 1000

// split moves the spans of a batch into batches of a size that a backend takes. The spans of one block stay together.
func split(traces ptrace.Traces) (batches []ptrace.Traces) {
	room := 0
	for _, resource := range traces.ResourceSpans().All() {
		if room <= 0 {
			batches = append(batches, ptrace.NewTraces())
			room = maxSpansSent
		}
		for _, scope := range resource.ScopeSpans().All() {
			room -= scope.Spans().Len()
		}
		resource.MoveTo(batches[len(batches)-1].ResourceSpans().AppendEmpty())
	}
	return batches
}
