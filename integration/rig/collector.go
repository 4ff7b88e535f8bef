package rig

import (
	"bufio"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// Collector runs a config of config/, any number of times with the same state.
type Collector struct {
	*harness.Process
	// Env and Flags apply from the next start. Of two values for a variable, the later wins.
	Env, Flags []string
	StateDir   string

	config string
	// health and metrics are the addresses at which it answers.
	health, metrics string
}

// NewCollector prepares a collector that listens only on addresses of its own and reads only the test's files.
func NewCollector(t testing.TB, config string, env ...string) *Collector {
	t.Helper()
	folder := t.TempDir()
	c := &Collector{
		config:   harness.Path("config", config),
		health:   harness.Address(t),
		metrics:  harness.Address(t),
		StateDir: filepath.Join(folder, "state"),
	}
	host, port, _ := net.SplitHostPort(c.metrics)
	c.Env = append([]string{
		"HEALTH_ENDPOINT=" + c.health, "METRICS_HOST=" + host, "METRICS_PORT=" + port, "STATE_DIR=" + c.StateDir,
		"AUDIT_LOGS=" + filepath.Join(folder, "absent", "*.log*"), "OTLP_INSECURE=true",
	}, env...)
	return c
}

// Launch starts the collector and returns at once.
func (c *Collector) Launch(t testing.TB) {
	t.Helper()
	c.Process = harness.Start(t, c.Env, harness.Collector, append([]string{"--config", c.config}, c.Flags...)...)
}

// Start starts the collector and waits for its health check to pass.
func (c *Collector) Start(t testing.TB) {
	t.Helper()
	c.Launch(t)
	Eventually(t, "the health check", c.Healthy)
}

// Healthy reports whether the health check passes.
func (c *Collector) Healthy() bool {
	response, err := http.Get("http://" + c.health)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Metric sums the series of one of the collector's own metrics.
func (c *Collector) Metric(t testing.TB, name string) (sum int) {
	t.Helper()
	response, err := http.Get("http://" + c.metrics + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		line := lines.Text()
		if strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ") {
			value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
			require.NoError(t, err)
			sum += int(value)
		}
	}
	return sum
}

// AwaitEmptyQueue waits until the exporter has nothing left to send.
func (c *Collector) AwaitEmptyQueue(t testing.TB) {
	t.Helper()
	require.Positive(t, c.Metric(t, "otelcol_exporter_queue_capacity"))
	Eventually(t, "an empty queue", func() bool { return c.Metric(t, "otelcol_exporter_queue_size") == 0 })
}

// AwaitLog waits until the collector has printed a text.
func (c *Collector) AwaitLog(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "the collector to log "+text, func() bool { return strings.Contains(c.Log(), text) })
}
