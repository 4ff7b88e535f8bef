package delivery

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// It runs alone, and judges the median, so that a busy machine does not fail it.
func TestSpansArriveWithinASecondOfEnd(t *testing.T) {
	n := startNode(t)
	pause := randomPauses(t)
	var delays []time.Duration
	for range latencySamples {
		_, rest := n.log.Begin(rig.Block)
		pause(200 * time.Millisecond)
		n.log.Append(rest)
		written := time.Now()
		rig.Eventually(t, "the block's spans", func() bool { return n.ledger.Tally().Spans.Missing == 0 })
		delays = append(delays, time.Since(written).Round(time.Millisecond))
	}
	slices.Sort(delays)
	t.Logf("from END to spans: median %v, most %v", delays[len(delays)/2], delays[len(delays)-1])
	assert.Less(t, delays[len(delays)/2], time.Second)
	n.settleWithoutDuplicates(t)
}

// The node's globs for the audit log and etcd match nothing.
func TestIdleCollectorIsQuiet(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	before := n.collector.Log()
	time.Sleep(2 * time.Second) // ten polls
	assert.Empty(t, strings.TrimPrefix(n.collector.Log(), before))
	assert.NotRegexp(t, "\t(warn|error)\t", before)
}

func TestSteadyLoad(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	stop := n.log.Stream(fullLoad)
	time.Sleep(outage / 3)
	stop()
	t.Logf("memory has peaked at %d MiB", peakMemory(t, n.collector)>>20)
	n.settleWithoutDuplicates(t)
}
