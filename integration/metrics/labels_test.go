package metrics

import (
	"fmt"
	"strings"
	"testing"
)

// auditEvent is a request of one second, all of it spent in etcd.
func auditEvent(number int, verb, uri string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"request-%d",`+
		`"stage":"ResponseComplete","requestURI":%q,"verb":%q,"responseStatus":{"code":500},`+
		`"requestReceivedTimestamp":"2026-04-07T00:00:00.000000Z","stageTimestamp":"2026-04-07T00:00:01.000000Z",`+
		`"annotations":{"apiserver.latency.k8s.io/etcd":"990ms","apiserver.latency.k8s.io/total":"1s"}}`+"\n", number, uri, verb)
}

func TestClientsCannotAddSeriesWithoutEnd(t *testing.T) {
	t.Parallel()
	s := startStack(t, "otlp.yaml")
	s.write(t, "odd.jsonl", auditEvent(-1, "brew", "/api/v1/pods")+
		auditEvent(-2, "list", "/api/v1/"+strings.Repeat("x", 64))+
		auditEvent(-3, "get", "/made/up")+
		auditEvent(-4, "watch", "/api/v1/pods?watch=true"))
	s.await(t, "apiserver_log_slow_requests_calls_total", values{"etcd pods _OTHER": 1, "etcd _OTHER list": 1, "etcd none get": 1})

	// Files that are read at the same moment add to the same totals.
	const files, each = 30, 50
	for file := range files {
		var events strings.Builder
		for i := file * each; i < (file+1)*each; i++ {
			events.WriteString(auditEvent(i, "list", fmt.Sprintf("/api/v1/made-up-%d", i)))
		}
		s.write(t, fmt.Sprintf("%d.jsonl", file), events.String())
	}
	s.await(t, "sum(apiserver_log_slow_requests_calls_total)", values{"": files*each + 3})
	s.await(t, "count by (otel_metric_overflow) (apiserver_log_slow_requests_calls_total)", values{"": 1000, "true": 1})
	s.await(t, "apiserver_log_slow_requests_duration_seconds_count", values{"etcd": files*each + 3})
	s.await(t, "apiserver_log_events_total", values{"apiserver.audit": files*each + 4})
	s.await(t, `{log_file_path!=""}`, values{})
}
