package request

import (
	"sort"
	"time"
)

// unlinkedSlack is how far apart the parts of a request can end, if no audit id links them.
const unlinkedSlack = 100 * time.Millisecond

// startMatchingByURI indexes the requests that are held, for HTTP lines of 1.21 or earlier, which have no audit id.
func (j *Joiner) startMatchingByURI() {
	if j.matchesByURI {
		return
	}
	j.matchesByURI = true
	for _, r := range j.open {
		j.byURI.add(r.uri, r)
	}
	for _, r := range j.routine {
		if !r.inOpen {
			j.byURI.add(r.uri, r)
		}
	}
}

// isUnlinkedLine reports whether the request is nothing but an HTTP line with no audit id.
func (r *Request) isUnlinkedLine() bool { return r.kinds == 1<<HTTPLine && !r.hasAuditID }

// lacksLine reports whether the request has an audit event and no HTTP line.
func (r *Request) lacksLine() bool { return r.Has(AuditEvent) && !r.Has(HTTPLine) }

// matchByURI returns the audit event of a line with no audit id, or such a line of an audit event, or nil.
func (j *Joiner) matchByURI(added *Request) (best *Request) {
	for _, r := range j.byURI.near(added.uri, added) {
		isPair := (added.isUnlinkedLine() && r.lacksLine()) || (added.lacksLine() && r.isUnlinkedLine())
		if r.merged || !isPair || !haveSameTimes(r, added) {
			continue
		}
		if best == nil || fitsBetter(r, best, added) {
			best = r
		}
	}
	return best
}

// haveSameTimes allows for a line that a busy apiserver wrote late, if its length includes that delay.
func haveSameTimes(a, b *Request) bool {
	startsApart := time.Duration(a.Start - b.Start).Abs()
	endsApart := time.Duration(a.outcomeEnd - b.outcomeEnd).Abs()
	return endsApart < unlinkedSlack || (startsApart < clockSlack && endsApart < lineLag)
}

// isRepeatByURI finds a repeated line that its first copy's audit event has hidden from the index of traces.
func (j *Joiner) isRepeatByURI(added *Request) bool {
	return added.isUnlinkedLine() && isRepeat(j.byURI.near(added.uri, added), added, HTTPLine)
}

// mergeUnlinkedLine joins the line that came before its audit event. The request keeps the event's trace id.
func (j *Joiner) mergeUnlinkedLine(whole *Request) {
	line := j.matchByURI(whole)
	if line == nil {
		return
	}
	j.absorb(whole, line)
	if line.notable {
		j.observer.Merged(line, whole)
	}
}

// demoteUnlinkedBlocks keeps a request of 1.21 or earlier from counting twice. Its block has no audit id,
// so it stays a trace of its own. But it is no request if an audit event or HTTP line has its path and times.
func demoteUnlinkedBlocks(byStart []*Request) {
	byPath := map[PathHash][]*Request{}
	for _, r := range byStart {
		if r.hasOutcome() && !r.Has(HandlerBlock) && r.IsSlow() {
			byPath[r.path] = append(byPath[r.path], r)
		}
	}
	for _, block := range byStart {
		if block.hasAuditID || !block.Has(HandlerBlock) {
			continue
		}
		for _, r := range startedJustBefore(byPath[block.path], block) {
			if !r.hasUnlinkedBlock && time.Duration(r.End-block.End).Abs() < unlinkedSlack {
				r.hasUnlinkedBlock = true
				block.kinds = 1 << SideBlock
				break
			}
		}
	}
}

func startedJustBefore(byStart []*Request, block *Request) []*Request {
	end := sort.Search(len(byStart), func(i int) bool { return byStart[i].Start > block.Start+int64(clockSlack) })
	return byStart[max(end-neighbours, 0):end]
}
