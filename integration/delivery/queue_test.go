package delivery

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

const smallQueue = "QUEUE_BYTES=1048576"

// awaitFullQueue waits until a small queue has no room for another batch.
func (n *node) awaitFullQueue(t *testing.T) {
	t.Helper()
	rig.Eventually(t, "a full queue", func() bool { return n.collector.Metric(t, "otelcol_exporter_queue_size") > 900_000 })
}

func TestFullQueuePausesReading(t *testing.T) {
	t.Parallel()
	f := func(meanwhile func(*testing.T, *rig.Collector)) func(*testing.T) {
		return func(t *testing.T) {
			n := startQueueNode(t, smallQueue)
			n.backend.Set(rig.Refuse)
			n.log.Write(50_000)
			n.awaitFullQueue(t)
			failed := n.backend.Records.Failed()
			rig.Eventually(t, "a retry", func() bool { return n.backend.Records.Failed() > failed+2_000 })
			assert.Less(t, n.collector.Metric(t, accepted), 10_000, "entries read with the queue full")
			meanwhile(t, n.collector)
			n.backend.Set(rig.Accept)
			n.settle(t)
		}
	}
	together(t, map[string]func(*testing.T){
		"running": f(func(*testing.T, *rig.Collector) {}),
		"SIGKILL": f(func(t *testing.T, c *rig.Collector) { c.Kill(); c.Start(t) }),
		"SIGTERM": f(func(t *testing.T, c *rig.Collector) { c.Stop(t); c.Start(t) }),
	})
}

func TestOneSignalFails(t *testing.T) {
	t.Parallel()
	f := func(failing func(*rig.Backend) *rig.Signal, working func(rig.Tally) rig.Count) func(*testing.T) {
		return func(t *testing.T) {
			n := startQueueNode(t, smallQueue)
			signal := failing(n.backend)
			signal.Set(rig.Refuse)
			n.log.Write(1_000)
			n.ledger.Await(t, "the working signal", func(now rig.Tally) bool { return working(now).Missing == 0 && signal.Failed() > 0 })

			// A full queue must make the receiver wait: a retry would double the working signal.
			n.log.Write(40_000)
			n.awaitFullQueue(t)
			time.Sleep(time.Second)
			assert.Positive(t, working(n.ledger.Tally()).Missing, "the failing signal's queue never filled")
			signal.Set(rig.Accept)
			n.settleWithoutDuplicates(t)
		}
	}
	together(t, map[string]func(*testing.T){
		"records": f(func(b *rig.Backend) *rig.Signal { return &b.Records }, func(now rig.Tally) rig.Count { return now.Spans }),
		"spans":   f(func(b *rig.Backend) *rig.Signal { return &b.Spans }, func(now rig.Tally) rig.Count { return now.Records }),
	})
}

// The kills fall after start-up: before it, the Collector's queue can lose what was in flight. That is a reason for node.yaml.
func TestKillWithAQueue(t *testing.T) {
	t.Parallel()
	n := startQueueNode(t)
	pause := randomPauses(t)
	stop := n.log.Stream(fullLoad)
	for range kills / 4 {
		pause(time.Second)
		n.collector.Kill()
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
			n := startQueueNode(t)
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

// The reader waits in the middle of a file while that file is rotated and the new one outgrows it.
func TestRotationWhileTheQueueIsFull(t *testing.T) {
	eachRotation(t, func(t *testing.T, rotate func(*rig.Log)) {
		n := startQueueNode(t, smallQueue)
		n.backend.Set(rig.Refuse)
		n.log.Write(30_000)
		n.awaitFullQueue(t)
		for range 2 {
			rotate(n.log)
			n.log.Write(35_000)
		}
		n.backend.Set(rig.Accept)
		n.settle(t)
	})
}

func TestAQueueOutlastsRefusedCredentials(t *testing.T) {
	t.Parallel()
	n := startQueueNode(t)
	n.backend.Set(rig.Unauthenticated)
	n.log.Write(1_000)
	n.collector.AwaitLog(t, "the token has expired")
	n.backend.Set(rig.Accept)
	n.settleWithoutDuplicates(t)
}

func TestAMoveToNodeYAMLStrandsNoQueue(t *testing.T) {
	t.Parallel()
	n := startQueueNode(t)
	n.backend.Set(rig.Refuse)
	n.log.Write(20_000)
	rig.Eventually(t, "the log to be read", func() bool { return n.collector.Metric(t, accepted) == n.ledger.Written() })
	n.collector.Stop(t)
	// The queued entries are before the checkpoint, and these are after it.
	n.log.Write(1_000)

	n.collector.Config = "node.yaml"
	failed := n.backend.Records.Failed()
	n.collector.Start(t)
	rig.Eventually(t, "a batch to be refused", func() bool { return n.backend.Records.Failed() > failed })
	n.collector.Kill()

	n.backend.Set(rig.Accept)
	n.collector.Start(t)
	rig.Eventually(t, "the queues to be removed", func() bool {
		left, err := filepath.Glob(filepath.Join(n.collector.StateDir, "exporter_*"))
		return err == nil && len(left) == 0
	})
	n.settleWithoutDuplicates(t)
}

func TestAMoveToNodeYAMLStartsWithDamagedState(t *testing.T) {
	eachDamage(t, func(t *testing.T, damage func([]byte) []byte) {
		n := startQueueNode(t)
		n.collector.Stop(t)
		damageState(t, n.collector, damage)
		n.log.Write(100)
		n.collector.Config = "node.yaml"
		n.collector.Start(t)
		n.settle(t)
		assert.Contains(t, n.collector.Log(), "damaged")
	})
}
