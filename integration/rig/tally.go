package rig

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience is long because the machine may be busy. A test that passes never waits it out.
const patience = 2 * time.Minute

// Count is the state of one signal.
type Count struct{ Arrived, Missing, Duplicates int }

func (c *Count) add(a arrival, excused bool) {
	switch {
	case a.copies > 0:
		c.Arrived++
		c.Duplicates += int(a.copies - 1)
	case !excused:
		c.Missing++
	}
}

// Tally is the state of both signals.
type Tally struct{ Records, Spans Count }

// Tally counts what has arrived of what has been written.
func (l *Ledger) Tally() (tally Tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for n, account := range l.accounts {
		tally.Records.add(account.arrival, account.excused)
		if entry(n).form() == Block {
			for _, span := range l.spansOf(entry(n)) {
				tally.Spans.add(span, account.excused)
			}
		}
	}
	return tally
}

// SpanDigests returns a digest of every field of each span, in the order of the entries.
func (l *Ledger) SpanDigests() (digests []uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for e := entry(0); l.wrote(e); e += entry(len(cycle)) {
		for _, span := range l.spansOf(e) {
			digests = append(digests, span.digest)
		}
	}
	return digests
}

// Problems lists the first things that arrived changed or invented, and the pieces that no test has taken.
func (l *Ledger) Problems() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	problems := slices.Clone(l.problems)
	for _, piece := range l.pieces[:min(len(l.pieces), maxProblems)] {
		problems = append(problems, "an entry arrived in pieces: "+piece)
	}
	return problems
}

// spoilt reports whether something has arrived that no wait can put right.
func (l *Ledger) spoilt() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.problems) > 0 {
		return true
	}
	// Pieces are expected only of an entry that has been excused.
	return len(l.pieces) > 0 && !slices.ContainsFunc(l.accounts, func(a account) bool { return a.excused })
}

// Await waits until the tally meets a condition. It does not lose patience while a backlog is shrinking.
func (l *Ledger) Await(t testing.TB, what string, met func(Tally) bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	leastMissing := math.MaxInt
	for {
		started := time.Now()
		now := l.Tally()
		if met(now) {
			return
		}
		if now.Records.Missing < leastMissing {
			leastMissing = now.Records.Missing
			deadline = time.Now().Add(patience)
		}
		if time.Now().After(deadline) || l.spoilt() {
			t.Fatalf("waited in vain for %s: %+v %.300q", what, now, l.Problems())
		}
		// Counting a large ledger keeps the backend waiting, so it is done less often.
		time.Sleep(max(50*time.Millisecond, min(10*time.Since(started), 500*time.Millisecond)))
	}
}

// AwaitAll waits until every record and span written so far has arrived.
func (l *Ledger) AwaitAll(t testing.TB) {
	t.Helper()
	l.Await(t, "every record and span", func(now Tally) bool { return now.Records.Missing+now.Spans.Missing == 0 })
}

// Settle waits for everything, then stops the collectors once their queues are empty, so that
// late duplicates count too. It requires that nothing was changed or invented, and logs the tally.
func (l *Ledger) Settle(t testing.TB, collectors ...*Collector) Tally {
	t.Helper()
	l.AwaitAll(t)
	for _, c := range collectors {
		c.AwaitEmptyQueue(t)
		c.Stop(t)
	}
	tally := l.Tally()
	t.Logf("%+v", tally)
	require.Positive(t, tally.Spans.Arrived)
	assert.Empty(t, l.Problems())
	return tally
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, met func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for !met() {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
