package metric

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/profile"
)

const (
	// window is the time over which calls are weighed.
	window = time.Minute
	// leastWeight keeps a call that is made once or twice from ending another's series.
	leastWeight = 10
	// advantage is how many times as heavy a call must be as the one that it replaces, so that equals do not take turns.
	advantage = 2
	// retirement is how long a replaced series is still sent, so that a scrape sees its last total.
	retirement = 2 * time.Minute
	// farewell is how long it is then marked as ended, so that one refused flush does not leave it in an exporter.
	farewell = 30 * time.Second
)

// series is the totals of one call.
type series struct {
	call
	tally
	since time.Time
	// recent is the demand in this window, and earlier the weight in the one before. wasServed is never reset.
	recent  demand
	earlier float64
	// retiredAt is when the series stopped counting, or zero.
	retiredAt time.Time
}

func (s *series) isRetired() bool { return !s.retiredAt.IsZero() }

func (s *series) hasEnded(now time.Time) bool {
	return s.isRetired() && now.Sub(s.retiredAt) >= retirement
}

func (s *series) weight() float64 { return max(s.recent.weight, s.earlier) }

// candidate is a call that has no series.
type candidate struct {
	call
	demand
}

// callTable bounds the calls that have series, without shutting out those that come late.
//
// A call gets a series at once while there is room. Otherwise it counts in the overflow series of its verb, and
// is weighed as a candidate. rebalance gives the heavy candidates the places of the lightest series.
// Calls that have only been refused may fill a quarter of the table, and retired series add a tenth to it.
type callTable struct {
	maxCalls int
	series   map[call]*series
	// live counts the series that are neither retired nor for overflow, and refused those of them that were never served.
	live    int
	refused int
	retired int

	candidates  profile.Tally[candidate]
	windowStart time.Time
}

func newCallTable(maxCalls int) *callTable {
	t := &callTable{maxCalls: maxCalls, series: map[call]*series{}}
	t.forgetCandidates()
	return t
}

func (t *callTable) maxRefused() int { return t.maxCalls / 4 }
func (t *callTable) maxRetired() int { return t.maxCalls / 10 }

func (t *callTable) forgetCandidates() {
	t.candidates = profile.NewTally(2*t.maxCalls, func(c *candidate) float64 { return c.weight })
}

// tallyOf weighs some requests of a call, and returns the tally that is to count them.
func (t *callTable) tallyOf(c call, d demand, now time.Time) *tally {
	if c == c.overflow() {
		return t.overflowOf(c, now)
	}
	s := t.series[c]
	if s == nil && t.hasRoomFor(d) {
		s = t.open(c, d.wasServed, now)
	}
	if s == nil || s.isRetired() {
		t.nominate(c, d)
		return t.overflowOf(c, now)
	}
	if d.wasServed && !s.recent.wasServed {
		t.refused--
	}
	s.recent.add(d)
	return &s.tally
}

func (t *callTable) hasRoomFor(d demand) bool {
	return t.live < t.maxCalls && (d.wasServed || t.refused < t.maxRefused())
}

func (t *callTable) open(c call, wasServed bool, now time.Time) *series {
	s := &series{call: c.detached(), since: now, recent: demand{wasServed: wasServed}}
	t.series[s.call] = s
	t.live++
	if !wasServed {
		t.refused++
	}
	return s
}

func (t *callTable) retire(s *series, now time.Time) {
	s.retiredAt = now
	t.retired++
	t.live--
	if !s.recent.wasServed {
		t.refused--
	}
}

func (t *callTable) overflowOf(c call, now time.Time) *tally {
	c = c.overflow()
	if t.series[c] == nil {
		t.series[c] = &series{call: c, since: now}
	}
	return &t.series[c].tally
}

func (t *callTable) nominate(c call, d demand) {
	row := t.candidates.Row(c.String())
	if row.weight == 0 {
		row.call = c.detached()
	}
	row.add(d)
}

// rebalance forgets the series that have ended, and gives heavy candidates a series.
func (t *callTable) rebalance(now time.Time) {
	for c, s := range t.series {
		if s.hasEnded(now.Add(-farewell)) {
			delete(t.series, c)
			t.retired--
		}
	}
	t.promoteCandidates(now)
	if now.Sub(t.windowStart) < window {
		return
	}
	t.windowStart = now
	t.forgetCandidates()
	for _, s := range t.series {
		s.earlier = s.recent.weight
		s.recent.weight = 0
	}
}

func (t *callTable) promoteCandidates(now time.Time) {
	if t.candidates.Len() == 0 {
		return
	}
	lightestFirst := t.liveByWeight()
	for _, named := range t.candidates.Heaviest(t.candidates.Len()) {
		c := named.Row
		if c.weight < leastWeight || t.retired >= t.maxRetired() {
			return
		}
		if t.series[c.call] != nil {
			continue
		}
		if !t.hasRoomFor(c.demand) {
			replaced := t.lightestRival(lightestFirst, c)
			if replaced == nil || c.weight < advantage*replaced.weight() {
				continue
			}
			t.retire(replaced, now)
		}
		t.open(c.call, c.wasServed, now).recent.weight = c.weight
	}
}

func (t *callTable) liveByWeight() []*series {
	live := make([]*series, 0, t.live)
	for c, s := range t.series {
		if !s.isRetired() && c != c.overflow() {
			live = append(live, s)
		}
	}
	slices.SortFunc(live, func(a, b *series) int { return cmp.Compare(a.weight(), b.weight()) })
	return live
}

// lightestRival returns the series whose place a candidate could take, or nil.
func (t *callTable) lightestRival(lightestFirst []*series, c *candidate) *series {
	needsRefused := !c.wasServed && t.refused >= t.maxRefused()
	for _, s := range lightestFirst {
		isRival := !needsRefused || !s.recent.wasServed
		if isRival && !s.isRetired() {
			return s
		}
	}
	return nil
}
