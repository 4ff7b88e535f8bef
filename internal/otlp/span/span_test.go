package span_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	header = "I0407 00:52:13.500000       1 a.go:1] "
	block  = header + `Trace[1]: "Create" url:/api/v1/pods,user-agent:k,audit-id:a,client:c,accept:,protocol: (07-Apr-2026 00:52:12.100) (total time: 1400ms):
Trace[1]: ["Create etcd3" key:/pods/a 1300ms (00:52:12.200)
Trace[1]:  ---"Txn call failed" err:no leader 1200ms (00:52:13.400)]
Trace[1]: ---"Writing http response done" 100ms (00:52:13.500)
Trace[1]: [1.4s] [1.4s] END
`
)

var defaults = span.Options{FromAudit: true, MinDuration: request.Slow}

func auditEvent(stage, verb string, status int, length time.Duration) string {
	end := time.Date(2026, 4, 7, 0, 52, 13, 5e8, time.UTC)
	return fmt.Sprintf(`{"kind":"Event","auditID":"a","stage":%q,"requestURI":"/api/v1/pods?a=b","verb":%q,"user":{"username":"alice"},`+
		`"responseStatus":{"code":%d,"message":"boom"},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		stage, verb, status, end.Add(-length).Format(time.RFC3339Nano), end.Format(time.RFC3339Nano))
}

// spansOf returns the spans of a log's records. edit can change each record first, as another processor could.
func spansOf(t *testing.T, options span.Options, log string, edit func(plog.LogRecord)) logtest.Output {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, r := range logtest.Convert(t, log).Records {
		if edit != nil {
			edit(r.LogRecord)
		}
		r.CopyTo(records.AppendEmpty())
	}
	return logtest.Gather(nil, []ptrace.Traces{options.FromLogs(logs)})
}

func TestWhichRequestsGetASpan(t *testing.T) {
	f := func(name, log string, options span.Options, want int) {
		t.Helper()
		assert.Len(t, spansOf(t, options, log, nil).Spans, want, name)
	}
	const httpLine = header + `"HTTP" verb="GET" URI="/x" latency="2s" resp=200` + "\n"
	f("just slow", auditEvent("ResponseComplete", "list", 200, request.Slow), defaults, 1)
	f("just fast", auditEvent("ResponseComplete", "list", 200, request.Slow-time.Microsecond), defaults, 0)
	f("a fast 500", auditEvent("ResponseComplete", "list", 500, 0), defaults, 1)
	f("a fast 429", auditEvent("ResponseComplete", "list", 429, 0), defaults, 1)
	f("a fast 404", auditEvent("ResponseComplete", "list", 404, 0), defaults, 0)
	f("a long watch", auditEvent("ResponseComplete", "watch", 200, time.Hour), defaults, 0)
	f("a watch that failed", auditEvent("ResponseComplete", "watch", 500, time.Hour), defaults, 1)
	f("a request that has not finished", auditEvent("ResponseStarted", "list", 500, time.Hour), defaults, 0)
	f("a start before 1970", header+`"HTTP" verb="GET" URI="/x" latency="900000h" resp=200`, span.Options{FromHTTPLog: true}, 0)
	f("an HTTP line that is not the source", httpLine, defaults, 0)
	f("an HTTP line that is", httpLine, span.Options{FromHTTPLog: true}, 1)
}

func TestABlockIsATreeWhoseFailureRises(t *testing.T) {
	out := spansOf(t, defaults, block, nil)
	assert.Equal(t, []string{
		"Create pods 0s+1.4s", "Create etcd3 100ms+1.2s", "Txn call failed 100ms+1.2s", "Writing http response done 1.3s+100ms",
	}, out.Timeline())
	assert.True(t, out.Spans[0].ParentSpanID().IsEmpty())
	for child, parent := range map[int]int{1: 0, 2: 1, 3: 0} {
		assert.Equal(t, out.Spans[parent].SpanID(), out.Spans[child].ParentSpanID())
	}
	var messages []string
	for _, s := range out.Spans {
		messages = append(messages, s.Status().Message())
	}
	assert.Equal(t, []string{"no leader", "no leader", "no leader", ""}, messages)
	assert.Equal(t, "etcd", logtest.Get(out.Spans[0].Attributes(), "apiserver.cause"))
}

func TestParentBlocks(t *testing.T) {
	log := auditEvent("ResponseComplete", "create", 200, 1500*time.Millisecond) + block
	out := spansOf(t, span.Options{FromAudit: true, MinDuration: time.Second, ParentBlocks: true}, log, nil)
	assert.Equal(t, out.Spans[0].SpanID(), out.Spans[1].ParentSpanID())

	// Under this threshold the block cannot show that its request gets a span.
	out = spansOf(t, span.Options{FromAudit: true, MinDuration: 1450 * time.Millisecond, ParentBlocks: true}, log, nil)
	assert.True(t, out.Spans[1].ParentSpanID().IsEmpty())
}

func TestWhatAProcessorMasksStaysOffTheSpan(t *testing.T) {
	out := spansOf(t, defaults, auditEvent("ResponseComplete", "list", 500, time.Second), func(r plog.LogRecord) {
		r.Attributes().PutStr("user.name", "***")
		r.Attributes().Remove("url.query")
		r.Attributes().PutStr("team", "a")
	})
	attributes := out.Spans[0].Attributes().AsRaw()
	assert.Equal(t, "***", attributes["user.name"])
	assert.NotContains(t, attributes, "url.query")
	assert.NotContains(t, attributes, "team")
}

func TestABlockThatHasLostItsIDsGetsThemAgain(t *testing.T) {
	stripped := spansOf(t, defaults, block, func(r plog.LogRecord) {
		r.SetSpanID([8]byte{})
		r.Attributes().Remove("apiserver.cause")
	})
	assert.Equal(t, spansOf(t, defaults, block, nil).SpanLines(), stripped.SpanLines())
}

// The connector reads records back, and the command does not. The two must agree to the byte.
func TestSpansAreTheSameWhenReadBackFromRecords(t *testing.T) {
	longWatch := strings.NewReader(auditEvent("ResponseComplete", "watch", 500, 1000*time.Hour+123456789))
	inputs, err := input.Find([]string{logtest.Testdata("recorded"), logtest.Testdata("forms"), "-"}, longWatch)
	require.NoError(t, err)
	both := span.Options{FromAudit: true, FromHTTPLog: true, MinDuration: request.Slow}
	spans := 0
	compare := func(batch otlp.Batch) error {
		direct, err := (&ptrace.JSONMarshaler{}).MarshalTraces(batch.Traces)
		require.NoError(t, err)
		readBack, err := (&ptrace.JSONMarshaler{}).MarshalTraces(both.FromLogs(batch.Logs))
		require.NoError(t, err)
		assert.Equal(t, string(direct), string(readBack))
		spans += batch.Traces.SpanCount()
		return nil
	}
	// Each input is converted alone, because only the command can see that another has an HTTP line's audit event.
	for i := range inputs {
		_, err = otlp.Convert(t.Context(), pipeline.Source{Inputs: inputs[i : i+1]}, record.Options{}, compare)
		require.NoError(t, err)
	}
	assert.Greater(t, spans, 1000)
}

func TestAnInitialListIsReadBackFromItsRecord(t *testing.T) {
	log := logtest.Read(t, logtest.Testdata("versions/k136-http-lines.log"))
	readBack := spansOf(t, span.Options{FromHTTPLog: true, MinDuration: request.Slow}, log, nil)
	require.Len(t, readBack.Spans, 3)
	assert.Equal(t, logtest.Convert(t, log).SpanLines(), readBack.SpanLines())
}

func TestTheBlockOfAStreamingListNamesNoParent(t *testing.T) {
	log := logtest.Read(t, logtest.Testdata("versions/k136-watchlist-6s.log"))
	out := spansOf(t, span.Options{FromAudit: true, MinDuration: request.Slow, ParentBlocks: true}, log, nil)
	assert.True(t, out.Spans[0].ParentSpanID().IsEmpty())
}
