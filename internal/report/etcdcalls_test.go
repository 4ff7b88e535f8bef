package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

func rowsOf(trace report.Trace) (rows []string) {
	for _, span := range trace.Spans {
		rows = append(rows, fmt.Sprintf("%d %s %.3f+%.3f", span.Depth, span.Name, span.OffsetSeconds, span.Seconds))
	}
	return rows
}

func TestAWaterfallShowsEtcdsCallUnderItsStorageSpan(t *testing.T) {
	r := logtest.Report(t, 2026, logtest.Testdata("etcd/joined"))
	require.Len(t, r.Slowest, 1)
	assert.Equal(t, []string{
		"0 PUT /api/v1/namespaces/{namespace}/configmaps/{name} 0.000+0.905",
		"0 Update configmaps 0.001+0.904",
		"1 GuaranteedUpdate etcd3 0.002+0.903",
		"2 Txn call completed 0.003+0.901",
		"2 etcd transaction 0.003+0.900",
	}, rowsOf(r.Slowest[0]))
	assert.Equal(t, "/configmaps/shop/settings", r.Slowest[0].Spans[4].Detail)
	assert.Zero(t, r.Slowest[0].SpansLeftOut)
}

func TestAFastRequestCanKeepACallOutOfAWaterfall(t *testing.T) {
	call := fmt.Sprintf(`{"level":"info","ts":%q,"caller":"traceutil/trace.go:172","msg":"trace[1] range",`+
		`"detail":"{range_begin:/registry/pods/a/b; range_end:; }","duration":"200ms","start":%q}`+"\n",
		at(700).Format("2006-01-02T15:04:05.000Z"), at(500).Format("2006-01-02T15:04:05.000Z"))
	slow := finished(1, podPath, 200, 0, 1000)
	assert.Contains(t, rowsOf(gather(t, slow, call).Slowest[0]), "1 etcd range 0.500+0.200")
	assert.Len(t, gather(t, finished(2, podPath, 200, 499, 202)+slow, call).Slowest[0].Spans, 1)
}

func TestAWaterfallHasTheEndsThatTheAuditEventNarrows(t *testing.T) {
	list := logLine("I", 3001, `Trace[7]: "List" accept:*/*,audit-id:`+auditID(1)+`,client:10.0.0.1,protocol:HTTP/2.0,resource:pods,`+
		`scope:cluster,url:/api/v1/pods,user-agent:x,verb:LIST (05-Mar-2024 12:00:00.001) (total time: 3000ms):
Trace[7]: ["cacher.GetList" audit-id:`+auditID(1)+`,type:pods 2999ms (12:00:00.002)
Trace[7]:  ["List(recursive=true) etcd3" audit-id:`+auditID(1)+`,key:/pods,resourceVersion:,resourceVersionMatch:,limit:0,continue: 2998ms (12:00:00.003)]]
Trace[7]: [3s] [3s] END`)
	f := func(serializing string, eventLength int, want ...string) {
		t.Helper()
		annotations := `"annotations":{"apiserver.latency.k8s.io/serialize-response-object":"` + serializing + `"},"verb":"list"`
		event := strings.Replace(finished(1, "/api/v1/pods", 200, 0, eventLength), `"verb":"get"`, annotations, 1)
		trace := gather(t, list, event).Slowest[0]
		assert.Equal(t, want, rowsOf(trace)[2:])
		assert.True(t, trace.Spans[3].EndEstimated)
	}
	f("2s", 3002, "1 cacher.GetList 0.002+0.999", "2 List(recursive=true) etcd3 0.003+0.998")

	// A trace is printed only if it took 500 ms, so this latency cannot be right.
	f("2.9s", 3002, "1 cacher.GetList 0.002+2.999", "2 List(recursive=true) etcd3 0.003+2.998")
	// The request timed out, and its handler went on. Offsets then count from the block, which is the longer part.
	f("1s", 2000, "1 cacher.GetList 0.001+2.999", "2 List(recursive=true) etcd3 0.002+2.998")
}
