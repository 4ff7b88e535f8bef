package request

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// MaxOpen is how many requests a Joiner holds.
	MaxOpen = 20_000
	// neighbours is how many requests with the same id are tried on each side of a part's start.
	neighbours = 64
	// clockSlack covers blocks printing whole milliseconds.
	clockSlack = 10 * time.Millisecond
)

// Observer is told what a Joiner finds.
type Observer interface {
	// Joined says that a request has gained a notable part. The part and its spans are valid during the call.
	Joined(r *Request, part *Part, spans []Span)
	// Merged says that side blocks which stood alone have turned out to belong to a request.
	Merged(blocks, into *Request)
	// Settled is called once for every request, when it can gain no more parts. r is valid during the call.
	Settled(r *Request)
}

// Joiner joins parts that share an audit id, overlap in time and name the same path.
//
// A request that was fast and did not fail has no block to wait for, so it is settled at once. The others
// are held open, so that the rest of each can come from any file. When too many are open, the older half is settled.
type Joiner struct {
	observer Observer
	// open is in order of arrival, and each list of byTrace in order of firstStart.
	open    []*Request
	byTrace map[[16]byte][]*Request
	// These remember what settled requests still lacked, so that a late part does not count as another request.
	lackOutcome idFilter
	lackBlock   idFilter

	// routine and spans are reused from part to part.
	routine Request
	spans   []Span

	// Overflowed says that some requests were settled before the end.
	Overflowed bool
	// ZonesDiffer says that a block and its audit event lay a whole time zone apart.
	ZonesDiffer bool
}

// NewJoiner returns a Joiner that has seen nothing.
func NewJoiner(observer Observer) *Joiner {
	return &Joiner{observer: observer, byTrace: map[[16]byte][]*Request{}}
}

// Add takes a part, and keeps nothing of its batch. A part without times says nothing to join by.
func (j *Joiner) Add(part *Part) {
	if !part.IsTimed() {
		return
	}
	if !part.IsNotable(Slow) {
		j.routine = summarize(part)
		j.observer.Settled(&j.routine)
		j.routine = Request{}
		return
	}
	j.spans = part.Spans(j.spans)
	j.join(part, j.spans)
	clear(j.spans)
}

func (j *Joiner) join(part *Part, spans []Span) {
	added := newRequest(part, spans)
	near := j.near(added)
	if isRepeat(near, added, part.Kind) {
		return
	}
	whole := j.match(near, added, part.Kind)
	switch {
	case whole != nil:
		whole.merge(added)
	case j.wasSettled(added):
		return
	default:
		whole = added
	}
	if !whole.IsUnattached() {
		j.mergeSideBlocks(whole, near)
	}
	j.observer.Joined(whole, part, spans)
	if whole == added {
		j.hold(added)
	}
}

// isRepeat reports whether the same entry has been read before.
func isRepeat(near []*Request, added *Request, kind Kind) bool {
	return slices.ContainsFunc(near, func(r *Request) bool {
		return r.roots[kind] == added.roots[kind] && r.Overlaps(added.Interval, 0)
	})
}

func compareFirstStart(r *Request, at int64) int { return cmp.Compare(r.firstStart, at) }

// near returns the open requests with the same id that are closest in time. Clients can reuse an audit id.
func (j *Joiner) near(added *Request) []*Request {
	same := j.byTrace[added.TraceID]
	i, _ := slices.BinarySearchFunc(same, added.firstStart, compareFirstStart)
	return same[max(i-neighbours, 0):min(i+neighbours, len(same))]
}

// match returns the request that a new part belongs to, or nil.
func (j *Joiner) match(near []*Request, added *Request, kind Kind) (best *Request) {
	for _, r := range near {
		hasRoom := kind == SideBlock || (!r.Has(kind) && r.MayHavePath(added.path))
		if r.merged || !hasRoom {
			continue
		}
		if !r.Overlaps(added.Interval, clockSlack) {
			j.checkZones(r, added)
			continue
		}
		if best == nil || fitsBetter(r, best, added) {
			best = r
		}
	}
	return best
}

// fitsBetter prefers a request to a lone side block, and then the nearest in time.
func fitsBetter(r, best, added *Request) bool {
	if r.IsUnattached() != best.IsUnattached() {
		return best.IsUnattached()
	}
	return distance(r.Interval, added.Interval) < distance(best.Interval, added.Interval)
}

func distance(a, b clock.Interval) time.Duration {
	return time.Duration(a.Start-b.Start).Abs() + time.Duration(a.End-b.End).Abs()
}

// checkZones notes two parts that would have matched but for a whole number of quarter hours.
func (j *Joiner) checkZones(a, b *Request) {
	apart := time.Duration(a.End - b.End).Abs()
	offset := apart.Round(15 * time.Minute)
	if a.Has(AuditEvent) != b.Has(AuditEvent) && offset > 0 && (apart-offset).Abs() < 100*time.Millisecond {
		j.ZonesDiffer = true
	}
}

// mergeSideBlocks joins the blocks that followed each other inside a request that was printed last.
func (j *Joiner) mergeSideBlocks(whole *Request, near []*Request) {
	for _, r := range near {
		if r != whole && !r.merged && r.IsUnattached() && r.Overlaps(whole.Interval, -clockSlack) {
			whole.merge(r)
			j.observer.Merged(r, whole)
		}
	}
}

func (j *Joiner) hold(r *Request) {
	j.open = append(j.open, r)
	j.index(r)
	if len(j.open) > MaxOpen {
		j.settleOlderHalf()
	}
}

func (j *Joiner) index(r *Request) {
	same := j.byTrace[r.TraceID]
	i, _ := slices.BinarySearchFunc(same, r.firstStart+1, compareFirstStart)
	j.byTrace[r.TraceID] = slices.Insert(same, i, r)
}

func (j *Joiner) wasSettled(added *Request) bool {
	if added.hasOutcome() {
		return j.lackOutcome.has(added.TraceID)
	}
	return j.lackBlock.has(added.TraceID)
}

func (j *Joiner) settleOlderHalf() {
	j.Overflowed = true
	var older []*Request
	open := make([]*Request, 0, MaxOpen+1)
	clear(j.byTrace)
	for i, r := range j.open {
		switch {
		case r.merged:
		case i >= MaxOpen/2 || r.Pinned:
			open = append(open, r)
			j.index(r)
		default:
			older = append(older, r)
			j.rememberWhatIsLacking(r)
		}
	}
	j.open = open
	j.settle(older)
}

func (j *Joiner) rememberWhatIsLacking(r *Request) {
	if !r.hasOutcome() {
		j.lackOutcome.add(r.TraceID)
	} else if !r.Has(HandlerBlock) {
		j.lackBlock.add(r.TraceID)
	}
}

// Finish settles the requests that are still open. The Joiner must not be used afterwards.
func (j *Joiner) Finish() {
	j.settle(slices.DeleteFunc(j.open, func(r *Request) bool { return r.merged }))
	j.open = nil
	j.byTrace = nil
}

// settle hands on requests in the order of their starts.
func (j *Joiner) settle(requests []*Request) {
	slices.SortStableFunc(requests, func(a, b *Request) int { return cmp.Compare(a.Start, b.Start) })
	demoteUnlinkedBlocks(requests)
	for _, r := range requests {
		j.observer.Settled(r)
	}
}
