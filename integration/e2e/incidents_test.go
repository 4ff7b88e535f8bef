//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// nodeOverlay gives the records of config/node.yaml a backend of their own. The spans still go to OTLP_ENDPOINT.
const nodeOverlay = `
exporters:
  otlp_http:
    endpoint: %s/insert/opentelemetry
`

const (
	calmLength = 30 * time.Second
	// promptly is how soon after a fault's start its record must have been made.
	promptly = 30 * time.Second
	// recovery keeps one fault from passing for the cause of the next.
	recovery = 20 * time.Second
)

// watchedStage is a stage whose logs a collector follows.
type watchedStage struct {
	*stage
	traces  jaeger
	logs    victoriaLogs
	metrics prometheus
}

func startWatchedStage(t *testing.T) *watchedStage {
	scraped := harness.Address(t)
	s := &watchedStage{traces: startJaeger(t), logs: startVictoriaLogs(t), metrics: startPrometheus(t, scraped), stage: startStage(t)}
	health := harness.Address(t)
	harness.Start(t, []string{
		"APISERVER_LOGS=" + s.log + "*", "AUDIT_LOGS=" + s.auditLog + "*", "ETCD_LOGS=" + s.etcdLog + "*", "STATE_DIR=" + t.TempDir(),
		"OTLP_ENDPOINT=" + s.traces.otlp, "OTLP_INSECURE=true", "LOGS_EXPORTER=otlp_http", "JOIN_ETCD_SPANS=true",
		"PROMETHEUS_ENDPOINT=" + scraped,
		"HEALTH_ENDPOINT=" + health, "METRICS_PORT=" + harness.Port(harness.Address(t)),
	}, harness.Collector, "--config", harness.Path("config", "node.yaml"), "--config", harness.Path("config", "metrics.yaml"),
		"--config", tempFile(t, fmt.Sprintf(nodeOverlay, s.logs.url)))
	awaitOK(t, "http://"+health)
	return s
}

// The faults follow each other on one cluster, as they would in life. Each lasts until its subtest ends.
func TestLiveIncidents(t *testing.T) {
	s := startWatchedStage(t)
	webhook := s.addWebhookWithPolicy(t, "policy", "Fail", allow)
	s.addLargeSecrets(t)
	s.ordinaryTraffic(t, "policy")
	told := map[string]string{}

	t.Run("a start and a calm run fire nothing", func(t *testing.T) {
		time.Sleep(calmLength)
		assert.Empty(t, s.logs.search(t, `event_name:="apiserver.incident.started"`))
		assert.Empty(t, s.metrics.everFired(t))
		// The silence means something only if the records and the gauge do arrive.
		assert.NotEmpty(t, s.logs.search(t, fmt.Sprintf(`user.name:=%q | limit 1`, deployer)))
		assert.Contains(t, s.metrics.labels(t, `apiserver_incidents_open == 0`, "apiserver_incident_kind"), "client.overload")
	})

	t.Run("a list storm", func(t *testing.T) {
		s.listStorm(t)
		record := s.awaitIncident(t, "client.overload", "ApiserverClientOverload")
		assert.Equal(t, []string{lister}, culpritsOf(t, record))
		assert.Contains(t, record["_msg"], "lists of all secrets")
		assert.Contains(t, record["apiserver.incident.flow_schema"], "inventory-sync")
		told["client.overload"] = record["apiserver.incident.id"]
	})
	time.Sleep(recovery)

	t.Run("a slow disk", func(t *testing.T) {
		s.slowDisk(t)
		record := s.awaitIncident(t, "etcd.disk", "ApiserverEtcdDiskSlow")
		assert.Equal(t, []string{s.etcdMember(t)}, culpritsOf(t, record))
		told["etcd.disk"] = record["apiserver.incident.id"]
		s.checkEtcdSpan(t)
	})

	t.Run("a dead webhook", func(t *testing.T) {
		webhook.Close()
		record := s.awaitIncident(t, "webhook.failing", "ApiserverWebhookFailing")
		assert.Equal(t, []string{"policy.example.com"}, culpritsOf(t, record))
		assert.Contains(t, record["_msg"], "connection refused")
		told["webhook.failing"] = record["apiserver.incident.id"]
	})

	t.Run("the storm has ended, and so has its alert", func(t *testing.T) {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			ended := s.incidents(t, "ended", "client.overload")
			require.Len(t, ended, 1)
			assert.Equal(t, told["client.overload"], ended[0]["apiserver.incident.id"])
			assert.Equal(t, "calm", ended[0]["apiserver.incident.ended_by"])
			assert.NotContains(t, s.metrics.firing(t), "ApiserverClientOverload")
		}, patience, tick)
	})

	t.Run("the report has the same incidents", func(t *testing.T) {
		printed, err := exec.Command(harness.Command, "report", "--json", s.log, s.auditLog, s.etcdLog).Output()
		require.NoError(t, err)
		var report struct{ Incidents []struct{ ID, Kind string } }
		require.NoError(t, json.Unmarshal(printed, &report))
		reported := map[string]string{}
		for _, incident := range report.Incidents {
			reported[incident.Kind] = incident.ID
		}
		assert.Equal(t, told, reported)
	})
}

func (s *watchedStage) incidents(t require.TestingT, event, kind string) []map[string]string {
	return s.logs.search(t, fmt.Sprintf(`event_name:="apiserver.incident.%s" apiserver.incident.kind:=%q`, event, kind))
}

// awaitIncident waits for the record and the alert of a fault that has just begun, and returns the record.
func (s *watchedStage) awaitIncident(t *testing.T, kind, alert string) map[string]string {
	began := time.Now()
	var records []map[string]string
	found := assert.EventuallyWithT(t, func(t *assert.CollectT) {
		records = s.incidents(t, "started", kind)
		assert.Len(t, records, 1)
	}, patience, tick)
	if !found {
		t.Fatalf("the incidents were: %v", s.logs.search(t, `event_name:="apiserver.incident.started" | fields _msg`))
	}
	t.Logf("after %.0f s: %s", time.Since(began).Seconds(), records[0]["_msg"])
	assert.Less(t, time.Since(began), promptly)
	assert.NotEmpty(t, records[0]["apiserver.incident.next_step"])
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, s.metrics.firing(t), alert)
	}, patience, tick)
	return records[0]
}

func culpritsOf(t *testing.T, record map[string]string) (names []string) {
	require.NoError(t, json.Unmarshal([]byte(record["apiserver.incident.culprits"]), &names))
	return names
}

// etcdMember returns the id that etcd has given itself.
func (s *watchedStage) etcdMember(t *testing.T) string {
	found := regexp.MustCompile(`"local-member-id":"(\w+)"`).FindStringSubmatch(readFile(t, s.etcdLog))
	require.NotNil(t, found)
	return found[1]
}

// checkEtcdSpan makes a write while the disk is slow, and looks for etcd's span in its trace.
func (s *watchedStage) checkEtcdSpan(t *testing.T) {
	sent := s.call(t, http.MethodPost, configMaps, configMap("traced", "", "1"), http.StatusCreated)
	var spans map[string][]jaegerSpan
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		spans = s.traces.trace(t, sent.traceID())
		assert.Len(t, spans["request"], 1)
		assert.NotEmpty(t, spans["etcd"])
	}, patience, tick)
	request := spans["request"][0]
	i := slices.IndexFunc(spans["etcd"], func(span jaegerSpan) bool {
		return len(span.References) == 1 && span.References[0].SpanID == request.SpanID
	})
	require.GreaterOrEqual(t, i, 0, "no span of etcd is under the request's")
	call := spans["etcd"][i]
	assert.Equal(t, "/configmaps/default/traced", call.tag("apiserver.storage.key"))
	assert.WithinRange(t, call.start(), request.start().Add(-tolerance), request.end())
	assert.WithinRange(t, call.end(), call.start().Add(time.Second), request.end().Add(tolerance))
}
