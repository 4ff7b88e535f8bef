package delivery

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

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
		t.Logf("at the end of the outage, memory has peaked at %d MiB", peakMemory(t, n.collector)>>20)
		mend()
		back := time.Now()
		time.Sleep(500 * time.Millisecond)
		stop()
		n.ledger.AwaitAll(t)
		t.Logf("caught up in %.0f s", time.Since(back).Seconds())
	}
	behaving := func(t *testing.T, behaviour rig.Behaviour) *node {
		n := startNode(t)
		fail := func() {
			n.backend.Set(behaviour)
			rig.Eventually(t, "a batch to fail", func() bool { return n.backend.Failed() > 0 })
		}
		during(t, n, fail, func() { n.backend.Set(rig.Accept) })
		return n
	}
	together(t, map[string]func(*testing.T){
		"refusing": func(t *testing.T) { behaving(t, rig.Refuse).settleWithoutDuplicates(t) },
		"hanging":  func(t *testing.T) { behaving(t, rig.StoreAndHang).settle(t) },
		"gone": func(t *testing.T) {
			n := startNode(t)
			during(t, n, n.backend.Stop, func() { n.backend.Start(t) })
			n.settle(t)
		},
	})
}

func TestRefusedCredentialsOrQuotaPauseReading(t *testing.T) {
	t.Parallel()
	f := func(behaviour rig.Behaviour, cause string, signalOf func(*rig.Backend) *rig.Signal) func(*testing.T) {
		return func(t *testing.T) {
			n := startNode(t)
			signalOf(n.backend).Set(behaviour)
			n.log.Write(20_000)
			n.collector.AwaitLog(t, cause)
			rig.Eventually(t, "the health check to fail", func() bool { return !n.collector.Healthy() })

			_, health := n.collector.Health()
			assert.Contains(t, health, cause)
			assert.Less(t, n.ledger.Tally().Records.Arrived, 10_000, "entries read during the refusal")
			assert.Positive(t, n.collector.Metric(t, "otelcol_extension_retry_refused_failed_exports"))
			n.backend.Set(rig.Accept)
			rig.Eventually(t, "the health check to pass", n.collector.Healthy)
			n.settleWithoutDuplicates(t)
			assert.NotContains(t, n.collector.Log(), "\terror\t")
		}
	}
	records := func(b *rig.Backend) *rig.Signal { return &b.Records }
	spans := func(b *rig.Backend) *rig.Signal { return &b.Spans }
	together(t, map[string]func(*testing.T){
		"Unauthenticated":   f(rig.Unauthenticated, "the token has expired", records),
		"PermissionDenied":  f(rig.PermissionDenied, "the tenant is suspended", spans),
		"ResourceExhausted": f(rig.ResourceExhausted, "the quota is used up", records),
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
	f(&n.backend.Records, dropped, 1_000)
	n.awaitProblem(t, "dropping", "never send this again")
	f(&n.backend.Spans, "otelcol_connector_apiserver_spans_dropped_spans", 150)
	assert.Regexp(t, `for good.*never send this again`, n.collector.Log())
	n.settleWithoutDuplicates(t)
}

func TestABatchOverTheBackendsLimitIsSplit(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.backend.Stop()
	n.backend.Start(t, grpc.MaxRecvMsgSize(50_000))
	n.log.Write(2_000)
	n.log.Append("I0407 00:52:24.000000       1 rig.go:1] " + strings.Repeat("too large ", 6_000) + "\n")
	n.log.Write(2_000)
	n.collector.Start(t)
	rig.Eventually(t, "the large entry to be dropped", func() bool { return n.collector.Metric(t, dropped) > 0 })
	n.ledger.AwaitAll(t)
	assert.Equal(t, 1, n.collector.Metric(t, dropped))
	assert.Zero(t, n.settle(t).Records.Duplicates)
}
