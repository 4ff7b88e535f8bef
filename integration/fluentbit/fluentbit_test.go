package fluentbit

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// backlog is how often each log is repeated, so that it fills several of Fluent Bit's 2 MB chunks.
const backlog = 10

const otlpOutput = `  outputs:
    - name: opentelemetry
      match: kube-apiserver*
      host: 127.0.0.1
      port: 4318
      logs_body_key: $log
      logs_body_key_attributes: true
      retry_limit: no_limits
`

const removeMark = `  filters:
    - {name: record_modifier, match: kube-apiserver, remove_key: _p}
`

const otlpOverlay = `receivers:
  otlp:
    protocols:
      http:
        endpoint: localhost:4318
service:
  pipelines:
    logs:
      receivers: [otlp]
`

func (n node) startFluentBit(t *testing.T, program, config string) *harness.Process {
	return harness.Start(t, nil, program, "--config", n.config(t, "fluent-bit.yaml", config))
}

// movePort replaces the well-known port in a config with that of an address.
func movePort(t *testing.T, config, port, address string) string {
	require.Contains(t, config, port)
	_, free, _ := strings.Cut(address, ":")
	return strings.ReplaceAll(config, port, free)
}

func TestForwardOutput(t *testing.T) {
	program, n, address := harness.Program(t, "fluent-bit"), newNode(t, backlog), harness.Address(t)
	received := startCollector(t, harness.Path("config", "fluent-forward.yaml"), "FORWARD_LISTEN="+address)
	n.startFluentBit(t, program, movePort(t, read(t, "config", "fluent-bit.yaml"), "24224", address))
	n.checkSameAsCommand(t, received)
}

func TestForwardOutputWaitsForTheCollector(t *testing.T) {
	program, n, address := harness.Program(t, "fluent-bit"), newNode(t, 1), harness.Address(t)
	fluentBit := n.startFluentBit(t, program, movePort(t, read(t, "config", "fluent-bit.yaml"), "24224", address))
	require.Eventually(t, func() bool { return strings.Contains(fluentBit.Log(), "retry in") }, time.Minute, 50*time.Millisecond)
	n.checkSameAsCommand(t, startCollector(t, harness.Path("config", "fluent-forward.yaml"), "FORWARD_LISTEN="+address))
}

// A log this short fits in one chunk, so its lines stay in order.
func TestForwardOutputLineByLine(t *testing.T) {
	program, n, address := harness.Program(t, "fluent-bit"), newNode(t, 1), harness.Address(t)
	received := startCollector(t, harness.Path("config", "fluent-forward.yaml"), "FORWARD_LISTEN="+address)
	config := strings.Replace(read(t, "config", "fluent-bit.yaml"), "multiline.parser: klog-in-cri", "multiline.parser: cri", 1)
	require.Contains(t, config, "multiline.parser: cri")
	n.startFluentBit(t, program, movePort(t, config, "24224", address)+documented(t, removeMark))
	n.checkSameAsCommand(t, received)
}

func TestOpenTelemetryOutput(t *testing.T) {
	program, n, address := harness.Program(t, "fluent-bit"), newNode(t, backlog), harness.Address(t)
	received := startCollector(t, n.config(t, "overlay.yaml", movePort(t, documented(t, otlpOverlay), "4318", address)))
	inputs, _, _ := strings.Cut(read(t, "config", "fluent-bit.yaml"), "  outputs:")
	n.startFluentBit(t, program, inputs+movePort(t, documented(t, otlpOutput), "4318", address))
	n.checkSameAsCommand(t, received)
}
