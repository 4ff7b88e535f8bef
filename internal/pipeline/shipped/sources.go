package shipped

import (
	"context"
	"sync"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/input/shipper"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// forgetAfter is how long the year and zone of a quiet source are remembered.
const forgetAfter = 10 * time.Minute

// sourceState is what a source keeps from one batch to the next.
type sourceState struct {
	// reader has the source's unfinished entries and its clock.
	reader *read.Reader
	// heldRecords are the records in which the unfinished entries began, by mark.
	heldRecords map[int]heldRecord
	// heldBytes is the size of the unfinished entries and of heldRecords.
	heldBytes int
	// lastLine is when the source last had a line.
	lastLine time.Time
}

// storedSource is a source's committed state. Its reader is nil until the first commit.
type storedSource struct {
	sourceState
	// inUse says that a transaction has the source. No other may then look at its state.
	inUse bool
}

func (s *storedSource) isHolding() bool {
	return s.reader != nil && s.reader.Waiting()
}

// workingSource is the state that one transaction builds for a source. A commit stores it.
type workingSource struct {
	sourceState
	id shipper.SourceID
	// stored is nil for a source that the table has no room for.
	stored *storedSource
	// reservedBytes is what the transaction has added to the table's heldBytes for this source.
	reservedBytes int
	// origin is what the shipper says of the source. It is read from the record of the first output.
	origin    envelope.Origin
	hasOrigin bool
}

// sourceTable lends each source to one transaction at a time.
// Its lock is never held while lines are parsed or the next consumer is called.
type sourceTable struct {
	mu      sync.Mutex
	sources map[shipper.SourceID]*storedSource
	// forgettable are the sources that are free and hold nothing. They are listed apart so
	// that a table full of held entries is not searched again for each new source.
	forgettable map[shipper.SourceID]*storedSource
	// released is closed when a transaction ends. It is nil while nobody waits.
	released chan struct{}
	// heldBytes is what all sources hold, plus what running transactions have reserved.
	heldBytes int
	nextMark  int
}

func newSourceTable() *sourceTable {
	return &sourceTable{
		sources:     map[shipper.SourceID]*storedSource{},
		forgettable: map[shipper.SourceID]*storedSource{},
	}
}

// acquire waits until it can take all the sources at once, which rules out deadlock.
func (t *sourceTable) acquire(ctx context.Context, wanted []workingSource) error {
	for {
		acquired, released := t.tryAcquire(wanted)
		if acquired {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-released:
		}
	}
}

// tryAcquire takes all the sources or none. If none, it returns a channel that says when to try again.
func (t *sourceTable) tryAcquire(wanted []workingSource) (acquired bool, released <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.anyInUse(wanted) {
		if t.released == nil {
			t.released = make(chan struct{})
		}
		return false, t.released
	}

	// The known sources are taken first, so that making room cannot forget them.
	for i := range wanted {
		stored, known := t.sources[wanted[i].id]
		if known {
			stored.inUse = true
			wanted[i].stored = stored
			delete(t.forgettable, wanted[i].id)
		}
	}
	if len(t.sources)+len(wanted) > limit.Sources {
		t.forgetQuietSince(time.Now())
	}
	for i := range wanted {
		if wanted[i].stored == nil && len(t.sources) < limit.Sources {
			stored := &storedSource{inUse: true}
			t.sources[wanted[i].id] = stored
			wanted[i].stored = stored
		}
	}
	return true, nil
}

func (t *sourceTable) anyInUse(wanted []workingSource) bool {
	for i := range wanted {
		stored, known := t.sources[wanted[i].id]
		if known && stored.inUse {
			return true
		}
	}
	return false
}

// acquireHolding takes the free sources that hold something, and appends them to acquired.
// It is called regularly, so it also forgets the sources that have long been quiet.
func (t *sourceTable) acquireHolding(acquired []workingSource, now time.Time) []workingSource {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetQuietSince(now.Add(-forgetAfter))
	for id, stored := range t.sources {
		if !stored.inUse && stored.isHolding() {
			stored.inUse = true
			acquired = append(acquired, workingSource{id: id, stored: stored})
		}
	}
	return acquired
}

// forgetQuietSince removes the forgettable sources that have had no line after a time.
func (t *sourceTable) forgetQuietSince(since time.Time) {
	for id, stored := range t.forgettable {
		if !stored.lastLine.After(since) {
			delete(t.sources, id)
			delete(t.forgettable, id)
		}
	}
}

// reserveMarks returns the first of count consecutive marks, all greater than that of any held entry.
func (t *sourceTable) reserveMarks(count int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	first := t.nextMark
	t.nextMark += count
	return first
}

// reserveBytes makes room for a source to hold a number of bytes in all, if there is room.
// What the source would give up stays counted, because the transaction may yet be rolled back.
func (t *sourceTable) reserveBytes(source *workingSource, bytes int) (reserved bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	growth := max(bytes-source.stored.heldBytes, 0)
	if t.heldBytes+growth > limit.HeldBytes {
		return false
	}
	t.heldBytes += growth
	source.reservedBytes = growth
	return true
}

// commit stores the sources' new state and frees them. It returns by how many bytes what is held has grown.
func (t *sourceTable) commit(sources []workingSource) (growth int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range sources {
		source := &sources[i]
		if source.stored != nil {
			growth += source.heldBytes - source.stored.heldBytes
			source.stored.sourceState = source.sourceState
		}
	}
	t.heldBytes += growth
	t.release(sources)
	return growth
}

// rollback frees the sources, and leaves their stored state as it was.
func (t *sourceTable) rollback(sources []workingSource) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release(sources)
}

// release frees the sources and their reserved bytes, and wakes the transactions that wait. The lock must be held.
func (t *sourceTable) release(sources []workingSource) {
	for i := range sources {
		source := &sources[i]
		if source.stored == nil {
			continue
		}
		source.stored.inUse = false
		t.heldBytes -= source.reservedBytes
		if !source.stored.isHolding() {
			t.forgettable[source.id] = source.stored
		}
	}
	if t.released != nil {
		close(t.released)
		t.released = nil
	}
}
