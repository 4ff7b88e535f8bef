package fluentbit

import (
	"flag"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

var record = flag.Bool("record", false, "keep what Fluent Bit sends in testdata/fluentbit")

// CI lets this test skip by its name, which internal/tools/noskip knows.
func TestRealFluentBit(t *testing.T) {
	for _, s := range scenarios(t) {
		t.Run(s.name, func(t *testing.T) {
			if *record {
				recordScenario(t, s)
				return
			}
			program := harness.Program(t, "fluent-bit")
			address := harness.Address(t)
			s.runFluentBit(t, program, address, func(n node) *backend {
				return s.startCollector(t, n, address)
			})
		})
	}
}

// recordScenario runs a scenario through a proxy, and keeps what passed through it if the outcome is right.
func recordScenario(t *testing.T, s scenario) {
	program, err := exec.LookPath("fluent-bit")
	require.NoError(t, err)
	version, err := exec.Command(program, "--version").Output()
	require.NoError(t, err)

	proxyAddress := harness.Address(t)
	var recorder *proxy
	s.runFluentBit(t, program, proxyAddress, func(n node) *backend {
		address := harness.Address(t)
		received := s.startCollector(t, n, address)
		recorder = startProxy(t, proxyAddress, connect(t, s.protocol, address))
		return received
	})
	if !t.Failed() {
		firstLine, _, _ := strings.Cut(string(version), "\n")
		s.saveRecording(t, firstLine, recorder.recorded())
	}
}

// runFluentBit has Fluent Bit send a node's logs to an address, at which startServer must listen, and checks what arrives.
func (s scenario) runFluentBit(t *testing.T, program, address string, startServer func(node) *backend) {
	n := newNode(t, s.repeats)
	var received *backend
	if !s.collectorIsLate {
		received = startServer(n)
	}

	// With relative paths, a recording does not show where it was made.
	config := strings.ReplaceAll(s.config, "/var/", "./var/")
	config = movePort(t, config, s.protocol.port, address)
	fluentBit := harness.Start(t, nil, program, "--workdir", n.root, "--config", n.write(t, "fluent-bit.yaml", config))

	if s.collectorIsLate {
		require.Eventually(t, func() bool { return strings.Contains(fluentBit.Log(), "retry in") }, patience, 50*time.Millisecond)
		received = startServer(n)
	}
	n.checkSameAsCommand(t, received)
}

func TestRecordedFluentBit(t *testing.T) {
	for _, s := range scenarios(t) {
		t.Run(s.name, func(t *testing.T) {
			messages := s.loadRecording(t)
			n := newNode(t, s.repeats)
			address := harness.Address(t)
			var received *backend
			if s.collectorIsLate {
				// A shipper that is retrying can get through as soon as the port opens.
				_, received = launchCollector(t, s.overlay(t, n, address), "FORWARD_LISTEN="+address)
				awaitPort(t, address)
			} else {
				received = s.startCollector(t, n, address)
			}

			collector := connect(t, s.protocol, address)
			for i, message := range messages {
				_, err := collector.send(message)
				require.NoError(t, err, "message %d of %d", i+1, len(messages))
			}
			n.checkSameAsCommand(t, received)
		})
	}
}

func awaitPort(t *testing.T, address string) {
	require.Eventually(t, func() bool {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return false
		}
		return connection.Close() == nil
	}, patience, time.Millisecond)
}
