// Package metrics tests config/metrics.yaml, the alert rules and the dashboard against a real Prometheus.
package metrics

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const prometheusConfig = `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - job_name: apiserver-log
    static_configs: [{targets: [%q]}]
`

// stack is a collector that follows a folder, and a Prometheus that scrapes it.
type stack struct {
	logs       string
	prometheus string
	backend    *harness.Output
}

// startStack adds config/metrics.yaml to one of the other configs, and then any further arguments of the collector.
func startStack(t *testing.T, base string, arguments ...string) *stack {
	prometheus := harness.Program(t, "prometheus")
	s := &stack{logs: t.TempDir(), prometheus: harness.Address(t), backend: &harness.Output{}}
	backend, exporter := harness.Address(t), harness.Address(t)
	harness.Serve(t, backend, s.backend)
	telemetryPort := harness.Port(harness.Address(t))
	configs := []string{"--config", harness.Path("config", base), "--config", harness.Path("config", "metrics.yaml")}
	harness.Start(t, []string{
		"APISERVER_LOGS=" + filepath.Join(s.logs, "*.log"), "AUDIT_LOGS=" + filepath.Join(s.logs, "*.jsonl"),
		"ETCD_LOGS=" + filepath.Join(s.logs, "*.etcd"),
		"OTLP_ENDPOINT=" + backend, "OTLP_INSECURE=true", "STATE_DIR=" + t.TempDir(),
		"HEALTH_ENDPOINT=" + harness.Address(t), "METRICS_PORT=" + telemetryPort, "PROMETHEUS_ENDPOINT=" + exporter,
	}, harness.Collector, append(configs, arguments...)...)

	config := filepath.Join(t.TempDir(), "prometheus.yaml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, rules, exporter), 0o600))
	harness.Start(t, nil, prometheus, "--config.file", config, "--web.listen-address", s.prometheus, "--storage.tsdb.path", t.TempDir(),
		"--enable-feature=exemplar-storage")
	s.await(t, "up", values{"": 1})
	return s
}

func (s *stack) write(t *testing.T, name, text string) {
	file, err := os.OpenFile(filepath.Join(s.logs, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	require.NoError(t, err)
}

// values is a query's result. A key joins a series' label values in the order of their names,
// less those that every series has.
type values map[string]float64

func (s *stack) query(t require.TestingT, expression string, at time.Time) values {
	response, err := http.PostForm("http://"+s.prometheus+"/api/v1/query",
		url.Values{"query": {expression}, "time": {at.Format(time.RFC3339Nano)}})
	require.NoError(t, err)
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct {
			Result []struct {
				Metric map[string]string
				Value  [2]json.Number
			}
		}
	}
	require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
	require.Empty(t, answer.Error, expression)
	result := values{}
	for _, series := range answer.Data.Result {
		var labels []string
		for _, name := range slices.Sorted(maps.Keys(series.Metric)) {
			if name != "__name__" && name != "job" && name != "instance" {
				labels = append(labels, series.Metric[name])
			}
		}
		key := strings.Join(labels, " ")
		require.NotContains(t, result, key, expression)
		result[key], err = strconv.ParseFloat(series.Value[1].String(), 64)
		require.NoError(t, err)
	}
	return result
}

func (s *stack) await(t *testing.T, expression string, want values) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Equal(c, want, s.query(c, expression, time.Now()))
	}, time.Minute, 250*time.Millisecond, expression)
}
