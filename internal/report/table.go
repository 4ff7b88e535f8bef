package report

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const (
	maxOpen = 20_000
	// neighbours is how many operations with the same id are tried on each side of a tree's start.
	neighbours = 64
	// twinSlack is how far apart a request's block and its span can end.
	twinSlack = 100 * time.Millisecond
)

// table holds operations open, so that the rest of each can arrive from any file.
// When it is full, the older half is settled: counted, and no longer changed.
type table struct {
	open    []*operation                     // oldest first
	byTrace map[pcommon.TraceID][]*operation // sorted by anchor
	kept    kept
	settle  func(*operation)
	// What settled operations still lacked.
	lackSpan, lackBlock idFilter

	overflowed bool
	// zonesDiffer says that a block and its audit event lay a whole time zone apart.
	zonesDiffer bool
}

func newTable(settle func(*operation)) table {
	return table{byTrace: map[pcommon.TraceID][]*operation{}, settle: settle}
}

// add returns the operation that a tree is part of, or nil if the tree adds nothing.
func (t *table) add(spans tree) *operation {
	as := spans.role()
	part := newOperation(spans, as)
	near := t.near(part)
	if slices.ContainsFunc(near, func(o *operation) bool { return o.roots[as] == part.roots[as] && o.overlaps(part.interval, 0) }) {
		return nil // The same entry, read twice.
	}
	whole := t.match(near, part, as)
	switch {
	case whole != nil:
		whole.absorb(part)
	case t.wasSettled(part):
		return nil
	default:
		whole = part
	}
	if whole.isRequest() {
		t.absorbSideBlocks(whole, near)
	}
	t.kept.offer(whole, spans, as)
	if whole == part {
		t.open = append(t.open, whole)
		t.index(whole)
		if len(t.open) > maxOpen {
			t.settleOlderHalf()
		}
	}
	return whole
}

func byAnchor(o *operation, at int64) int { return cmp.Compare(o.anchor, at) }

func (t *table) near(part *operation) []*operation {
	same := t.byTrace[part.trace]
	i, _ := slices.BinarySearchFunc(same, part.anchor, byAnchor)
	return same[max(i-neighbours, 0):min(i+neighbours, len(same))]
}

func (t *table) index(o *operation) {
	same := t.byTrace[o.trace]
	i, _ := slices.BinarySearchFunc(same, o.anchor+1, byAnchor)
	t.byTrace[o.trace] = slices.Insert(same, i, o)
}

// match prefers a request to a lone side block, and then the nearest in time.
func (t *table) match(near []*operation, part *operation, as role) (best *operation) {
	distance := func(o *operation) time.Duration {
		return time.Duration(o.start-part.start).Abs() + time.Duration(o.end-part.end).Abs()
	}
	for _, o := range near {
		switch {
		case o.absorbed || !o.lacks(part, as):
		case !o.overlaps(part.interval, clockSlack):
			t.zonesDiffer = t.zonesDiffer || o.has(auditSpan) != part.has(auditSpan) && zonesApart(o.interval, part.interval)
		case best == nil, o.isRequest() && !best.isRequest(), o.isRequest() == best.isRequest() && distance(o) < distance(best):
			best = o
		}
	}
	return best
}

func zonesApart(a, b interval) bool {
	apart := time.Duration(a.end - b.end).Abs()
	whole := apart.Round(15 * time.Minute)
	return whole > 0 && (apart-whole).Abs() < 100*time.Millisecond
}

// absorbSideBlocks joins the blocks that followed each other inside a request that was printed last.
func (t *table) absorbSideBlocks(whole *operation, near []*operation) {
	for _, o := range near {
		if o != whole && !o.absorbed && !o.isRequest() && o.overlaps(whole.interval, -clockSlack) {
			whole.absorb(o)
			t.kept.transfer(o, whole)
		}
	}
}

func (t *table) wasSettled(part *operation) bool {
	if part.hasRequestSpan() {
		return t.lackSpan.has(part.trace)
	}
	return t.lackBlock.has(part.trace)
}

// settleOlderHalf spares the kept traces, which must stay open to be shown whole.
func (t *table) settleOlderHalf() {
	t.overflowed = true
	var older []*operation
	open := make([]*operation, 0, maxOpen+1)
	clear(t.byTrace)
	for i, o := range t.open {
		switch {
		case o.absorbed:
		case i >= maxOpen/2 || o.detail != nil:
			open = append(open, o)
			t.index(o)
		default:
			older = append(older, o)
			if !o.hasRequestSpan() {
				t.lackSpan.add(o.trace)
			} else if !o.has(requestBlock) {
				t.lackBlock.add(o.trace)
			}
		}
	}
	t.open = open
	t.settleInOrder(older)
}

func (t *table) settleAll() {
	t.settleInOrder(slices.DeleteFunc(t.open, func(o *operation) bool { return o.absorbed }))
	t.open, t.byTrace = nil, nil
}

func (t *table) settleInOrder(operations []*operation) {
	slices.SortStableFunc(operations, func(a, b *operation) int { return cmp.Compare(a.start, b.start) })
	detachTwins(operations)
	for _, o := range operations {
		t.settle(o)
	}
}

// detachTwins keeps a request of 1.21 or earlier from counting twice. No id links its block to its
// span, so a block stays its own trace, but is no request if a span has its path and times.
func detachTwins(byStart []*operation) {
	spans := map[uint64][]*operation{}
	for _, o := range byStart {
		if o.hasRequestSpan() && !o.has(requestBlock) && o.isSlow() {
			spans[o.path] = append(spans[o.path], o)
		}
	}
	claimed := map[*operation]bool{}
	for _, block := range byStart {
		if block.hasAuditID || !block.has(requestBlock) {
			continue
		}
		same := spans[block.path]
		before := sort.Search(len(same), func(i int) bool { return same[i].start > block.start+int64(clockSlack) })
		for _, span := range same[max(before-neighbours, 0):before] {
			if !claimed[span] && time.Duration(span.end-block.end).Abs() < twinSlack {
				claimed[span] = true
				block.detach()
				break
			}
		}
	}
}
