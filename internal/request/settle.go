package request

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

const (
	// requestTimeout and watchTimeout are how long the apiserver lets a request and a watch run by default.
	requestTimeout = time.Minute
	watchTimeout   = time.Hour
	// justArrived is how many of the latest arrivals are not settled, whatever their times.
	// In a log that runs backwards they are the oldest, and yet their other parts come next.
	justArrived = MaxOpen / 16
)

// hold puts a request in the list that it belongs in, unless it is there already.
func (j *Joiner) hold(r *Request) {
	switch {
	case r.notable && !r.inOpen:
		r.inOpen = true
		j.open = append(j.open, r)
		if len(j.open) > MaxOpen {
			j.makeRoomInOpen()
		}
	case !r.notable && !r.inRoutine:
		r.inRoutine = true
		j.routine = append(j.routine, r)
		if len(j.routine) > maxRoutine {
			j.makeRoomInRoutine(maxRoutine / 2)
		}
	}
}

// makeRoomInRoutine settles the requests that have both outcomes, and then the oldest, until at most keep are left.
func (j *Joiner) makeRoomInRoutine(keep int) {
	waiting := j.routine[:0]
	for _, r := range j.routine {
		switch {
		case r.inOpen: // It has gained a notable part.
		case r.merged, r.Has(AuditEvent) && r.Has(HTTPLine):
			j.settle(r)
			j.forget(r)
		default:
			waiting = append(waiting, r)
		}
	}
	clear(j.routine[len(waiting):])
	slices.SortStableFunc(waiting, func(a, b *Request) int { return cmp.Compare(a.End, b.End) })
	excess := max(len(waiting)-keep, 0)
	for _, r := range waiting[:excess] {
		j.settle(r)
		j.forget(r)
	}
	j.routine = slices.Delete(waiting, 0, excess)
}

// makeRoomInOpen settles about half of the open requests, in the order of their starts.
// One that is pinned is counted in its turn too, but stays, so that it can still be shown whole.
func (j *Joiner) makeRoomInOpen() {
	demoteUnlinkedBlocks(unsettledByStart(j.open))
	candidates := unsettledByStart(j.open[:len(j.open)-justArrived])
	for _, r := range chooseToSettle(candidates, j.timeReached()) {
		j.history.add(r)
		j.settle(r)
	}
	j.open = slices.DeleteFunc(j.open, func(r *Request) bool {
		isDone := r.merged || (r.settled && !r.Pinned)
		if isDone {
			j.forget(r)
		}
		return isDone
	})
}

// timeReached returns a time that all inputs have passed. It leaves out the
// latest quarter of the open requests, because one input can run ahead of the others.
func (j *Joiner) timeReached() int64 {
	ends := make([]int64, len(j.open))
	for i, r := range j.open {
		ends[i] = r.End
	}
	slices.Sort(ends)
	return ends[len(ends)*3/4]
}

// chooseToSettle returns the earliest requests that were over at a time. If those are too few, it returns the earliest of all.
func chooseToSettle(byStart []*Request, now int64) []*Request {
	var over []*Request
	for _, r := range byStart {
		if len(over) < MaxOpen/2 && r.End+int64(r.lateness()) <= now {
			over = append(over, r)
		}
	}
	if len(over) < MaxOpen/8 {
		return byStart[:min(len(byStart), MaxOpen/2)]
	}
	return over
}

// lateness returns how long after the request's End another of its parts can be logged.
func (r *Request) lateness() time.Duration {
	switch {
	case (r.LongRunning || r.initialList) && !r.hasOutcome():
		return watchTimeout
	case r.IsUnattached() && r.hasAuditID:
		return requestTimeout
	case r.Status == http.StatusGatewayTimeout:
		return requestTimeout // The handler runs on after the client has had its answer.
	}
	return 0
}

func unsettledByStart(requests []*Request) []*Request {
	unsettled := slices.DeleteFunc(slices.Clone(requests), func(r *Request) bool { return r.merged || r.settled })
	slices.SortStableFunc(unsettled, func(a, b *Request) int { return cmp.Compare(a.Start, b.Start) })
	return unsettled
}

func (j *Joiner) settle(r *Request) {
	if !r.merged && !r.settled {
		r.settled = true
		j.observer.Settled(r)
	}
}

func (j *Joiner) forget(r *Request) {
	j.byTrace.remove(r.TraceID, r)
	j.byURI.remove(r.uri, r)
}

// wasSettled reports whether a part that matches no held request belongs to a settled one, and notes what that costs.
func (j *Joiner) wasSettled(added *Request) bool {
	if !added.notable {
		return added.LongRunning && j.history.has(added)
	}
	if j.history.has(added) {
		j.Overflowed = true
		return true
	}
	if j.history.mayMiss(added) {
		j.Overflowed = true
	}
	if added.IsSlow() && added.End < j.history.lastStart {
		j.Unordered = true
	}
	return false
}

// Finish settles the requests that are still held. The Joiner must not be used afterwards.
func (j *Joiner) Finish() {
	j.makeRoomInRoutine(0)
	open := unsettledByStart(j.open)
	demoteUnlinkedBlocks(open)
	for _, r := range open {
		j.settle(r)
	}
	j.open = nil
	j.byTrace.lists = nil
	j.byURI.lists = nil
}
