package delivery

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

const (
	smallQueue = "QUEUE_BYTES=1048576"
	accepted   = "otelcol_receiver_accepted_log_records"
)

// awaitFullQueue waits until a small queue has no room for another batch.
func (n *node) awaitFullQueue(t *testing.T) {
	t.Helper()
	rig.Eventually(t, "a full queue", func() bool { return n.collector.Metric(t, "otelcol_exporter_queue_size") > 900_000 })
}

func TestOutageAtFullLoad(t *testing.T) {
	t.Parallel()
	// during runs the load from before the outage until after it.
	during := func(t *testing.T, n *node, fail, mend func()) {
		stop := n.log.StreamWithoutPause(fullLoad)
		time.Sleep(500 * time.Millisecond)
		fail()
		time.Sleep(outage)
		// On a busy machine the outage lasts longer, until it has held enough back.
		n.ledger.Await(t, "the outage to hold entries back", func(now rig.Tally) bool {
			return now.Records.Missing > fullLoad*int(outage.Seconds())/2
		})
		t.Logf("at the end of the outage, %d of %d entries are read and %d MiB queued",
			n.collector.Metric(t, accepted), n.ledger.Written(), n.collector.Metric(t, "otelcol_exporter_queue_size")>>20)
		t.Logf("state folder %d MiB, memory %s", folderBytes(t, n.collector.StateDir)>>20, memory(t, n.collector))
		mend()
		back := time.Now()
		time.Sleep(500 * time.Millisecond)
		stop()
		n.ledger.AwaitAll(t)
		t.Logf("caught up in %.0f s", time.Since(back).Seconds())
		rig.Eventually(t, "the disk to be given back", func() bool { return folderBytes(t, n.collector.StateDir) < 80<<20 })
	}
	behaving := func(t *testing.T, behaviour rig.Behaviour) *node {
		n := startNode(t)
		fail := func() {
			n.backend.Set(behaviour)
			rig.Eventually(t, "a batch to fail", func() bool { return n.backend.Records.Failed() > 0 })
		}
		during(t, n, fail, func() { n.backend.Set(rig.Accept) })
		return n
	}
	together(t, map[string]func(*testing.T){
		"refusing": func(t *testing.T) { behaving(t, rig.Refuse).settleWithoutDuplicates(t) },
		"hanging":  func(t *testing.T) { assert.Positive(t, behaving(t, rig.StoreAndHang).settle(t).Records.Duplicates) },
		"gone": func(t *testing.T) {
			n := startNode(t)
			during(t, n, n.backend.Stop, func() { n.backend.Start(t) })
			n.settle(t)
		},
	})
}

func TestFullQueuePausesReading(t *testing.T) {
	t.Parallel()
	f := func(meanwhile func(*testing.T, *rig.Collector)) func(*testing.T) {
		return func(t *testing.T) {
			n := startNode(t, smallQueue)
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
			n := startNode(t, smallQueue)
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

func TestPermanentRefusalIsCountedAndTheFileGoesOn(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	f := func(signal *rig.Signal, metric string, lost int) {
		signal.Set(rig.Reject)
		from := n.ledger.Written()
		n.log.Write(1_000)
		rig.Eventually(t, metric, func() bool { return n.collector.Metric(t, metric) == lost })
		n.ledger.Await(t, "the other signal", func(now rig.Tally) bool {
			return now.Records.Missing+now.Spans.Missing == lost
		})
		n.ledger.Excuse(from, n.ledger.Written())
		signal.Set(rig.Accept)
		n.log.Write(1_000)
		n.ledger.AwaitAll(t)
		assert.Equal(t, lost, signal.Failed(), "a refused batch was sent again")
	}
	f(&n.backend.Records, "otelcol_exporter_send_failed_log_records", 1_000)
	f(&n.backend.Spans, "otelcol_exporter_send_failed_spans", 150)
	assert.Regexp(t, `Dropping data.*never send this again`, n.collector.Log())
	n.settleWithoutDuplicates(t)
}
