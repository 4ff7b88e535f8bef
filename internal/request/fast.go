package request

import "github.com/apiserverlog/apiserverlog/internal/read/clock"

// maxRemembered is how many of the requests that were settled at once can still be recognised.
const maxRemembered = maxRoutine / 2

// fastRequests decides whether fast requests are held. A request can have two outcomes, an audit event and
// an HTTP line. Holding it costs a copy, which is wasted while only one of the two kinds is being seen.
type fastRequests struct {
	areHeld bool
	// run counts the outcomes in a row that were of lastKind.
	lastKind Kind
	run      int

	// recent is a ring of the requests that were last settled at once, and next is the place to write in it.
	recent []fingerprint
	next   int
}

// fingerprint is what it takes to recognise the other outcome of a request.
type fingerprint struct {
	clock.Interval
	trace      [16]byte
	path       PathHash
	uri        uriHash
	kinds      uint8
	hasAuditID bool
}

func (f *fastRequests) remember(r *Request) {
	if f.recent == nil {
		f.recent = make([]fingerprint, maxRemembered)
	}
	f.recent[f.next] = fingerprint{
		Interval:   r.Interval,
		trace:      r.TraceID,
		path:       r.path,
		uri:        r.uri,
		kinds:      r.kinds,
		hasAuditID: r.hasAuditID,
	}
	f.next = (f.next + 1) % maxRemembered
}

// ExpectBothOutcomes says that audit events and HTTP lines are both about to come. Without it,
// the fast requests before the first part of the second kind are settled with one outcome only.
func (j *Joiner) ExpectBothOutcomes() {
	j.fast.run = min(j.fast.run, 1)
	j.holdFastRequests()
}

// seeOutcome starts to hold fast requests when the kind changes, and stops when it has not changed for long.
func (j *Joiner) seeOutcome(kind Kind) {
	f := &j.fast
	if f.run > 0 && kind != f.lastKind {
		f.run = 0
		j.holdFastRequests()
	}
	f.lastKind = kind
	f.run++
	if f.run > maxRoutine {
		f.areHeld = false
	}
}

// holdFastRequests also holds a stand-in for each request that was just settled, which will absorb its other outcome.
func (j *Joiner) holdFastRequests() {
	j.fast.areHeld = true
	recent := j.fast.recent
	j.fast.recent = nil
	j.fast.next = 0
	for _, f := range recent {
		if f.kinds == 0 {
			break // The ring had not filled.
		}
		standIn := &Request{
			TraceID:    f.trace,
			Interval:   f.Interval,
			kinds:      f.kinds,
			path:       f.path,
			uri:        f.uri,
			firstStart: f.Start,
			outcomeEnd: f.End,
			hasAuditID: f.hasAuditID,
			settled:    true,
		}
		j.byTrace.add(standIn.TraceID, standIn)
		if j.matchesByURI {
			j.byURI.add(standIn.uri, standIn)
		}
		j.hold(standIn)
	}
}
