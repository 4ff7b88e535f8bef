package delivery

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// The kills fall after start-up: docs/delivery.md describes the moment before it at which the Collector's queue is not safe.
func TestKillAtRandomMoments(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	pause := randomPauses(t)
	stop := n.log.Stream(fullLoad)
	for range kills {
		pause(time.Second)
		n.collector.Kill()
		n.collector.Start(t)
	}
	stop()
	n.settle(t)
}

// With the log as the only queue, no moment is unsafe.
func TestKillAtAnyMomentWithoutAQueueOnDisk(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.collector.Flags = []string{
		"--set", "exporters::otlp_grpc::sending_queue::storage=null",
		"--set", "exporters::otlp_grpc::sending_queue::wait_for_result=true",
	}
	pause := randomPauses(t)
	stop := n.log.Stream(fullLoad)
	for i := range kills {
		// Every third life has a backend that refuses, so that batches are in flight at the kill.
		n.backend.Set([]rig.Behaviour{rig.Accept, rig.Refuse, rig.Accept}[i%3])
		n.collector.Launch(t)
		// Every other life is short enough to end during start-up.
		pause([]time.Duration{150 * time.Millisecond, 1500 * time.Millisecond}[i%2])
		n.collector.Kill()
	}
	stop()
	n.backend.Set(rig.Accept)
	n.collector.Start(t)
	n.settle(t)
	queues, err := filepath.Glob(filepath.Join(n.collector.StateDir, "exporter_*"))
	require.NoError(t, err)
	assert.Empty(t, queues)
}

func TestTerminateInsideAnEntry(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	// On a busy machine the entry could count as stalled before the signal comes.
	n.collector.Flags = []string{"--set", "receivers::apiserver_log::force_flush_period=5m"}
	n.collector.Start(t)
	for _, form := range []rig.Form{rig.Block, rig.MultiLine, rig.Fragmented} {
		_, rest := n.log.Begin(form)
		n.ledger.Await(t, "all but the open entry", func(now rig.Tally) bool { return now.Records.Missing == 1 })
		n.collector.Stop(t)
		n.collector.Start(t)
		n.log.Append(rest)
		n.ledger.AwaitAll(t)
	}
	n.settleWithoutDuplicates(t)
}

func TestTerminateUnderLoad(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	pause := randomPauses(t)
	stop := n.log.Stream(fullLoad)
	for range 5 {
		pause(time.Second)
		n.collector.Stop(t)
		n.collector.Start(t)
	}
	stop()
	n.settle(t)
}

// The log is emptied, so what arrives can only have come from the queue on disk.
func TestQueueOutlivesTheProcessAndTheLog(t *testing.T) {
	t.Parallel()
	f := func(end func(*testing.T, *rig.Collector)) func(*testing.T) {
		return func(t *testing.T) {
			n := startNode(t)
			n.backend.Set(rig.Refuse)
			n.log.Write(20_000)
			rig.Eventually(t, "the log to be read", func() bool {
				return n.collector.Metric(t, accepted) == n.ledger.Written()
			})
			end(t, n.collector)
			n.log.Empty()
			n.backend.Set(rig.Accept)
			n.collector.Start(t)
			n.settleWithoutDuplicates(t)
		}
	}
	together(t, map[string]func(*testing.T){
		"SIGKILL": f(func(_ *testing.T, c *rig.Collector) { c.Kill() }),
		"SIGTERM": f(func(t *testing.T, c *rig.Collector) { c.Stop(t) }),
	})
}
