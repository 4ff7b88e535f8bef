package shipped

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

// The lines of the package's overview.
const (
	before  = `I0407 00:52:13.400000       1 a.go:1] "Before"`
	header  = "I0407 00:52:13.503100       1 a.go:1] "
	opening = `Trace[1]: "Get" url:/x (07-Apr-2019 00:52:12.103) (total time: 1400ms):`
	step    = `Trace[1]: ---"About to write a response" 1399ms (00:52:13.502)`
	end     = "Trace[1]: [1.4s] [1.4s] END"
	after   = `I0407 00:52:13.600000       1 a.go:1] "After"`

	wholeBlock  = opening + "\n" + step + "\n" + end
	flushPeriod = 5 * time.Second
)

// fixture is a Joiner with its next consumer and its Observer.
type fixture struct {
	*Joiner
	t *testing.T
	// answer, if set, decides whether a batch is accepted.
	answer    func() error
	accepted  []plog.Logs
	entries   int64
	heldBytes int
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t}
	next, err := consumer.NewLogs(f.receive)
	require.NoError(t, err)
	f.Joiner = NewJoiner(Options{FlushPeriod: flushPeriod}, next, f)
	return f
}

func (f *fixture) receive(_ context.Context, logs plog.Logs) error {
	if f.answer != nil {
		err := f.answer()
		if err != nil {
			return err
		}
	}
	f.accepted = append(f.accepted, logs)
	return nil
}

func (f *fixture) Parsed(_ context.Context, stats *format.Stats) {
	for _, count := range stats.Entries {
		f.entries += count
	}
}

func (f *fixture) HeldChanged(_ context.Context, bytes int) { f.heldBytes += bytes }

func (f *fixture) Dropped(_ context.Context, entries int, cause error) {
	f.t.Errorf("dropped %d entries: %v", entries, cause)
}

func (f *fixture) send(logs plog.Logs) { require.NoError(f.t, f.Consume(f.t.Context(), logs)) }

func (f *fixture) output() logtest.Output { return logtest.Gather(f.accepted, nil) }

// batch makes a record of each line, all from one file.
func batch(path string, lines ...string) plog.Logs {
	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
	appendLines(logs, path, lines...)
	return logs
}

func appendLines(logs plog.Logs, path string, lines ...string) {
	records := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
	for _, line := range lines {
		record := records.AppendEmpty()
		record.Body().SetStr(line)
		record.Attributes().PutStr("path", path)
	}
}

func TestASplitBlockIsHeldAndARefusalIsRolledBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.send(batch("a", before, header+opening, step))
		require.Equal(t, []string{"Before"}, f.output().Texts())
		held := f.heldBytes
		require.Greater(t, held, len(opening+step))

		busy := errors.New("busy")
		f.answer = func() error { return busy }
		second := batch("a", end, after)
		require.ErrorIs(t, f.Consume(t.Context(), second), busy)
		assert.Equal(t, batch("a", end, after), second)
		assert.Equal(t, held, f.heldBytes)
		assert.EqualValues(t, 1, f.entries)

		f.answer = nil
		f.send(second)
		assert.Equal(t, []string{"Before", wholeBlock, "After"}, f.output().Texts())
		assert.Zero(t, f.heldBytes)
		assert.EqualValues(t, 3, f.entries)
	})
}

func TestRecordsKeepTheOrderInWhichTheyBegan(t *testing.T) {
	f := newFixture(t)
	logs := batch("a", header+opening)
	appendLines(logs, "b", before)
	appendLines(logs, "c", "not\na log")
	appendLines(logs, "a", step, end, after)
	appendLines(logs, "b", header+"last")
	f.send(logs)
	assert.Equal(t, []string{wholeBlock, "Before", "not\na log", "After", "last"}, f.output().Texts())
}

func TestEachSourceKeepsItsOwnYearUntilItIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)))
		f := newFixture(t)
		yearOfNextLine := func(path string) int {
			f.send(batch(path, after))
			records := f.output().Records
			return records[len(records)-1].Timestamp().AsTime().Year()
		}
		stayQuiet := func(d time.Duration) {
			time.Sleep(d)
			require.NoError(t, f.FlushIdle(t.Context()))
		}

		f.send(batch("a", header+opening, end))
		assert.Equal(t, 2026, yearOfNextLine("b"))
		stayQuiet(forgetAfter - time.Second)
		assert.Equal(t, 2019, yearOfNextLine("a"))
		stayQuiet(forgetAfter)
		assert.Equal(t, 2026, yearOfNextLine("a"))
	})
}

func TestAnEntryThatKeepsGrowingIsHeldForSixPeriods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		began := time.Now()
		f.send(batch("a", header+opening))
		for len(f.accepted) == 0 && time.Since(began) < time.Minute {
			f.send(batch("a", step))
			time.Sleep(time.Second)
			require.NoError(t, f.FlushIdle(t.Context()))
		}
		assert.Equal(t, 6*flushPeriod, time.Since(began))
	})
}

func TestABatchWaitsOnlyForItsOwnSources(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		proceed := make(chan error)
		f.answer = func() error { return <-proceed }
		done := make(chan error)
		go func() { done <- f.Consume(t.Context(), batch("a", before, header+opening)) }()
		synctest.Wait()

		// The first batch is now with the next consumer.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, f.Consume(ctx, batch("b", header+opening)))
		require.ErrorIs(t, f.Consume(ctx, batch("a", step)), context.DeadlineExceeded)

		close(proceed)
		require.NoError(t, <-done)
		f.send(batch("a", step, end))
		assert.Equal(t, []string{"Before", wholeBlock}, f.output().Texts())
	})
}

func TestAFullTableForgetsOnlySourcesThatHoldNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.send(batch("old", before))
		f.send(batch("old", header+opening, step))
		others := batch("")
		for i := range limit.Sources - 1 {
			appendLines(others, strconv.Itoa(i), after)
		}
		f.send(others)
		f.accepted = nil

		f.send(batch("new", header+opening, step))
		f.send(batch("new", end))
		f.send(batch("old", end))
		assert.Equal(t, []string{wholeBlock, wholeBlock}, f.output().Texts())
	})
}
