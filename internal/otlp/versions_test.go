package otlp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

func convertSample(t *testing.T, name string) logtest.Output {
	t.Helper()
	return logtest.Convert(t, logtest.Read(t, logtest.Testdata("versions/"+name)))
}

func TestCausesOfRecentVersions(t *testing.T) {
	f := func(name, want string) {
		t.Helper()
		out := convertSample(t, name)
		require.Len(t, out.Records, 1, name)
		assert.Equal(t, want, logtest.Get(out.Records[0].Attributes(), attr.Cause), name)
	}
	f("k134-list-waits-for-etcd.log", "unknown")
	f("k136-watchlist-6s.log", "response")
	f("k137-list-waits-for-etcd.log", "etcd")
	f("k138-get-waits-for-cache.log", "cache")
	f("k138-update-slow-etcd.log", "etcd")
}

func TestTheBlockOfAStreamingListIsNotLongRunning(t *testing.T) {
	out := convertSample(t, "k136-watchlist-6s.log")
	assert.NotContains(t, out.Records[0].Attributes().AsRaw(), attr.LongRunning)
	assert.NotContains(t, out.Spans[0].Attributes().AsRaw(), attr.LongRunning)
}

func TestHTTPLinesOfRecentVersions(t *testing.T) {
	out := convertSample(t, "k136-http-lines.log")
	require.Len(t, out.Records, 3)
	require.Len(t, out.Spans, 3)

	assert.Equal(t, "auth", logtest.Get(out.Spans[0].Attributes(), attr.Cause))

	watch := out.Records[1]
	assert.Subset(t, watch.Attributes().AsRaw(), map[string]any{attr.Duration: 422.0, attr.InitialList: 24.5, attr.LongRunning: true})
	watchStart := watch.Timestamp().AsTime().Add(-422 * time.Second)
	assert.Equal(t, watchStart, out.Spans[1].StartTimestamp().AsTime())
	assert.Equal(t, watchStart.Add(24500*time.Millisecond), out.Spans[1].EndTimestamp().AsTime())

	assert.Equal(t, "_OTHER", logtest.Get(out.Spans[2].Attributes(), attr.Method))
	assert.Equal(t, "HTTP /api/v1/namespaces/{namespace}/pods/{name}/exec", out.Spans[2].Name())
}

func TestAnInitialListThatIsFastOrImpossibleGetsNoSpan(t *testing.T) {
	log := logtest.Read(t, logtest.Testdata("versions/k136-http-lines.log"))
	for _, latency := range []string{"499ms", "8m", "-1s", "soon"} {
		assert.Len(t, logtest.Convert(t, strings.Replace(log, "24.5s", latency, 1)).Spans, 2, latency)
	}
}

func TestEventNamesOfRecentVersions(t *testing.T) {
	f := func(name string, want ...string) {
		t.Helper()
		var got []string
		for _, r := range convertSample(t, name).Records {
			got = append(got, strings.TrimPrefix(r.EventName(), "apiserver."))
		}
		assert.Equal(t, want, got, name)
	}
	f("k138-version.log", "server.version", "server.listening")
	// The lost events are printed after the error, each as an entry in the old audit format.
	f("k-audit-plugin-error.log", "audit.lost", "audit", "audit", "webhook.failed_open")
	f("k-reworded.log", "configmap.sync_failed", "watch.encode_failed", "cache.sync_failed", "proxy.failed", "service.repair_failed")
	f("k-missing-events.log", "watch_cache.inconsistent", "authentication.oidc_failed", "etcd.watch_sync_failed",
		"etcd.event_unreadable", "openapi.aggregation_slow", "egress.connection_failed", "flow_control.config_ignored",
		"watch.initial_events_slow", "watch.initial_list_sent")
	f("unnamed-v1.33.log", "authentication.oidc_failed", "admission.policy_sync_failed", "response.write_failed", "audit.lost")
	f("etcd-errors-uncounted.log", "service.repair_failed", "service.repair_failed", "server.hook_failed")
}

func TestEventDetailsOfRecentVersions(t *testing.T) {
	f := func(name string, record int, want map[string]any) {
		t.Helper()
		assert.Subset(t, convertSample(t, name).Records[record].Attributes().AsRaw(), want, name)
	}
	f("k138-version.log", 0, map[string]any{"apiserver.version": "v1.38.0"})
	f("k-audit-plugin-error.log", 0, map[string]any{"apiserver.audit.plugin": "buffered", "apiserver.audit.lost_events": int64(2)})
	f("etcd-errors-uncounted.log", 0, map[string]any{attr.ErrorType: "etcd_timeout"})
	f("etcd-errors-uncounted.log", 1, map[string]any{attr.ErrorType: "etcd_timeout"})
}
