package etcdcall

import (
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// The defaults of Settings.
const (
	DefaultWait = 10 * time.Second
	// DefaultMaxWait is DefaultWait after the minute within which the apiserver ends a request by default.
	DefaultMaxWait = time.Minute + DefaultWait
	DefaultMaxHeld = 20_000
)

// forgottenGap is how far from those before it a dropped part can lie and still extend their stretch of time.
// One entry with a wrong date must not make all time count as forgotten.
const forgottenGap = 10 * time.Minute

// Settings bound what a Join holds.
type Settings struct {
	// Wait is how long after etcd's line the lines of other logs can still come.
	// A call that fills its request is placed then, because that request did nothing else.
	Wait time.Duration
	// MaxWait is how long any other call waits for its request, or a second one, to end and be logged.
	MaxWait time.Duration
	// MaxHeld is the most calls that are held, and likewise the most parts.
	MaxHeld int
}

// Source says where and when an entry was read.
type Source struct {
	// Cluster keeps the entries of different clusters apart. It can be empty.
	Cluster string
	Arrived time.Time
}

// Join holds etcd's calls until their requests are known. It takes calls and parts in any order, and more than once.
// One goroutine may use it at a time.
type Join struct {
	settings Settings
	// calls and parts are in the order of arrival. A call stays after it is placed, as evidence about those beside it.
	calls  []*heldCall
	parts  []*evidence
	bySpan map[spanKey]*evidence
	pairer Pairer
	// The ids of recent lines show a batch that is sent again. The older half is dropped when the newer is full.
	newerLines map[[8]byte]bool
	olderLines map[[8]byte]bool

	// readUntil is the end of the part that came last.
	readUntil int64
	// forgotten is the time of the parts that have been dropped. A call in it can be one of theirs.
	forgotten clock.Interval
}

type heldCall struct {
	Call
	cluster string
	arrived time.Time
	placed  bool
}

// spanKey identifies the root span of a part. Requests that repeat an audit id can share a span id.
type spanKey struct {
	id  [8]byte
	end int64
}

// NewJoin returns a Join that holds nothing.
func NewJoin(settings Settings) *Join {
	return &Join{settings: settings, newerLines: map[[8]byte]bool{}, bySpan: map[spanKey]*evidence{}}
}

// AddCall takes what one line shows, and reports whether that is a call which the Join did not have yet.
func (j *Join) AddCall(line Call, from Source) (isNew bool) {
	if j.newerLines[line.SpanID] || j.olderLines[line.SpanID] {
		return false
	}
	if len(j.newerLines) >= 2*j.settings.MaxHeld {
		j.olderLines = j.newerLines
		j.newerLines = map[[8]byte]bool{}
	}
	j.newerLines[line.SpanID] = true

	held := &heldCall{Call: line, cluster: from.Cluster, arrived: from.Arrived}
	isNew = j.pairer.Add(&held.Call)
	if isNew {
		j.calls = append(j.calls, held)
	}
	return isNew
}

// AddPart takes a part that CanHoldCall. spanID is the id that its root span has, or would have.
// No call goes under the part's spans until MarkSent is called.
func (j *Join) AddPart(part *request.Part, spanID [8]byte, from Source) {
	e, callsEtcd := readEvidence(part)
	if callsEtcd {
		j.addEvidence(e, spanID, from)
	}
}

// AddCounted takes a request of which only the times, the verb and the resource are known.
// It gets no call, but it can be the second request that fits one.
func (j *Join) AddCounted(part *request.Part, from Source) {
	if part.LongRunning || part.Resource == "" {
		return
	}
	e := countedEvidence(part)
	j.addEvidence(e, e.spanID, from)
}

func (j *Join) addEvidence(e *evidence, spanID [8]byte, from Source) {
	key := spanKey{spanID, e.End}
	if j.bySpan[key] != nil {
		return
	}
	e.spanID = spanID
	e.cluster = from.Cluster
	e.arrived = from.Arrived
	j.bySpan[key] = e
	j.parts = append(j.parts, e)
	j.readUntil = e.End
}

// MarkSent says that the spans of a part have been sent, of which the root has this id and end.
func (j *Join) MarkSent(spanID [8]byte, end int64) {
	e := j.bySpan[spanKey{spanID, end}]
	if e != nil {
		e.sent = true
	}
}

// Due places the calls that have waited long enough, and drops what is too old to matter.
func (j *Join) Due(now time.Time) []Placed {
	waited := func(c *heldCall) time.Duration { return now.Sub(c.arrived) }
	placed := j.place(func(c *heldCall) bool { return waited(c) >= j.settings.Wait }, func(c *heldCall, owner *candidate) decision {
		if j.hasWaitedFor(c, owner, waited(c)) {
			return placeNow
		}
		return keepWaiting
	})
	// A call can wait for MaxWait, and its request can have been logged as long before it.
	oldest := now.Add(-2 * j.settings.MaxWait)
	j.dropParts(countWhile(j.parts, func(e *evidence) bool { return e.arrived.Before(oldest) }))
	j.dropCalls(countWhile(j.calls, func(c *heldCall) bool { return c.arrived.Before(oldest) }))
	return placed
}

// MakeRoom drops the older half of the calls or of the parts, if there are too many. It first places the calls that
// this affects. One of those joins its request only if the logs have been read as far past it as it would have waited.
func (j *Join) MakeRoom() []Placed {
	excessCalls := j.excessOf(len(j.calls))
	excessParts := j.excessOf(len(j.parts))
	if excessCalls+excessParts == 0 {
		return nil
	}
	affected := map[*heldCall]bool{}
	forgotten := j.forgottenWith(j.parts[:excessParts])
	for i, c := range j.calls {
		affected[c] = i < excessCalls || startsIn(c, forgotten)
	}
	placed := j.place(func(c *heldCall) bool { return affected[c] }, func(c *heldCall, owner *candidate) decision {
		if j.hasWaitedFor(c, owner, time.Duration(j.readUntil-c.End)) {
			return placeNow
		}
		return placeApart
	})
	j.dropParts(excessParts)
	j.dropCalls(excessCalls)
	return placed
}

// Rest places all calls that still wait, once no more entries can come.
func (j *Join) Rest() []Placed {
	return j.place(func(*heldCall) bool { return true }, func(*heldCall, *candidate) decision { return placeNow })
}

// decision is what becomes of a waiting call.
type decision uint8

const (
	keepWaiting decision = iota
	// placeNow puts the call into its request's trace, if it has exactly one.
	placeNow
	placeApart
)

// place decides on the waiting calls that are selected. owner is nil for a call that does not point to exactly one request.
func (j *Join) place(selects func(*heldCall) bool, decide func(c *heldCall, owner *candidate) decision) (placed []Placed) {
	var owners map[*heldCall]*candidate
	done := map[*Call]bool{}
	for _, c := range j.calls {
		if c.placed || !selects(c) {
			continue
		}
		if owners == nil {
			owners = match(j.calls, j.parts)
		}
		owner := owners[c]
		decided := decide(c, owner)
		if decided == keepWaiting {
			continue
		}
		if decided == placeApart || startsIn(c, j.forgotten) {
			owner = nil
		}
		placed = append(placed, placeUnder(&c.Call, owner))
		c.placed = true
		done[&c.Call] = true
	}
	j.pairer.forget(done)
	return placed
}

func (j *Join) hasWaitedFor(c *heldCall, owner *candidate, waited time.Duration) bool {
	_, canJoin := useOf(&c.Call)
	if !canJoin || (owner != nil && owner.isFilledBy(&c.Call)) {
		return waited >= j.settings.Wait
	}
	return waited >= j.settings.MaxWait
}

func (j *Join) excessOf(held int) int {
	if held <= j.settings.MaxHeld {
		return 0
	}
	return held - j.settings.MaxHeld/2
}

func (j *Join) dropCalls(count int) { j.calls = slices.Delete(j.calls, 0, count) }

func (j *Join) dropParts(count int) {
	j.forgotten = j.forgottenWith(j.parts[:count])
	for _, e := range j.parts[:count] {
		delete(j.bySpan, spanKey{e.spanID, e.End})
	}
	j.parts = slices.Delete(j.parts, 0, count)
}

func (j *Join) forgottenWith(dropped []*evidence) clock.Interval {
	forgotten := j.forgotten
	for _, e := range dropped {
		working := e.workingTime(e.Interval)
		working.End = min(working.End, working.Start+int64(forgottenGap))
		if !forgotten.Overlaps(clock.Interval{Start: e.End, End: e.End}, forgottenGap) {
			forgotten = clock.Interval{}
		}
		forgotten.Include(working.Start)
		forgotten.Include(working.End)
	}
	return forgotten
}

func startsIn(c *heldCall, stretch clock.Interval) bool {
	return c.Start >= stretch.Start && c.Start <= stretch.End
}

// countWhile returns how many items at the start of a list meet a condition.
func countWhile[Item any](items []Item, meets func(Item) bool) int {
	count := 0
	for count < len(items) && meets(items[count]) {
		count++
	}
	return count
}
