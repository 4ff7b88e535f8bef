package apiserverlogprocessor

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"
)

var errBusy = errors.New("busy")

// assertDropped checks that a number of entries were counted and logged as lost, and that none is still held.
func (f *fixture) assertDropped(entries int64) {
	assert.Equal(f, map[string]int64{"": entries}, f.metric("dropped_entries"))
	assert.Equal(f, map[string]int64{"": 0}, f.metric("held"))
	logged := f.logged.FilterLevelExact(zap.ErrorLevel).All()
	require.Len(f, logged, 1)
	assert.Equal(f, entries, logged[0].ContextMap()["entries"])
}

func TestShutdownRetriesUntilThePipelineTakesTheEntries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, Config{})
		f.send(batch(nil, opening))
		recovers := time.Now().Add(9500 * time.Millisecond)
		f.refuse = func(logs plog.Logs) error {
			if time.Now().Before(recovers) {
				// A consumer may change a batch before it refuses it.
				logs.ResourceLogs().RemoveIf(func(plog.ResourceLogs) bool { return true })
				return errBusy
			}
			return f.sink.ConsumeLogs(t.Context(), logs)
		}

		assert.Len(t, f.finish().Records, 1)
		assert.Equal(t, map[string]int64{"block": 1}, f.metric("entries"))
		assert.Zero(t, f.logged.Len())
	})
}

func TestShutdownEndsInTimeAndCountsTheLoss(t *testing.T) {
	for name, c := range map[string]struct {
		blocks      bool
		flushPeriod time.Duration
		deadline    time.Duration
		want        time.Duration
	}{
		"refused":                     {deadline: time.Hour, want: 10 * time.Second},
		"refused, with a deadline":    {deadline: 2 * time.Second, want: 2 * time.Second},
		"refused, past the deadline":  {deadline: -1, want: time.Second},
		"blocked":                     {blocks: true, deadline: time.Hour, want: 10 * time.Second},
		"blocked, with a deadline":    {blocks: true, deadline: 2 * time.Second, want: 2 * time.Second},
		"blocked in an earlier flush": {blocks: true, flushPeriod: time.Second, deadline: 2 * time.Second, want: 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := start(t, Config{ForceFlushPeriod: c.flushPeriod})
				f.refuse = func(plog.Logs) error {
					if c.blocks {
						<-t.Context().Done()
					}
					return errBusy
				}
				f.send(batch(has{"path": "a"}, opening))
				f.send(batch(has{"path": "b"}, opening))
				advance(time.Minute)

				ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
				defer cancel()
				began := time.Now()
				require.ErrorIs(t, f.Shutdown(ctx), context.DeadlineExceeded)
				assert.Equal(t, c.want, time.Since(began))
				f.assertDropped(2)
			})
		})
	}
}

func TestShutdownWithAnEndedContextStillHandsOnEntries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, Config{})
		f.send(batch(nil, opening))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()

		require.NoError(t, f.Shutdown(ctx))
		assert.Equal(t, 1, f.sink.LogRecordCount())
	})
}

func TestShutdownDoesNotRepeatAFlushThatIsUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, Config{ForceFlushPeriod: time.Second})
		f.refuse = func(logs plog.Logs) error {
			time.Sleep(5 * time.Second)
			return f.sink.ConsumeLogs(t.Context(), logs)
		}
		f.send(batch(nil, opening))
		advance(2 * time.Second)
		require.Zero(t, f.sink.LogRecordCount())

		require.NoError(t, f.Shutdown(t.Context()))
		advance(time.Minute)
		assert.Equal(t, 1, f.sink.LogRecordCount())
	})
}

func TestAPanicInATimedFlushDropsItsEntriesAndFreesTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, Config{ForceFlushPeriod: time.Second})
		f.refuse = func(plog.Logs) error { panic("broken") }
		f.send(batch(nil, opening))
		advance(time.Minute)
		f.assertDropped(1)
		assert.Contains(t, f.logged.All()[0].ContextMap()["error"], "the pipeline panicked: broken")

		f.refuse = nil
		f.send(batch(nil, opening, end))
		assert.Equal(t, 1, f.sink.LogRecordCount())
	})
}
