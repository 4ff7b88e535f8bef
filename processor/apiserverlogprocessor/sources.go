package apiserverlogprocessor

import (
	"context"
	"sync"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// forgetAfter is how long a quiet source's year and zone are remembered.
const forgetAfter = 10 * time.Minute

// sourceState is what a source's earlier batches left behind.
type sourceState struct {
	framer *read.Reader
	// carriers hold the resource, scope and attributes of the records in which held entries began.
	carriers map[int]carrier
	bytes    int
	used     time.Time
}

type source struct {
	sourceState
	busy bool
}

// draft is one round's copy of a source's state. It replaces that state if the round is accepted.
type draft struct {
	sourceState
	key uint64
	// stored is nil for a source that the table has no room for.
	stored *source
	// reserved is what the draft has added to the table's bytes.
	reserved int
	origin   *envelope.Origin
}

// sourceTable lends each source to one round at a time. Its lock is never held while a round runs.
type sourceTable struct {
	mu       sync.Mutex
	sources  map[uint64]*source
	released chan struct{} // closed when a round ends; nil while nobody waits
	bytes    int
	nextMark int
}

func newSourceTable() *sourceTable {
	return &sourceTable{sources: map[uint64]*source{}}
}

// acquire waits until it can take all the drafts' sources at once, which rules out deadlock.
func (t *sourceTable) acquire(ctx context.Context, drafts []*draft) error {
	for {
		released := t.tryAcquire(drafts)
		if released == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-released:
		}
	}
}

func (t *sourceTable) tryAcquire(drafts []*draft) (wait <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, d := range drafts {
		if s := t.sources[d.key]; s != nil && s.busy {
			if t.released == nil {
				t.released = make(chan struct{})
			}
			return t.released
		}
	}
	for _, d := range drafts {
		if s := t.sources[d.key]; s != nil {
			d.take(s)
		}
	}
	if len(t.sources)+len(drafts) > limit.Sources {
		t.forget(time.Now())
	}
	for _, d := range drafts {
		if d.stored == nil && len(t.sources) < limit.Sources {
			t.sources[d.key] = &source{sourceState: sourceState{framer: d.framer}}
			d.take(t.sources[d.key])
		}
	}
	return nil
}

// acquireHolding takes the sources that hold something and are not in a round.
func (t *sourceTable) acquireHolding(now time.Time) []*draft {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forget(now.Add(-forgetAfter))
	var drafts []*draft
	for key, s := range t.sources {
		if !s.busy && s.framer.Waiting() {
			d := &draft{key: key}
			d.take(s)
			drafts = append(drafts, d)
		}
	}
	return drafts
}

func (t *sourceTable) forget(unusedSince time.Time) {
	for key, s := range t.sources {
		if !s.busy && !s.framer.Waiting() && !s.used.After(unusedSince) {
			delete(t.sources, key)
		}
	}
}

func (d *draft) take(s *source) {
	s.busy, d.stored, d.sourceState = true, s, s.sourceState
	d.framer = s.framer.Clone()
}

// reserveMarks returns the first of n labels that no held entry has.
func (t *sourceTable) reserveMarks(n int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.nextMark += n
	return t.nextMark - n
}

// reserve makes room for a draft to hold a number of bytes, if there is any.
func (t *sourceTable) reserve(d *draft, bytes int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	growth := max(bytes-d.stored.bytes, 0)
	if t.bytes+growth > limit.HeldBytes {
		return false
	}
	t.bytes, d.reserved = t.bytes+growth, growth
	return true
}

// release ends a round, and returns by how much the bytes held have grown.
func (t *sourceTable) release(drafts []*draft, accepted bool) (grown int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, d := range drafts {
		if d.stored == nil {
			continue
		}
		t.bytes -= d.reserved
		if d.stored.busy = false; accepted {
			grown += d.bytes - d.stored.bytes
			d.stored.sourceState = d.sourceState
		}
	}
	t.bytes += grown
	if t.released != nil {
		close(t.released)
		t.released = nil
	}
	return grown
}
