package diagnose

import (
	"math"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const (
	// A second is judged with this many seconds on each side of it.
	windowRadius = 5
	// troubledShare is the share of a window's requests from which its trouble is more than the tail of a healthy server.
	troubledShare = 0.02
	// A slowdown goes on across a silence of this length.
	slowdownGap = 10 * time.Second
	excerptGap  = 2 * time.Minute
	// latencyObjective is upstream's for a write or a single read. A slowdown within it must last longer to matter.
	latencyObjective = time.Second
	// baselineLength is how long a log must be to show how much trouble is usual.
	baselineLength = 20 * time.Minute
)

// slowdown is a stretch in which many requests were slow or failed, and did not show why themselves.
type slowdown struct {
	harm
	usage  usage
	byFile fileCounts
}

// findSlowdowns chains the troubled seconds, and keeps the chains that are more than a hiccup.
func findSlowdowns(l *load, covered clock.Interval, isExcerpt bool) []*slowdown {
	gap := slowdownGap
	if isExcerpt {
		gap = excerptGap
	}
	least := l.leastTrouble(covered)
	var chains []*slowdown
	for _, index := range l.sorted() {
		h := l.seconds[index].harm
		if h == nil || (!isExcerpt && !l.isTroubled(index, least)) {
			continue
		}
		if len(chains) == 0 || !chains[len(chains)-1].Overlaps(h.Interval, gap) {
			chains = append(chains, &slowdown{})
		}
		chains[len(chains)-1].merge(h)
	}
	for _, s := range chains {
		s.measure(l)
	}
	return slices.DeleteFunc(chains, func(s *slowdown) bool { return !s.matters(isExcerpt) })
}

// leastTrouble returns how much trouble a window must have to stand out from what is usual in this log.
func (l *load) leastTrouble(covered clock.Interval) float64 {
	if covered.Length() < baselineLength {
		return 1
	}
	median := float64(l.minutes.medianTrouble(covered.Length())) / 60

	// Past this rate the trouble is not usual for any server, and the whole log shows a fault.
	tolerable := max(0.2, troubledShare/2*float64(l.requests)/max(l.covered.Length().Seconds(), 1))
	if median == 0 || median > tolerable {
		return 1
	}
	// Chance reaches this about once in a year of windows.
	usual := median * (2*windowRadius + 1)
	return usual + 6*math.Sqrt(usual) + 3
}

func (l *load) isTroubled(index int64, least float64) bool {
	own := float64(l.troubleIn(index))
	if own == 0 || own < troubledShare*float64(l.seconds[index].requests) {
		return false
	}
	var trouble, requests float64
	for _, near := range l.between(index-windowRadius, index+windowRadius) {
		trouble += float64(l.troubleIn(near))
		requests += float64(l.seconds[near].requests)
	}
	return trouble >= least && trouble >= troubledShare*requests
}

// troubleIn counts slow lists too if several clients had them at once.
func (l *load) troubleIn(index int64) int64 {
	const severalClients = 3
	s := l.seconds[index]
	if s.harm == nil {
		return 0
	}
	if s.harm.count() >= severalClients {
		clients := map[client]bool{}
		for c, one := range s.cells {
			if one.harmed > 0 {
				clients[c.client] = true
			}
		}
		if len(clients) >= severalClients {
			return s.harm.count()
		}
	}
	return int64(s.harm.trouble)
}

// measure sums up all the harm within the slowdown's times, also that of seconds which did not start it.
func (s *slowdown) measure(l *load) {
	during := s.Interval
	s.harm = harm{}
	for _, index := range l.between(secondOf(during.Start), secondOf(during.End)) {
		one := l.seconds[index]
		if one.harm != nil {
			s.merge(one.harm)
		}
		for _, count := range one.byFile {
			s.byFile.add(count)
		}
	}
	s.Interval = during
	s.usage = l.usageDuring(during)
}

// matters tells a fault from a hiccup, a lone slow request, or one call that is always slow.
func (s *slowdown) matters(isExcerpt bool) bool {
	count := s.count()
	switch {
	case s.failed >= 10:
		return true
	case isExcerpt:
		return count >= 3 || (count == excerptCount && s.waited >= 5*time.Second)
	case s.harmedCalls() == 1:
		return false
	case s.longest < latencyObjective:
		return count >= 10 && s.Length() >= 15*time.Second
	case count >= 5 && s.Length() >= 4*time.Second && s.waited >= 8*time.Second:
		return true
	}
	return count >= 3 && s.waited >= 15*time.Second
}

// harmedCalls is 0 if the cells have been dropped.
func (s *slowdown) harmedCalls() (calls int) {
	for _, row := range s.usage.rows {
		if row.sum.harmed > 0 || row.sum.slow > 0 {
			calls++
		}
	}
	return calls
}

// mostlyWaitedOn reports whether a cause leads among the slow requests that show one, and enough of them do.
func (s *slowdown) mostlyWaitedOn(c cause.Cause) bool {
	var all, known int32
	for other, count := range s.causes {
		all += count
		if cause.Cause(other) != cause.Unknown {
			known += count
		}
	}
	return s.causes[c] > 0 && 2*s.causes[c] >= known && 5*s.causes[c] >= all
}

// suggestsEtcd reports whether the slowdown looks like a wait for etcd, though no request says so:
// unrelated requests slowed down together, and writes were among them.
func (s *slowdown) suggestsEtcd() bool {
	for c := cause.Webhook; c < cause.Count; c++ {
		if c != cause.Cache && s.mostlyWaitedOn(c) {
			return false
		}
	}
	resources := map[string]bool{}
	var writes cell
	for _, row := range s.usage.rows {
		if row.sum.slow > 0 {
			resources[row.target()] = true
		}
		if row.isWrite() {
			writes.merge(&row.sum)
		}
	}
	return len(resources) >= 2 && writes.slow >= 2 && 4*writes.slow >= writes.count
}

// waitsOnEtcd reports whether the requests show or suggest that they waited on etcd.
func (s *slowdown) waitsOnEtcd() bool { return s.mostlyWaitedOn(cause.Etcd) || s.suggestsEtcd() }
