package pipeline_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

// endErrors returns how far each nested span ends from the apiserver's own, for the spans that it exported.
// Each of those is used once, because webhooks that are called in parallel start in the same millisecond.
func endErrors(t *testing.T, base string, spans []ptrace.Span) map[pcommon.SpanID]time.Duration {
	native := observations(t, base+".spans.jsonl")
	endsOff := map[pcommon.SpanID]time.Duration{}
	for _, s := range spans {
		twins := native[s.TraceID()]
		best := -1
		for i, twin := range twins {
			isTwin := twin.Name == s.Name() && time.Duration(twin.Start-int64(s.StartTimestamp())).Abs() < 5*time.Millisecond
			off := time.Duration(twin.End - int64(s.EndTimestamp())).Abs()
			if isTwin && (best < 0 || off < endsOff[s.SpanID()]) {
				best = i
				endsOff[s.SpanID()] = off
			}
		}
		if best >= 0 {
			native[s.TraceID()] = slices.Delete(twins, best, best+1)
		}
	}
	return endsOff
}

func TestAuditLatenciesNarrowTheEndsOfNestedSpans(t *testing.T) {
	// The audit events of 1.34.3 have no latencies.
	for name, allowedMisses := range map[string]int{"recorded/v1.29.4-oracle": 0, "latencies/v1.33.4": 0, "recorded/v1.34.3-oracle": 4} {
		t.Run(name, func(t *testing.T) {
			base := logtest.Testdata(name)
			out := logtest.Run(t, logtest.Options{}, base+".log", base+".audit.jsonl")
			assert.Equal(t, out.SpanLines(), logtest.Run(t, logtest.Options{}, base+".audit.jsonl", base+".log").SpanLines())

			alone := logtest.Run(t, logtest.Options{}, base+".log").SpansOfType("nested")
			nested := out.SpansOfType("nested")
			require.Len(t, nested, len(alone))
			before := endErrors(t, base, alone)
			after := endErrors(t, base, nested)
			require.Greater(t, len(after), 35)
			missesBefore, misses := 0, 0
			for _, s := range nested {
				wasOff := before[s.SpanID()] > 10*time.Millisecond
				isOff := after[s.SpanID()] > 10*time.Millisecond
				if wasOff {
					missesBefore++
				}
				if isOff {
					misses++
				}
				if isOff || after[s.SpanID()] != before[s.SpanID()] {
					assert.Equal(t, "true", logtest.Get(s.Attributes(), "apiserver.span.end_estimated"), s.Name())
				}
			}
			t.Logf("of %d, %d end within 10 ms from the block alone, and %d with the audit log", len(after), len(after)-missesBefore, len(after)-misses)
			assert.LessOrEqual(t, misses, allowedMisses)
		})
	}
}
