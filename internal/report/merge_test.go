package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

func httpLine(id, status, start, length int, more string) string {
	return logLine("I", start+length, fmt.Sprintf(`"HTTP" verb="GET" URI=%q latency="%dms" userAgent="kubectl/v1" audit-ID=%q %sresp=%d`,
		podPath, length, auditID(id), more, status))
}

func oldHTTPLine(uri string, status, start, length int) string {
	return logLine("I", start+length, fmt.Sprintf("GET %s: (%dms) %d [kubectl/v1 10.0.0.1:5]", uri, length, status))
}

func TestManySlowRequestsGiveOneAnswerInAnyOrder(t *testing.T) {
	const requests = 3 * request.MaxOpen
	var log, events strings.Builder
	for n := range requests {
		// The requests overlap in threes, and differ in length so that the longest lie all over the log.
		start := n/3*2000 + n%3*100
		length := 900 + n*7%90
		log.WriteString(etcdBlock(n, start+1, length-2))
		events.WriteString(finished(n, podPath, 200, start, length))
	}
	folder := t.TempDir()
	logPath := filepath.Join(folder, "kube-apiserver.log")
	auditPath := filepath.Join(folder, "audit.log")
	require.NoError(t, os.WriteFile(logPath, []byte(log.String()), 0o600))
	require.NoError(t, os.WriteFile(auditPath, []byte(events.String()), 0o600))

	var outputs []string
	for _, arguments := range [][]string{{logPath, auditPath}, {auditPath, logPath}, {folder}} {
		r := logtest.Report(t, 2024, arguments...)
		require.Len(t, r.Causes, 1)
		assert.Equal(t, "etcd", r.Causes[0].Cause)
		assert.EqualValues(t, requests, r.SlowRequests)
		assert.EqualValues(t, requests/3, r.StallCount)
		assert.Zero(t, r.UnattachedBlocks)
		assert.Empty(t, r.Approximate)
		var output strings.Builder
		require.NoError(t, r.WriteJSON(&output))
		outputs = append(outputs, output.String())
	}
	assert.Len(t, slices.Compact(outputs), 1)
}

func TestALogThatRunsBackwardsLosesNoRequest(t *testing.T) {
	const requests = 2 * request.MaxOpen
	g := report.NewGatherer(report.Options{})
	for n := requests; n > 0; n-- {
		g.Add(batchOf("", finished(n, podPath, 200, n*1000, 900), etcdBlock(n, n*1000, 900)))
	}
	r := g.Finish()
	assert.Equal(t, []report.Cause{{Cause: "etcd", Requests: requests, Seconds: requests * 0.9}}, r.Causes)
	assert.Equal(t, []string{"stall_count", "stalls"}, r.Approximate)
}

func TestHTTPLinesAreJoinedWithTheAuditLog(t *testing.T) {
	log := httpLine(1, 200, 0, 2001, `fl_priorityandfairness="1.9s" `) + // Only the line shows the cause.
		httpLine(2, 503, 3000, 4, "") +
		httpLine(3, 200, 4000, 1000, "") + // The policy leaves this one out.
		httpLine(4, 429, 60_000, 1, "") // This one comes after the audit log's end.
	events := finished(1, podPath, 200, 1, 2000) + finished(2, podPath, 503, 3000, 3)
	for _, files := range [][]string{{log, events}, {events, log}, {events + log}} {
		r := gather(t, files...)
		assert.ElementsMatch(t, []report.Cause{{Cause: "queue", Requests: 1, Seconds: 2.001}, {Cause: "unknown", Requests: 1, Seconds: 1}}, r.Causes)
		assert.Equal(t, [2]int64{1, 1}, [2]int64{r.FailedRequests, r.ThrottledRequests})
		assert.Equal(t, "alice (kubectl)", r.Slowest[0].Client)
		assert.Len(t, r.Slowest[0].Spans, 1)
		assert.Zero(t, r.Slowest[0].SpansLeftOut)
		assert.Len(t, r.Kept[0].Entries, 2)
	}
}

func TestAnHTTPLineWithNoIDIsJoinedByItsURIAndTimes(t *testing.T) {
	log := oldHTTPLine(podPath, 200, 0, 901) + oldHTTPLine(podPath, 503, 3000, 4)
	events := finished(1, podPath, 200, 0, 900) + finished(2, podPath, 503, 3000, 3)
	for _, files := range [][]string{{log + events}, {events + log}} {
		r := gather(t, files...)
		assert.Equal(t, [2]int64{1, 1}, [2]int64{r.SlowRequests, r.FailedRequests})
		require.Len(t, r.Slowest, 1)
		assert.Equal(t, auditID(1), r.Slowest[0].AuditID)
		assert.Equal(t, strings.ReplaceAll(auditID(1), "-", ""), r.Slowest[0].TraceID)
	}
}

func TestAResourceKeepsItsGroupUnlessItIsBuiltIn(t *testing.T) {
	for path, want := range map[string]string{
		podPath: "pods",
		"/apis/coordination.k8s.io/v1/namespaces/a/leases/b": "leases",
		"/apis/metrics.k8s.io/v1beta1/namespaces/a/pods/b":   "pods.metrics.k8s.io",
		"/apis/example.com/v1/widgets/b/status":              "widgets.example.com/status",
		"/apis/metrics.k8s.io/v1beta1":                       "/apis/metrics.k8s.io/v1beta1",
	} {
		r := gather(t, finished(1, path, 503, 0, 900)+finished(2, path, 503, 0, 901))
		assert.Equal(t, want, r.Resources[0].Name)
		assert.Equal(t, want, r.Slowest[0].Resource)
		assert.Equal(t, "get "+want, r.Failures[0].Request)
		assert.Equal(t, "get "+want, r.Stalls[0].Operations[0].Name)
	}
	r := gather(t, finished(1, podPath, 200, 0, 900)+block("List etcd3", "audit-id:"+auditID(1)+",key:/a,resource:widgets.example.com", 0, 800))
	assert.Equal(t, "pods", r.Resources[0].Name, "a block about another resource does not lend its group")
}
