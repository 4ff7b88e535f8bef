package etcdcall

import (
	"cmp"
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// maxFitting is the number of requests that may fit a call. With more, none of them gets it.
	maxFitting = 128
	// maxPasses bounds the rounds of elimination. One is enough where requests make their calls in the order of their arrival.
	maxPasses = 4
)

// claim is a call with the requests that can have made it.
type claim struct {
	*heldCall
	use use
	// fitting are the requests that the call ran inside, and skewed those that it would have, had a clock been off.
	fitting []*candidate
	skewed  []*candidate
	// owner is the one request that is left, or nil.
	owner *candidate
}

// keyClaims is the calls on one key, sorted by start.
type keyClaims struct {
	claims []*claim
	// busy holds the calls that each request is known to have made.
	busy map[*candidate][]clock.Interval
}

// keyOfClaim tells which calls compete with each other.
type keyOfClaim struct {
	cluster string
	object
}

// match returns, for each call that points to exactly one request, that request.
func match(calls []*heldCall, parts []*evidence) map[*heldCall]*candidate {
	candidates := newIndex(gatherCandidates(parts))
	byKey := map[keyOfClaim][]*claim{}
	for _, call := range calls {
		u, canJoin := useOf(&call.Call)
		if canJoin {
			key := keyOfClaim{call.cluster, u.object}
			byKey[key] = append(byKey[key], &claim{heldCall: call, use: u})
		}
	}
	owners := map[*heldCall]*candidate{}
	for _, claims := range byKey {
		slices.SortStableFunc(claims, func(a, b *claim) int { return cmp.Compare(a.Start, b.Start) })
		for _, c := range claims {
			c.findCandidates(candidates)
		}
		k := keyClaims{claims: claims, busy: map[*candidate][]clock.Interval{}}
		k.eliminate()
		k.addCertainOwners(owners)
	}
	return owners
}

func (c *claim) findCandidates(candidates index) {
	for _, r := range candidates.near(c.cluster, c.use.object, c.Start) {
		if !r.contains(&c.Call, maxSkew) || !r.makes(c.use) || !r.hasTimeFor(&c.Call) {
			continue
		}
		if r.contains(&c.Call, clockSlack) {
			c.fitting = append(c.fitting, r)
		} else if r.Length() >= c.Length() {
			c.skewed = append(c.skewed, r)
		}
		if len(c.fitting)+len(c.skewed) > maxFitting {
			// The call then counts as unexplained, which also keeps those beside it apart.
			c.fitting = nil
			c.skewed = nil
			return
		}
	}
}

// eliminate gives a call to a request if no other is free to have made it. A request makes its calls on one key
// one after another, so it is not free while a call runs that only it can have made.
//
// That is what tells apart the reads of one key that pile up behind a slow disk, and all end together.
// The first call lies only inside the first request, which leaves only the second request for the second call.
func (k *keyClaims) eliminate() {
	for range maxPasses {
		changed := false
		for _, c := range k.claims {
			if c.owner != nil {
				continue
			}
			free := k.freeAmong(c.fitting, c)
			if len(free) == 1 {
				c.owner = free[0]
				k.busy[c.owner] = append(k.busy[c.owner], c.Interval)
				changed = true
			}
		}
		if !changed {
			return
		}
	}
}

func (k *keyClaims) freeAmong(candidates []*candidate, c *claim) (free []*candidate) {
	overlaps := func(other clock.Interval) bool { return other.Overlaps(c.Interval, -clockSlack) }
	for _, r := range candidates {
		hasMadeItsOnlyCall := r.action == startWatch && len(k.busy[r]) > 0
		if !hasMadeItsOnlyCall && !slices.ContainsFunc(k.busy[r], overlaps) {
			free = append(free, r)
		}
	}
	return free
}

// addCertainOwners leaves out the calls for which the logs give reason to doubt.
//
// A call that no request can have made shows that a request is missing from the logs, or that the clocks differ.
// Any call beside it can then be the missing request's. And a request that just misses a call, and has none
// of its own, is a second one that fits if a clock is off.
func (k *keyClaims) addCertainOwners(owners map[*heldCall]*candidate) {
	unexplained := k.unexplainedTimes()
	hasNoCall := func(r *candidate) bool { return len(k.busy[r]) == 0 }
	for _, c := range k.claims {
		if c.owner == nil || slices.ContainsFunc(c.skewed, hasNoCall) {
			continue
		}
		next, _ := slices.BinarySearchFunc(unexplained, c.Start, func(i clock.Interval, at int64) int { return cmp.Compare(i.End, at) })
		if next == len(unexplained) || unexplained[next].Start >= c.End {
			owners[c.heldCall] = c.owner
		}
	}
}

// unexplainedTimes returns when calls ran that no request can have made. The intervals are sorted and do not overlap.
func (k *keyClaims) unexplainedTimes() (times []clock.Interval) {
	for _, c := range k.claims {
		if c.owner != nil || len(k.freeAmong(c.fitting, c)) > 0 {
			continue
		}
		last := len(times) - 1
		if last >= 0 && times[last].End >= c.Start {
			times[last].Include(c.End)
		} else {
			times = append(times, c.Interval)
		}
	}
	return times
}
