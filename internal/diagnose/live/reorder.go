package live

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/format"
)

// The receiver has dozens of batches on their way at once.
const (
	maxHeldBatches = 256
	maxHeldEntries = 40_000
	maxHeldBytes   = 16 << 20
	// lineSpacing thins out a run of HTTP lines. As entries they show only that the server ran.
	lineSpacing = 100 * time.Millisecond
)

// batch is the entries of one source that arrived together.
type batch struct {
	source  *source
	arrived time.Time
	entries []format.Parsed
	// first is the first time among the entries, or 0.
	first int64
	bytes int
}

func (b *batch) add(parsed *format.Parsed) {
	if parsed.HTTP != nil && len(b.entries) > 0 {
		previous := &b.entries[len(b.entries)-1]
		if previous.HTTP != nil && time.Duration(parsed.Time-previous.Time) < lineSpacing {
			return
		}
	}
	b.entries = append(b.entries, parsed.Clone())
	b.first = cmp.Or(b.first, parsed.Time)
	b.bytes += len(parsed.Text)
	for i := range parsed.Pairs {
		b.bytes += len(parsed.Pairs[i].Value)
	}
}

// reorder holds batches for a moment, and releases those of each source in the order of their times.
// Otherwise a start could overtake the shutdown before it, and look like a kill.
type reorder struct {
	release func(*diagnose.Entry)
	// held is in order of arrival.
	held    []*batch
	entries int
	bytes   int
}

func (r *reorder) hold(b *batch) {
	if len(b.entries) == 0 {
		return
	}
	if b.first == 0 && !b.source.latest.IsZero() {
		b.first = b.source.latest.UnixNano() // A crash prints no time, and belongs after what came before it.
	}
	r.held = append(r.held, b)
	r.entries += len(b.entries)
	r.bytes += b.bytes
	for len(r.held) > maxHeldBatches || r.entries > maxHeldEntries || r.bytes > maxHeldBytes {
		r.releaseNext()
	}
}

func (r *reorder) releaseArrivedBy(deadline time.Time) {
	for len(r.held) > 0 && !r.held[0].arrived.After(deadline) {
		r.releaseNext()
	}
}

// releaseNext releases the earliest batch of the source that has waited longest.
func (r *reorder) releaseNext() {
	next := 0
	for i, b := range r.held {
		if b.source == r.held[0].source && b.first < r.held[next].first {
			next = i
		}
	}
	b := r.held[next]
	r.held = slices.Delete(r.held, next, next+1)
	r.entries -= len(b.entries)
	r.bytes -= b.bytes

	entry := b.source.blankEntry()
	for i := range b.entries {
		entry.Parsed = &b.entries[i]
		entry.At = entry.Time
		r.release(&entry)
	}
}
