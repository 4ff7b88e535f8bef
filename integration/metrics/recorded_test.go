package metrics

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

func recorded(t *testing.T, name string) string {
	text, err := os.ReadFile(harness.Path("testdata", "recorded", name))
	require.NoError(t, err)
	return string(text)
}

// events returns what the command finds in the logs written so far: the events to count, and all records.
func (s *stack) events(t *testing.T) (events values, records int) {
	output, err := exec.Command(harness.Command, "convert", s.logs).Output()
	require.NoError(t, err)
	events = values{}
	for _, record := range harness.ReadJSON(t, output).Records() {
		records++
		if name := record.EventName(); name != "" && name != "apiserver.webhook.error" {
			events[name]++
		}
	}
	return events, records
}

func TestRecordedLogs(t *testing.T) {
	t.Parallel()
	s := startStack(t, "otlp.yaml")
	const alerts = `count by (alertname, apiserver_webhook_name) (ALERTS{alertstate="firing"})`

	s.write(t, "a.log", recorded(t, "v1.29.4-oracle.log"))
	s.write(t, "a.jsonl", recorded(t, "v1.29.4-oracle.audit.jsonl"))
	events, _ := s.events(t)
	s.await(t, "apiserver_log_events_total", events)
	// The audit log's ten fast 429s and 500s are left out.
	s.await(t, "cause:apiserver_log_slow_requests:increase5m", values{"etcd": 35, "response": 3, "unknown": 17, "webhook": 7})
	s.await(t, "cause:apiserver_log_slow_blocks:increase5m", values{"etcd": 49, "response": 3, "unknown": 7, "webhook": 7})
	// Each webhook failed once, so its counter was never 0. One refused token is below the threshold.
	firing := values{
		"ApiserverEtcdSlow": 1,
		"ApiserverWebhookFailingOpen e500-ignore.lab.example.com":    1,
		"ApiserverWebhookFailingOpen hang-ignore.lab.example.com":    1,
		"ApiserverWebhookFailingOpen refused-ignore.lab.example.com": 1,
	}
	s.await(t, alerts, firing)
	since := time.Now()

	// Totals grow, although these entries are older than the last ones counted.
	s.write(t, "b.log", recorded(t, "v1.34.3-oracle.log"))
	s.write(t, "a.log", linesWith(recorded(t, "v1.29.4-text.log"), "failing closed"))
	s.write(t, "a.log", strings.Repeat(linesWith(recorded(t, "v1.29.4-oracle.log"), "Unable to authenticate"), 18))
	s.write(t, "a.jsonl", auditEvent(1, "list", "/api/v1/nodes"))
	events, records := s.events(t)
	s.await(t, "apiserver_log_events_total", events)
	s.await(t, "sum(apiserver_log_slow_requests_calls_total)", values{"": 63})
	s.await(t, "sum(apiserver_log_slow_blocks_calls_total)", values{"": 131})
	firing["ApiserverAuthenticationFailures"] = 1
	s.await(t, alerts, firing)
	// The records go through a queue, so they can arrive after their counts.
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Len(c, s.backend.Records(), records)
	}, time.Minute, 50*time.Millisecond, "the overlay keeps the export of records")

	for source, panels := range slowPanels {
		want := map[string]values{"Events": events}
		maps.Copy(want, eventPanels)
		maps.Copy(want, panels)
		checkDashboard(t, s, slowRow, viewSince(since, source), want)
	}
}

func linesWith(text, part string) string {
	var found strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, part) {
			found.WriteString(line)
		}
	}
	return found.String()
}

var eventPanels = map[string]values{
	"Webhook calls that failed open": {"": 6},
	"Authentication failures":        {"": 20},
	"Failed webhook calls": {
		"e500-ignore.lab.example.com": 1, "hang-ignore.lab.example.com": 1, "refused-ignore.lab.example.com": 1,
		"e500-fail.lab.example.com": 1, "hang-fail.lab.example.com": 1, "refused-fail.lab.example.com": 1,
		"m-refused-fail.lab.example.com": 1,
	},
	"Webhook failures and denials": {
		"e500-ignore.lab.example.com server_error apiserver.webhook.failed_open":            2,
		"hang-ignore.lab.example.com timeout apiserver.webhook.failed_open":                 2,
		"refused-ignore.lab.example.com connection_refused apiserver.webhook.failed_open":   2,
		"e500-fail.lab.example.com server_error apiserver.webhook.failed_closed":            1,
		"hang-fail.lab.example.com timeout apiserver.webhook.failed_closed":                 1,
		"refused-fail.lab.example.com connection_refused apiserver.webhook.failed_closed":   1,
		"m-refused-fail.lab.example.com connection_refused apiserver.webhook.failed_closed": 1,
		"deny.lab.example.com denied apiserver.webhook.rejected":                            2,
		"slowdeny.lab.example.com denied apiserver.webhook.rejected":                        2,
	},
}

var slowPanels = map[string]map[string]values{
	"requests": {
		"Slow requests":          {"": 63},
		"Median slow request":    {"": 0.75 + 0.25*(63.0/2-22)/29}, // 22 took up to 750 ms, and 29 more up to 1 s.
		"Slow requests by cause": {"etcd": 1, "response": 0, "unknown": 0, "webhook": 0},
		"Slow requests by verb and resource": {
			"etcd configmaps get": 23, "etcd configmaps list": 6, "etcd configmaps update": 1, "etcd configmaps patch": 1,
			"etcd configmaps delete": 1, "etcd configmaps deletecollection": 1,
			"etcd clusterroles get": 1, "etcd nodes list": 1, "etcd widgets list": 1,
			"response configmaps list":  3,
			"webhook configmaps create": 6, "webhook configmaps patch": 1,
			"unknown configmaps create": 3, "unknown configmaps update": 1, "unknown configmaps patch": 6, "unknown none get": 2,
			"unknown pods create": 1, "unknown pods patch": 1, "unknown widgets create": 2, "unknown widgets patch": 1,
		},
	},
	"blocks": {
		"Slow requests":          {"": 131},
		"Median slow request":    {"": 0.75 + 0.25*(131.0/2-48)/59},
		"Slow requests by cause": {"etcd": 52, "response": 0, "unknown": 6, "webhook": 7},
		"Slow requests by verb and resource": {
			"etcd configmaps GET": 49, "etcd configmaps LIST": 9, "etcd configmaps POST": 7, "etcd configmaps PUT": 4,
			"etcd configmaps PATCH": 12, "etcd configmaps APPLY": 2, "etcd configmaps DELETE": 4,
			"etcd clusterroles GET": 3, "etcd leases PUT": 1, "etcd limitranges LIST": 2, "etcd pods PATCH": 2,
			"etcd widgets LIST": 2, "etcd widgets POST": 2, "etcd widgets PATCH": 2,
			"response configmaps LIST": 3,
			"webhook configmaps POST":  12, "webhook configmaps PATCH": 2,
			"unknown configmaps GET": 3, "unknown configmaps LIST": 4, "unknown configmaps POST": 1,
			"unknown pods LIST": 2, "unknown pods POST": 2, "unknown resourcequotas LIST": 1,
		},
	},
}
