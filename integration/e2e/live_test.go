//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// logsOverlay sends the records of config/otlp.yaml to VictoriaLogs. The spans still go to OTLP_ENDPOINT.
const logsOverlay = `
exporters:
  otlp_http:
    logs_endpoint: %s/insert/opentelemetry/v1/logs
    retry_on_failure: {max_elapsed_time: 0}
    sending_queue: {storage: file_storage, block_on_overflow: true}
service:
  pipelines:
    logs:
      exporters: [otlp_http, apiserver_spans]
`

// tolerance is how far a span's ends may lie from those of the apiserver's own span.
const tolerance = 50 * time.Millisecond

func TestLiveApiserver(t *testing.T) {
	traces, logs, c := startJaeger(t), startVictoriaLogs(t), startCluster(t)
	health := harness.Address(t)
	harness.Start(t, []string{
		"APISERVER_LOGS=" + c.log + "*", "AUDIT_LOGS=" + c.auditLog + "*", "STATE_DIR=" + t.TempDir(),
		"OTLP_ENDPOINT=" + traces.otlp, "OTLP_INSECURE=true",
		"HEALTH_ENDPOINT=" + health, "METRICS_PORT=" + harness.Port(harness.Address(t)),
	}, harness.Collector, "--config", harness.Path("config", "otlp.yaml"), "--config", tempFile(t, fmt.Sprintf(logsOverlay, logs.url)))
	awaitOK(t, "http://"+health)
	c.addWebhook(t, "slow", allowSlowly)
	c.addWebhook(t, "broken", fail)

	for _, test := range []struct {
		cause, block, nested string
		method, path, body   string
		status               int
	}{
		{"etcd", "Create configmaps", "Create etcd3", http.MethodPost, configMaps, configMap("a", "", "1"), http.StatusCreated},
		{"etcd", "Update configmaps", "GuaranteedUpdate etcd3", http.MethodPut, configMaps + "/a", configMap("a", "", "2"), http.StatusOK},
		{"webhook", "Create configmaps", "Call validating webhook", http.MethodPost, configMaps, configMap("b", "slow", "1"), http.StatusCreated},
		// This webhook is called inside the etcd update.
		{"webhook", "Update configmaps", "Call validating webhook", http.MethodPut, configMaps + "/b", configMap("b", "slow", "2"), http.StatusOK},
	} {
		t.Run(test.block+" waits for "+test.cause, func(t *testing.T) {
			if test.cause == "etcd" {
				c.pauseEtcd(t)
			}
			sent := c.call(t, test.method, test.path, test.body, test.status)

			var spans map[string][]jaegerSpan
			require.EventuallyWithT(t, func(t *assert.CollectT) {
				spans = traces.trace(t, sent.traceID())
				assert.Len(t, spans["block"], 1)
				assert.Len(t, spans["request"], 1)
			}, patience, tick)
			block := spans["block"][0]
			assert.Equal(t, test.block, block.OperationName)
			assert.Equal(t, test.cause, block.tag("apiserver.cause"))
			checkRequestSpan(t, spans["request"][0], sent, test.method, test.cause)
			checkTree(t, spans)
			assert.True(t, slices.ContainsFunc(spans["nested"], func(s jaegerSpan) bool { return s.OperationName == test.nested }))
			compareWithOwnSpans(t, c, sent, append(spans["nested"], block))

			records := awaitRecords(t, logs, sent, "apiserver.audit", "apiserver.audit", "apiserver.request", "apiserver.trace")
			assert.Equal(t, block.SpanID, records["apiserver.trace"]["span_id"])
			assert.Equal(t, test.cause, records["apiserver.trace"]["apiserver.cause"])
			assert.Equal(t, strconv.Itoa(sent.status), records["apiserver.request"]["http.response.status_code"])
			assert.Equal(t, "admin", records["apiserver.audit"]["user.name"])
		})
	}

	t.Run("a fast request has records and no spans", func(t *testing.T) {
		var sent exchange
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			sent = c.call(t, http.MethodGet, configMaps+"/a", "", http.StatusOK)
			assert.Less(t, sent.end.Sub(sent.start), 100*time.Millisecond)
		}, patience, tick)
		awaitRecords(t, logs, sent, "apiserver.audit", "apiserver.audit", "apiserver.request")
		later := c.call(t, http.MethodPost, configMaps, configMap("c", "slow", "1"), http.StatusCreated)
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.NotEmpty(t, traces.trace(t, later.traceID())["request"])
		}, patience, tick)
		assert.Empty(t, traces.trace(t, sent.traceID()))
	})

	t.Run("a webhook that failed open is named", func(t *testing.T) {
		// addWebhook's probe is the only request that reached it.
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			records := logs.search(t, `event_name:="apiserver.webhook.failed_open"`)
			require.Len(t, records, 1)
			assert.Equal(t, "broken.example.com", records[0]["apiserver.webhook.name"])
			assert.Equal(t, "server_error", records[0]["error.type"])
		}, patience, tick)
	})
}

// awaitRecords waits for exactly these events of a request, and returns a record of each.
func awaitRecords(t *testing.T, logs victoriaLogs, sent exchange, events ...string) map[string]map[string]string {
	byEvent := map[string]map[string]string{}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var found []string
		for _, record := range logs.search(t, fmt.Sprintf(`apiserver.audit_id:=%q`, sent.auditID)) {
			assert.Equal(t, sent.traceID(), record["trace_id"])
			found = append(found, record["event_name"])
			byEvent[record["event_name"]] = record
		}
		assert.ElementsMatch(t, events, found)
	}, patience, tick)
	return byEvent
}

func checkRequestSpan(t *testing.T, span jaegerSpan, sent exchange, method, cause string) {
	assert.Equal(t, method, span.tag("http.request.method"))
	assert.Equal(t, strconv.Itoa(sent.status), span.tag("http.response.status_code"))
	assert.Equal(t, "admin", span.tag("user.name"))
	assert.WithinRange(t, span.start(), sent.start, sent.end)
	assert.WithinRange(t, span.end(), span.start().Add(500*time.Millisecond), sent.end.Add(tolerance))
	if span.tag("apiserver.latency.total") == "" { // 1.34.3 writes no latency annotations.
		cause = "unknown"
	}
	assert.Contains(t, []string{cause, "unknown"}, span.tag("apiserver.cause"))
}

// checkTree checks that Jaeger has the parent of each nested trace and step, around its child.
func checkTree(t *testing.T, spans map[string][]jaegerSpan) {
	parents := map[string]jaegerSpan{}
	for _, span := range append(spans["block"], spans["nested"]...) {
		parents[span.SpanID] = span
	}
	require.NotEmpty(t, spans["step"])
	for _, span := range append(spans["nested"], spans["step"]...) {
		require.Len(t, span.References, 1)
		require.Contains(t, parents, span.References[0].SpanID)
		parent := parents[span.References[0].SpanID]
		assert.WithinRange(t, span.start(), parent.start(), parent.end().Add(time.Microsecond)) // Jaeger rounds down.
		assert.WithinRange(t, span.end(), parent.start(), parent.end().Add(time.Microsecond))
	}
}

// compareWithOwnSpans holds spans against those that the apiserver exported for the same request.
func compareWithOwnSpans(t *testing.T, c *cluster, sent exchange, spans []jaegerSpan) {
	for _, span := range spans {
		var own ptrace.Span
		require.Eventually(t, func() (found bool) {
			own, found = c.ownSpan(sent.auditID, span)
			return found
		}, patience, tick, "the apiserver exported no %s", span.OperationName)
		start, end := own.StartTimestamp().AsTime(), own.EndTimestamp().AsTime()
		t.Logf("%s: start off by %v, end by %v", span.OperationName, span.start().Sub(start), span.end().Sub(end))
		assert.WithinDuration(t, start, span.start(), tolerance, span.OperationName)
		assert.WithinDuration(t, end, span.end(), tolerance, span.OperationName)
	}
}

// ownSpan finds, among a request's spans of the same name, the one that starts closest.
func (c *cluster) ownSpan(auditID string, like jaegerSpan) (closest ptrace.Span, found bool) {
	all := c.ownSpans.Spans()
	var trace pcommon.TraceID
	for _, span := range all {
		if id, ok := span.Attributes().Get("audit-id"); ok && id.Str() == auditID {
			trace = span.TraceID()
		}
	}
	name := like.OperationName
	if like.tag("apiserver.span.type") == "block" {
		name, _, _ = strings.Cut(name, " ") // We add the resource.
	}
	distance := func(span ptrace.Span) time.Duration { return span.StartTimestamp().AsTime().Sub(like.start()).Abs() }
	for _, span := range all {
		if span.TraceID() == trace && span.Name() == name && (!found || distance(span) < distance(closest)) {
			closest, found = span, true
		}
	}
	return closest, found
}
