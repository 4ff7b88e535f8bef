// Package fluentbit tests the collector behind other shippers: Fluent Bit, real and recorded, and file_log.
package fluentbit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// patience is long because the machine may be busy.
const patience = 2 * time.Minute

// node is a folder laid out like the root of a control-plane node.
type node struct{ root string }

func newNode(t *testing.T, repeats int) node {
	n := node{root: t.TempDir()}
	for name, text := range nodeLogs(t, repeats) {
		n.write(t, name, text)
	}
	return n
}

// nodeLogs returns, by path, the CRI logs of two apiservers, each repeated a number of times, and an audit log.
func nodeLogs(t *testing.T, repeats int) map[string]string {
	logs := map[string]string{"var/log/kubernetes/audit/audit.log": read(t, "testdata", "recorded", "v1.29.4-oracle.audit.jsonl")}
	for pod, name := range map[string]string{"a": "v1.29.4-oracle.log", "b": "v1.34.3-oracle.log"} {
		path := "var/log/pods/kube-system_kube-apiserver-" + pod + "_0123456789abcdef0123456789abcdef/kube-apiserver/0.log"
		logs[path] = strings.Repeat(asCRI(read(t, "testdata", "recorded", name)), repeats)
	}
	return logs
}

func (n node) write(t *testing.T, name, text string) (path string) {
	path = filepath.Join(n.root, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// config writes a config whose paths lead into the node.
func (n node) config(t *testing.T, name, text string) (path string) {
	return n.write(t, name, strings.ReplaceAll(text, "/var/", n.root+"/var/"))
}

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(harness.Path(path...))
	require.NoError(t, err)
	return string(text)
}

// documented returns an example after checking that the manual shows it.
func documented(t *testing.T, example string) string {
	require.True(t, strings.Contains(read(t, "docs", "shippers.md"), example), "docs/shippers.md lacks:\n%s", example) //nolint:testifylint // Contains would print the page.
	return example
}

// asCRI wraps a log as a container runtime does, but cuts lines so short that every block has P fragments.
func asCRI(log string) string {
	const fragment = 300
	var cri strings.Builder
	at := time.Date(2026, 12, 25, 2, 45, 0, 1, time.UTC)
	for line := range strings.Lines(log) {
		at = at.Add(time.Microsecond)
		for ; len(line) > fragment+1; line = line[fragment:] {
			fmt.Fprintf(&cri, "%s stderr P %s\n", at.Format(time.RFC3339Nano), line[:fragment])
		}
		fmt.Fprintf(&cri, "%s stderr F %s", at.Format(time.RFC3339Nano), line)
	}
	return cri.String()
}

// launchCollector runs config/otlp.yaml with an overlay, and returns at once.
func launchCollector(t *testing.T, overlay string, env ...string) (*harness.Process, *backend) {
	address := harness.Address(t)
	received := &backend{}
	harness.Serve(t, address, received)
	env = append(env, "OTLP_ENDPOINT="+address, "OTLP_INSECURE=true", "STATE_DIR="+t.TempDir(),
		"HEALTH_ENDPOINT="+harness.Address(t), "METRICS_PORT="+harness.Port(harness.Address(t)))
	collector := harness.Start(t, env, harness.Collector, "--config", harness.Path("config", "otlp.yaml"), "--config", overlay)
	return collector, received
}

// startCollector also waits until the collector is ready.
func startCollector(t *testing.T, overlay string, env ...string) *backend {
	collector, received := launchCollector(t, overlay, env...)
	require.Eventually(t, func() bool { return strings.Contains(collector.Log(), "Everything is ready") }, patience, 50*time.Millisecond)
	return received
}

// removeSpansOfHTTPLines removes the request spans of a pod's own log. The command makes one for an HTTP line
// whose audit event is missing. The connector keeps no state, so it takes request spans from the audit log alone.
func removeSpansOfHTTPLines(traces ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		if _, isOfPod := resource.Resource().Attributes().Get("k8s.pod.name"); !isOfPod {
			continue
		}
		for _, scope := range resource.ScopeSpans().All() {
			scope.Spans().RemoveIf(func(s ptrace.Span) bool {
				spanType, _ := s.Attributes().Get("apiserver.span.type")
				return spanType.Str() == "request"
			})
		}
	}
}

// convertEachLog converts the logs apart. Given together, the command would join blocks
// to their audit events, which the connector does only with a setting.
func (n node) convertEachLog(t *testing.T) (output string) {
	for name := range nodeLogs(t, 1) {
		converted, err := exec.Command(harness.Command, "convert", filepath.Join(n.root, name)).Output()
		require.NoError(t, err)
		output += string(converted)
	}
	return output
}

// checkSameAsCommand waits until a backend has just what `apiserverlog convert` makes of the node's logs.
func (n node) checkSameAsCommand(t *testing.T, got *backend) {
	want := &backend{}
	for line := range strings.Lines(n.convertEachLog(t)) {
		logs, err := (&plog.JSONUnmarshaler{}).UnmarshalLogs([]byte(line))
		require.NoError(t, err)
		require.NoError(t, want.AddLogs(t.Context(), logs))
		traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces([]byte(line))
		require.NoError(t, err)
		removeSpansOfHTTPLines(traces)
		require.NoError(t, want.AddTraces(t.Context(), traces))
	}
	wanted := want.items()
	require.True(t, slices.ContainsFunc(wanted, func(item string) bool { return strings.HasPrefix(item, "span kube-apiserver-b ") }))
	assert.Eventually(t, func() bool { return len(got.items()) >= len(wanted) }, patience, 100*time.Millisecond)

	surplus := map[string]int{}
	for _, item := range got.items() {
		surplus[item]++
	}
	for _, item := range wanted {
		surplus[item]--
	}
	var differences []string
	for item, count := range surplus {
		if count != 0 {
			differences = append(differences, fmt.Sprintf("%+d %.300q\n", count, item))
		}
	}
	slices.Sort(differences)
	assert.Empty(t, differences[:min(len(differences), 10)], "%d differences among %d records and spans", len(differences), len(wanted))
}
