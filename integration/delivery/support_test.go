// Package delivery holds config/node.yaml to its promise: every entry arrives at least once, whatever fails.
// The tests of queue_test.go do the same for the queues of config/otlp.yaml.
package delivery

import (
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

const (
	accepted = "otelcol_receiver_accepted_log_records"
	dropped  = "otelcol_receiver_apiserver_log_dropped_entries"
	problem  = "otelcol_receiver_apiserver_log_problem"
)

// node is a log, the collector that follows it, and its backend.
type node struct {
	ledger    *rig.Ledger
	log       *rig.Log
	backend   *rig.Backend
	collector *rig.Collector
}

func newNode(t *testing.T, env ...string) *node {
	n := &node{ledger: &rig.Ledger{}}
	n.log = rig.NewLog(t, n.ledger, t.TempDir())
	n.backend = rig.NewBackend(t, n.ledger)
	defaults := []string{"APISERVER_LOGS=" + filepath.Join(n.folder(), "*.log*"), "OTLP_ENDPOINT=" + n.backend.Address}
	n.collector = rig.NewCollector(t, "node.yaml", append(defaults, env...)...)
	return n
}

func (n *node) folder() string { return filepath.Dir(n.log.Path) }

// startNode returns a node that has delivered its first entries.
func startNode(t *testing.T) *node {
	return newNode(t).start(t)
}

// startQueueNode is startNode for config/otlp.yaml.
func startQueueNode(t *testing.T, env ...string) *node {
	n := newNode(t, env...)
	n.collector.Config = "otlp.yaml"
	return n.start(t)
}

func (n *node) start(t *testing.T) *node {
	n.collector.Start(t)
	n.log.Write(100)
	n.ledger.AwaitAll(t)
	// A batch whose answer is still on its way would be sent again after a fault.
	n.collector.AwaitEmptyQueue(t)
	return n
}

func (n *node) settle(t *testing.T) rig.Tally {
	t.Helper()
	tally := n.ledger.Settle(t, n.collector)
	usage := n.collector.ProcessState
	t.Logf("the last process took %.1f s of CPU", (usage.UserTime() + usage.SystemTime()).Seconds())
	return tally
}

func (n *node) settleWithoutDuplicates(t *testing.T) {
	t.Helper()
	tally := n.settle(t)
	assert.Zero(t, tally.Records.Duplicates, "duplicate records")
	assert.Zero(t, tally.Spans.Duplicates, "duplicate spans")
}

// together runs subtests at once. They mostly wait, and t.Parallel would run only one for each core.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}
