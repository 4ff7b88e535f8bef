package pipeline_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// observation is a request as the client saw it, or a span as the apiserver exported it.
type observation struct {
	AuditID    string `json:"audit_id"`
	Label      string
	Status     int
	Name       string
	Start, End int64
}

func eachOracle(t *testing.T, test func(t *testing.T, base string)) {
	for _, version := range []string{"v1.29.4", "v1.34.3"} {
		t.Run(version, func(t *testing.T) { test(t, logtest.Testdata("recorded/"+version+"-oracle")) })
	}
}

func observations(t *testing.T, path string) map[pcommon.TraceID][]observation {
	byTrace := map[pcommon.TraceID][]observation{}
	for line := range strings.Lines(logtest.Read(t, path)) {
		var o observation
		require.NoError(t, json.Unmarshal([]byte(line), &o))
		byTrace[id.FromAudit(o.AuditID)] = append(byTrace[id.FromAudit(o.AuditID)], o)
	}
	return byTrace
}

func TestNestedSpansEndWhereTheApiserversOwnDo(t *testing.T) {
	eachOracle(t, func(t *testing.T, base string) {
		native := observations(t, base+".spans.jsonl")
		compared, near := 0, 0
		for _, s := range logtest.Run(t, logtest.Options{}, base+".log").SpansOfType("nested") {
			startsOff, endsOff := time.Hour, time.Hour
			for _, twin := range native[s.TraceID()] {
				if off := time.Duration(twin.Start - int64(s.StartTimestamp())).Abs(); twin.Name == s.Name() && off < startsOff {
					startsOff, endsOff = off, time.Duration(twin.End-int64(s.EndTimestamp())).Abs()
				}
			}
			if startsOff == time.Hour {
				continue
			}
			if compared++; endsOff <= 50*time.Millisecond {
				near++
			} else {
				assert.Equal(t, "true", logtest.Get(s.Attributes(), "apiserver.span.end_estimated"), s.Name())
			}
		}
		t.Logf("%d of %d within 50 ms", near, compared)
		assert.Greater(t, compared, 40)
		assert.GreaterOrEqual(t, 100*near, 95*compared)
	})
}

func injectedCause(label string) string {
	switch {
	case label == "big-list" || label == "big-list-gzip":
		return ""
	case strings.HasPrefix(label, "webhook-"):
		return "webhook"
	case strings.HasSuffix(label, "-slow-reader"):
		return "response"
	}
	return "etcd"
}

func checkCauses(t *testing.T, base string, spans []ptrace.Span) (right, judged int) {
	requests := observations(t, base+".requests.jsonl")
	for _, s := range spans {
		seen := requests[s.TraceID()]
		if len(seen) == 0 || injectedCause(seen[0].Label) == "" || s.EndTimestamp()-s.StartTimestamp() < 5e8 {
			continue
		}
		judged++
		if got := logtest.Get(s.Attributes(), "apiserver.cause"); got == injectedCause(seen[0].Label) {
			right++
		} else {
			assert.Equal(t, "unknown", got, seen[0].Label)
		}
	}
	t.Logf("%d of %d have the injected cause", right, judged)
	assert.Greater(t, judged, 50)
	return right, judged
}

func TestBlocksNameTheInjectedCause(t *testing.T) {
	eachOracle(t, func(t *testing.T, base string) {
		right, judged := checkCauses(t, base, logtest.Run(t, logtest.Options{}, base+".log").SpansOfType("block"))
		assert.GreaterOrEqual(t, 10*right, 9*judged)
	})
}

func TestAuditAnnotationsNameTheInjectedCause(t *testing.T) {
	base := logtest.Testdata("recorded/v1.29.4-oracle")
	right, judged := checkCauses(t, base, logtest.Run(t, logtest.Options{}, base+".audit.jsonl").Spans)
	assert.Greater(t, 2*right, judged, "the etcd annotation misses many writes, which must then be unknown")
}

func TestAuditLogWithoutAnnotationsGuessesNoCause(t *testing.T) {
	spans := logtest.Run(t, logtest.Options{}, logtest.Testdata("recorded/v1.34.3-oracle.audit.jsonl")).Spans
	require.NotEmpty(t, spans)
	for _, s := range spans {
		assert.Equal(t, "unknown", logtest.Get(s.Attributes(), "apiserver.cause"))
	}
}

func TestAuditLogAloneGivesEachSlowOrFailedRequestASpan(t *testing.T) {
	eachOracle(t, func(t *testing.T, base string) {
		var want, got []string
		for line := range strings.Lines(logtest.Read(t, base+".audit.jsonl")) {
			var e struct {
				AuditID, Stage, Verb                     string
				ResponseStatus                           struct{ Code int }
				RequestReceivedTimestamp, StageTimestamp time.Time
			}
			require.NoError(t, json.Unmarshal([]byte(line), &e))
			slow := e.StageTimestamp.Sub(e.RequestReceivedTimestamp) >= 500*time.Millisecond && e.Verb != "watch"
			if code := e.ResponseStatus.Code; e.Stage == "ResponseComplete" && (slow || code >= 500 || code == 429) {
				want = append(want, pcommon.TraceID(id.FromAudit(e.AuditID)).String()+" "+strconv.Itoa(code))
			}
		}
		for _, s := range logtest.Run(t, logtest.Options{}, base+".audit.jsonl").Spans {
			got = append(got, s.TraceID().String()+" "+logtest.Get(s.Attributes(), "http.response.status_code"))
		}
		assert.Greater(t, len(want), 70)
		assert.Equal(t, want, got)
	})
}

func TestARequestGetsOneSpanWhateverTheOrderOfFiles(t *testing.T) {
	eachOracle(t, func(t *testing.T, base string) {
		log, audit := base+".log", base+".audit.jsonl"
		requests := func(paths ...string) []string {
			return logtest.Output{Spans: logtest.Run(t, logtest.Options{}, paths...).SpansOfType("request")}.SpanLines()
		}
		// The recorded audit logs lack a few requests, which must keep the span of their HTTP line.
		want := requests(audit)
		events := logtest.Read(t, audit)
		var unaudited logtest.Output
		for _, s := range logtest.Run(t, logtest.Options{}, log).SpansOfType("request") {
			if !strings.Contains(events, logtest.Get(s.Attributes(), "apiserver.audit_id")) {
				unaudited.Spans = append(unaudited.Spans, s)
			}
		}
		assert.NotEmpty(t, unaudited.Spans)
		want = append(want, unaudited.SpanLines()...)
		assert.ElementsMatch(t, want, requests(log, audit))
		assert.ElementsMatch(t, want, requests(audit, log))
		assert.Greater(t, len(requests(log)), 70, "without an audit log, HTTP lines give the spans")
	})
}
