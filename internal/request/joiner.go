package request

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// MaxOpen is how many requests with a notable part a Joiner holds.
	MaxOpen = 20_000
	// maxRoutine is how many other requests it holds: watches, and fast requests that await their second outcome.
	maxRoutine = MaxOpen / 2
	// maxServers is how many sources are told apart.
	maxServers = 1000
	// clockSlack covers blocks printing whole milliseconds.
	clockSlack = 10 * time.Millisecond
	// lineLag is how late a busy apiserver can stamp an HTTP line. The line of a fast request then does not overlap its audit event.
	lineLag = time.Second
)

// Observer is told what a Joiner finds.
type Observer interface {
	// Joined says that a request has gained a notable part. The part and its spans are valid during the call.
	Joined(r *Request, part *Part, spans []Span)
	// Merged says that side blocks, or an HTTP line with no audit id, stood alone and have turned out to belong to a request.
	Merged(alone, into *Request)
	// Settled is called once for every request, when it can gain no more parts. r is valid during the call.
	Settled(r *Request)
}

// Joiner joins parts that share an audit id, overlap in time and name the same path.
// An HTTP line with no audit id is joined to its audit event by its URI and its times.
//
// Slow and failed requests, blocks and watches are held, so that the rest of each can come from any file.
// When too many are held, those that are over are settled (settle.go). That loses nothing if the parts come
// roughly in the order of time. A fast request is settled at once, unless both audit events and HTTP lines
// are being seen (fast.go).
type Joiner struct {
	// Slow is the length from which a request is slow, or 0 for the apiserver's own threshold.
	Slow time.Duration
	// ShowsAll has the observer told of every part, also of a fast request's or a watch's.
	ShowsAll bool

	observer Observer
	// server is the source of the parts that are being added. Its requests share the copy of its name that servers holds.
	server  string
	servers map[string]string
	// open holds the requests that have a notable part, and routine the others. Both are in order of arrival.
	open    []*Request
	routine []*Request
	byTrace index[[16]byte]
	// byURI is filled only once an HTTP line has come without an audit id.
	byURI        index[uriHash]
	matchesByURI bool

	fast    fastRequests
	history history

	// current and spans are reused from part to part.
	current Request
	spans   []Span

	// Overflowed says that a notable part came after its request had been settled to make room.
	Overflowed bool
	// Unordered says that a slow request came after later ones had been settled.
	Unordered bool
	// ZonesDiffer says that a log's entry and its audit event lay a whole time zone apart.
	ZonesDiffer bool
}

// NewJoiner returns a Joiner that has seen nothing.
func NewJoiner(observer Observer) *Joiner {
	return &Joiner{
		observer: observer,
		servers:  map[string]string{},
		byTrace:  newIndex[[16]byte](func(r *Request) int64 { return r.firstStart }),
		byURI:    newIndex[uriHash](func(r *Request) int64 { return r.outcomeEnd }),
	}
}

// SetServer names the source of the parts that are added next.
func (j *Joiner) SetServer(name string) {
	name = clip.Prefix(name, 2*clip.Long)
	if j.servers[name] == "" && len(j.servers) < maxServers {
		copied := strings.Clone(name)
		j.servers[copied] = copied
	}
	j.server = cmp.Or(j.servers[name], "(other)")
}

// Add takes a part, and keeps nothing of its batch. A part without times says nothing to join by.
func (j *Joiner) Add(part *Part) {
	if !part.IsTimed() {
		return
	}
	j.history.see(part)
	if part.Kind == HTTPLine && part.AuditID == "" {
		j.startMatchingByURI()
	}
	if part.Block == nil {
		j.seeOutcome(part.Kind)
	}
	if !j.isNotable(part) {
		j.addRoutine(part)
		return
	}
	j.spans = part.Spans(j.spans)
	added := newRequest(part, j.spans)
	j.label(added)
	j.join(added, part, j.spans)
	clear(j.spans)
}

// isNotable holds for a part that can have a block even if Slow is higher, so that the two are joined.
func (j *Joiner) isNotable(part *Part) bool {
	return j.ShowsAll || part.IsNotable(min(cmp.Or(j.Slow, Slow), Slow))
}

// label gives a new request what its part does not show.
func (j *Joiner) label(added *Request) {
	added.slowFrom = j.Slow
	added.Server = j.server
}

// addRoutine allocates nothing for a request that can have no other part.
func (j *Joiner) addRoutine(part *Part) {
	j.current = summarize(part)
	j.label(&j.current)
	if j.fast.areHeld || part.LongRunning || j.isAwaited(&j.current, part.Kind) {
		added := new(j.current)
		added.detach()
		j.join(added, part, nil)
	} else {
		j.fast.remember(&j.current)
		j.observer.Settled(&j.current)
	}
	j.current = Request{}
}

// isAwaited reports whether a part belongs to a request that is held.
func (j *Joiner) isAwaited(added *Request, kind Kind) bool {
	near := j.byTrace.near(added.TraceID, added)
	return j.match(near, added, kind) != nil || j.matchByURI(added) != nil
}

func (j *Joiner) join(added *Request, part *Part, spans []Span) {
	near := j.byTrace.near(added.TraceID, added)
	if isRepeat(near, added, part.Kind) || j.isRepeatByURI(added) {
		return
	}
	whole := j.match(near, added, part.Kind)
	if whole == nil && part.Kind == HTTPLine {
		whole = j.matchByURI(added)
	}
	isFirstOutcome := added.hasOutcome() && (whole == nil || !whole.hasOutcome())
	switch {
	case whole != nil:
		j.absorb(whole, added)
	case j.wasSettled(added):
		return
	default:
		whole = added
	}
	if !whole.IsUnattached() {
		j.mergeSideBlocks(whole, near)
	}
	if part.Kind == AuditEvent {
		j.mergeUnlinkedLine(whole)
	}
	if j.isNotable(part) {
		j.observer.Joined(whole, part, spans)
	}
	if whole == added {
		j.byTrace.add(whole.TraceID, whole)
	}
	if isFirstOutcome && j.matchesByURI {
		j.byURI.add(whole.uri, whole)
	}
	j.hold(whole)
}

// isRepeat reports whether the same entry has been read before.
func isRepeat(near []*Request, added *Request, kind Kind) bool {
	return slices.ContainsFunc(near, func(r *Request) bool {
		return r.roots[kind] == added.roots[kind] && r.Overlaps(added.Interval, 0)
	})
}

// match returns the request that a new part belongs to, or nil.
func (j *Joiner) match(near []*Request, added *Request, kind Kind) (best *Request) {
	for _, r := range near {
		hasRoom := kind == SideBlock || (!r.Has(kind) && r.MayHavePath(added.path))
		if r.merged || !hasRoom {
			continue
		}
		slack := clockSlack
		if r.hasOutcome() && added.hasOutcome() {
			slack = lineLag
		}
		if !r.Overlaps(added.Interval, slack) {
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
			j.absorb(whole, r)
			j.observer.Merged(r, whole)
		}
	}
}

// absorb merges other into whole. If either has been settled, the request is not settled again,
// unless it was settled as a fast one and turns out to be slow or failed, which must not go uncounted.
func (j *Joiner) absorb(whole, other *Request) {
	wasCounted := (whole.settled && whole.notable) || (other.settled && other.notable)
	wasSettled := whole.settled || other.settled
	whole.merge(other)
	whole.settled = wasCounted || (wasSettled && !whole.notable)
	if wasCounted {
		j.Overflowed = true
	}
}
