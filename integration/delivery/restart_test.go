package delivery

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

func TestKillAtAnyMoment(t *testing.T) {
	t.Parallel()
	n := newNode(t)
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
}

func TestKillsInABacklogEachGetFurther(t *testing.T) {
	n := newNode(t)
	for n.ledger.Written() < backlog {
		n.log.Write(10_000)
	}
	// A life ends after 2.5 s, or after a share of the backlog if it is faster, so that there are several.
	kills := 0
	for {
		before := n.ledger.Tally().Records
		n.collector.Launch(t)
		deadline := time.Now().Add(2500 * time.Millisecond)
		n.ledger.Await(t, "this life to get further", func(now rig.Tally) bool {
			gained := now.Records.Arrived - before.Arrived
			return now.Records.Missing == 0 || gained > backlog/5 || (gained > 0 && time.Now().After(deadline))
		})
		after := n.ledger.Tally().Records
		assert.LessOrEqual(t, after.Duplicates-before.Duplicates, 15_000, "duplicates after kill %d", kills)
		t.Logf("life %d: %d new entries and %d duplicates", kills, after.Arrived-before.Arrived, after.Duplicates-before.Duplicates)
		if after.Missing == 0 {
			break
		}
		n.collector.Kill()
		kills++
	}
	require.Greater(t, kills, 1)
	n.settle(t)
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
