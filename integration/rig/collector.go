package rig

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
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
	// Config names a file of config/. It applies from the next start.
	Config string
	// Prefix is a program, with its arguments, that becomes the collector after it has set a limit.
	Prefix []string

	// health and metrics are the addresses at which it answers.
	health, metrics string
}

// NewCollector prepares a collector that listens only on addresses of its own and reads only the test's files.
func NewCollector(t testing.TB, config string, env ...string) *Collector {
	t.Helper()
	folder := t.TempDir()
	c := &Collector{
		Config:   config,
		health:   harness.Address(t),
		metrics:  harness.Address(t),
		StateDir: filepath.Join(folder, "state"),
	}
	host, port, _ := net.SplitHostPort(c.metrics)
	c.Env = append([]string{
		"HEALTH_ENDPOINT=" + c.health, "METRICS_HOST=" + host, "METRICS_PORT=" + port, "STATE_DIR=" + c.StateDir,
		"AUDIT_LOGS=" + filepath.Join(folder, "absent", "*.log*"), "OTLP_INSECURE=true",
		"ETCD_LOGS=" + filepath.Join(folder, "absent", "etcd", "*.log*"),
	}, env...)
	return c
}

// Launch starts the collector and returns at once.
func (c *Collector) Launch(t testing.TB) {
	t.Helper()
	command := slices.Concat(c.Prefix, []string{harness.Collector, "--config", harness.Path("config", c.Config)}, c.Flags)
	c.Process = harness.Start(t, c.Env, command[0], command[1:]...)
}

// Start starts the collector and waits for its health check to pass.
func (c *Collector) Start(t testing.TB) {
	t.Helper()
	c.Launch(t)
	Eventually(t, "the health check", c.Healthy)
}

// Healthy reports whether the health check passes.
func (c *Collector) Healthy() bool {
	status, _ := c.Health()
	return status == http.StatusOK
}

// Health returns the health check's answer, or 0 if there is none.
func (c *Collector) Health() (status int, body string) {
	response, err := http.Get("http://" + c.health)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// Metric sums the series of one of the collector's own metrics. The name may go on with the start of their labels.
func (c *Collector) Metric(t testing.TB, name string) (sum int) {
	t.Helper()
	response, err := http.Get("http://" + c.metrics + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		line := lines.Text()
		rest, found := strings.CutPrefix(line, name)
		if found && strings.ContainsAny(rest[:1], "{ ,}") {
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
	if c.Config == "node.yaml" {
		// The log is the queue.
		Eventually(t, "the log to be delivered", func() bool { return c.Metric(t, "otelcol_receiver_apiserver_log_unread_bytes") == 0 })
		return
	}
	require.Positive(t, c.Metric(t, "otelcol_exporter_queue_capacity"))
	Eventually(t, "an empty queue", func() bool { return c.Metric(t, "otelcol_exporter_queue_size") == 0 })
}

// AwaitLog waits until the collector has printed a text.
func (c *Collector) AwaitLog(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "the collector to log "+text, func() bool { return strings.Contains(c.Log(), text) })
}
