package apiserverincidentsconnector

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
)

// These tests are of entries that arrive late.

// outage is a dead webhook, during which the backend fails. Its times count from the fault's start.
type outage struct {
	faultEnds      time.Duration
	readingResumes time.Duration
	// skew is how far the times in the logs are behind the collector's clock.
	skew time.Duration
}

// run pauses each busy log 15 s into the fault, or a little later. A quiet log goes on, because its few batches fit in the pipeline.
// It returns the time of the last failure.
func (o outage) run(c *bothOutputs) (lastFailure time.Time) {
	var unread []plog.Logs
	for elapsed := -20 * time.Second; elapsed < 5*time.Minute; elapsed += time.Second {
		wait(time.Second)
		now := time.Now().Add(-o.skew)
		write := func(batch plog.Logs, pausesAt time.Duration) {
			if elapsed >= pausesAt && elapsed <= o.readingResumes {
				unread = append(unread, batch)
			} else {
				c.consume(batch)
			}
		}
		write(auditEvents(now, 1, 0, "reader", http.StatusOK), 22*time.Second)
		if elapsed >= 0 && elapsed <= o.faultEnds {
			write(batchOf(serverLog, webhookFailure(now, "a.example.com")), 15*time.Second)
			lastFailure = now
		}
		if elapsed%(20*time.Second) == 0 {
			c.consume(batchOf("/var/log/etcd.log", klogLine("I", now, "all is well")))
		}
		if elapsed == o.readingResumes {
			c.consume(unread...)
		}
	}
	return lastFailure
}

func (c *bothOutputs) timesTheGaugeRose() (rises int) {
	wasOpen := false
	for _, open := range c.gauges() {
		if len(open) > 0 && !wasOpen {
			rises++
		}
		wasOpen = len(open) > 0
	}
	return rises
}

func TestCatchingUpReopensNoFaultThatIsOver(t *testing.T) {
	for _, o := range []outage{
		{faultEnds: 25 * time.Second, readingResumes: 90 * time.Second},
		{faultEnds: 65 * time.Second, readingResumes: 90 * time.Second},
		{faultEnds: 25 * time.Second, readingResumes: 200 * time.Second},
		{faultEnds: 25 * time.Second, readingResumes: 90 * time.Second, skew: 2 * time.Hour},
	} {
		t.Run(fmt.Sprint(o.faultEnds, o.readingResumes, o.skew), func(t *testing.T) {
			inMidYear(t, func(t *testing.T) {
				c := start(t)
				lastFailure := o.run(c)
				assert.Len(t, c.started(), 1)
				assert.Equal(t, 1, c.timesTheGaugeRose())
				require.Equal(t, []string{"silence", "calm"}, c.endings())
				assert.Equal(t, lastFailure.UTC().Format(time.RFC3339Nano), c.ended()[1].End)
			})
		})
	}
}

func TestCatchingUpReopensAFaultThatGoesOn(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		outage{faultEnds: 2 * time.Minute, readingResumes: 90 * time.Second}.run(c)
		assert.Equal(t, 2, c.timesTheGaugeRose())
		assert.Equal(t, []string{"silence", "calm"}, c.endings())
	})
}

func TestCatchingUpProlongsNoIncident(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		lastFailure := outage{faultEnds: 25 * time.Second, readingResumes: 60 * time.Second}.run(c)
		require.Equal(t, []string{"calm"}, c.endings())
		toldAt := c.records("apiserver.incident.ended")[0].ObservedTimestamp().AsTime()
		assert.Less(t, toldAt.Sub(lastFailure), 55*time.Second)
	})
}

func TestAQuietLogsLastLineIsNotThePresent(t *testing.T) {
	for _, age := range []time.Duration{50 * time.Second, 71 * time.Second, 89 * time.Second} {
		inMidYear(t, func(t *testing.T) {
			c := start(t)
			c.consume(webhookFailures(time.Now().Add(-age), "a.example.com"), auditEvents(time.Now(), 100, time.Second, "reader", http.StatusOK))
			c.runCalmly(2 * time.Minute)
			assert.Equal(t, []string{"calm"}, c.endings(), age)
			assert.Empty(t, c.everOpen(), age)
		})
	}
}

func TestAFaultIsCurrentInALogThatIsAlwaysAMinuteLate(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		for range 30 {
			wait(time.Second)
			c.consume(batchOf(serverLog, webhookFailure(time.Now().Add(-time.Minute), "a.example.com")))
		}
		assert.Equal(t, []string{"webhook.failing"}, c.openNow())
		assert.Len(t, c.started(), 1)
	})
}

func TestAnOvertakenBatchDoesNotTurnCalmIntoSilence(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		end := time.Now().Add(-time.Hour)
		batches := split([]plog.Logs{auditEvents(end.Add(20*time.Second), 60, time.Second, "reader", http.StatusOK)})
		slices.Reverse(batches)
		c.consume(webhookFailures(end, "a.example.com"))
		c.consume(batches...)
		wait(time.Minute)
		assert.Equal(t, []string{"calm"}, c.endings())
	})
}

func TestATimeInTheFutureDoesNotTurnSilenceIntoCalm(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		c.consume(auditEvents(time.Now().Add(time.Hour), 1, 0, "reader", http.StatusOK))
		c.runWithDeadWebhook(30*time.Second, "a.example.com")
		wait(2 * time.Minute)
		assert.Equal(t, []string{"silence"}, c.endings())
	})
}
