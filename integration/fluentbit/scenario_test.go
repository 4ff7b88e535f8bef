package fluentbit

import (
	"strings"
	"testing"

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

// scenario is one way to run Fluent Bit. It is tested with a real one, and with a recording of that.
type scenario struct {
	name string
	// config is Fluent Bit's, with the paths and the port that the manual shows.
	config   string
	protocol protocol
	// overlay returns the path of the collector's config for that protocol.
	overlay func(t *testing.T, n node, address string) string
	// repeats is how often the node has each log.
	repeats int
	// collectorIsLate makes Fluent Bit's first try fail.
	collectorIsLate bool
}

func scenarios(t *testing.T) []scenario {
	shipped := read(t, "config", "fluent-bit.yaml")
	lineByLine := strings.Replace(shipped, "multiline.parser: klog-in-cri", "multiline.parser: cri", 1)
	require.Contains(t, lineByLine, "multiline.parser: cri")
	inputs, _, _ := strings.Cut(shipped, "  outputs:")
	return []scenario{
		{name: "forward", config: shipped, protocol: forward, overlay: forwardConfig, repeats: backlog},
		{name: "forward-resent", config: shipped, protocol: forward, overlay: forwardConfig, repeats: 1, collectorIsLate: true},
		// A log this short fits in one chunk, so its lines stay in order.
		{name: "forward-line-by-line", config: lineByLine + documented(t, removeMark), protocol: forward, overlay: forwardConfig, repeats: 1},
		{name: "otlp-http", config: inputs + documented(t, otlpOutput), protocol: otlpHTTP, overlay: otlpConfig, repeats: backlog},
	}
}

// forwardConfig takes its address from FORWARD_LISTEN.
func forwardConfig(*testing.T, node, string) string {
	return harness.Path("config", "fluent-forward.yaml")
}

func otlpConfig(t *testing.T, n node, address string) string {
	return n.config(t, "overlay.yaml", movePort(t, documented(t, otlpOverlay), otlpHTTP.port, address))
}

// startCollector starts a collector that takes the scenario's protocol at an address.
func (s scenario) startCollector(t *testing.T, n node, address string) *backend {
	return startCollector(t, s.overlay(t, n, address), "FORWARD_LISTEN="+address)
}

// movePort replaces the well-known port in a config with that of an address.
func movePort(t *testing.T, config, port, address string) string {
	require.Contains(t, config, port)
	return strings.ReplaceAll(config, port, harness.Port(address))
}
