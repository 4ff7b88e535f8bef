package report

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const (
	maxRuns       = 400
	maxStallNames = 32
)

// run is slow operations of one cause, each of which overlaps another.
type run struct {
	interval
	cause                         cause.Cause
	requests, blocks              int64
	waited                        float64
	operations, clients, webhooks counter
}

// isStall asks for more unattached blocks than requests, because one request can print two.
func (r *run) isStall() bool { return r.requests >= 2 || r.blocks >= 3 }

func (r *run) absorb(other *run) {
	r.include(other.start)
	r.include(other.end)
	r.requests += other.requests
	r.blocks += other.blocks
	r.waited += other.waited
	r.operations.absorb(&other.operations)
	r.clients.absorb(&other.clients)
	r.webhooks.absorb(&other.webhooks)
}

// stalls finds runs. It is exact for operations that come in the order of their starts.
type stalls struct {
	runs      [cause.Count][]*run // in order of time; those of one cause never overlap
	growing   [cause.Count]*run   // the last added to, which pruning spares
	count     int
	forgotten int64 // stalls dropped to make room
}

func (s *stalls) add(o *operation) {
	r := s.runAt(o.cause(), o.interval)
	r.waited += o.length().Seconds()
	r.operations.add(o.name(), 1)
	r.clients.add(o.client(), 1)
	if r.cause == cause.Webhook {
		r.webhooks.add(o.webhook, 1)
	}
	if o.isRequest() {
		r.requests++
	} else {
		r.blocks++
	}
	if s.count > maxRuns {
		s.prune()
	}
}

// runAt returns the run that covers an interval, joining those that the interval bridges.
func (s *stalls) runAt(why cause.Cause, i interval) *run {
	runs := s.runs[why]
	from := sort.Search(len(runs), func(n int) bool { return runs[n].end > i.start })
	to := from
	for to < len(runs) && runs[to].start < i.end {
		to++
	}
	if from == to {
		names := newCounter(maxStallNames)
		runs = slices.Insert(runs, from, &run{cause: why, operations: names, clients: names, webhooks: names})
		to++
	}
	r := runs[from]
	for _, bridged := range runs[from+1 : to] {
		r.absorb(bridged)
	}
	r.include(i.start)
	r.include(i.end)
	runs = slices.Delete(runs, from+1, to)
	s.count += len(runs) - len(s.runs[why])
	s.runs[why], s.growing[why] = runs, r
	return r
}

// ranked returns stalls before other runs, and the most time waited first.
func (s *stalls) ranked() []*run {
	all := slices.Concat(s.runs[:]...)
	slices.SortStableFunc(all, func(a, b *run) int {
		switch {
		case a.isStall() == b.isStall():
			return cmp.Compare(b.waited, a.waited)
		case a.isStall():
			return -1
		}
		return 1
	})
	return all
}

func (s *stalls) prune() {
	dropped := map[*run]bool{}
	for _, r := range s.ranked()[maxRuns/2:] {
		if dropped[r] = r != s.growing[r.cause]; dropped[r] && r.isStall() {
			s.forgotten++
		}
	}
	s.count = 0
	for why := range s.runs {
		s.runs[why] = slices.DeleteFunc(s.runs[why], func(r *run) bool { return dropped[r] })
		s.count += len(s.runs[why])
	}
}

// during names the cause of a stall that covers four fifths of one whose own cause is unknown.
// Old versions print a request and its wait for etcd as two blocks that nothing links.
func (s *stalls) during(unexplained *run) string {
	if unexplained.cause != cause.Unknown {
		return ""
	}
	for why := cause.Etcd; why < cause.Count; why++ {
		for _, other := range s.runs[why] {
			shared := time.Duration(min(other.end, unexplained.end) - max(other.start, unexplained.start))
			if other.isStall() && shared >= unexplained.length()/5*4 {
				return why.String()
			}
		}
	}
	return ""
}

func (s *stalls) report(r *Report, zone *time.Location) {
	r.StallCount, r.Stalls = s.forgotten, []Stall{}
	for _, one := range s.ranked() {
		if !one.isStall() {
			break
		}
		if r.StallCount++; len(r.Stalls) == maxListed {
			continue
		}
		r.Stalls = append(r.Stalls, Stall{
			Cause: one.cause.String(), Start: timeIn(zone, one.start), End: timeIn(zone, one.end), Seconds: one.length().Seconds(),
			Requests: one.requests, UnattachedBlocks: one.blocks, Operations: one.operations.counts(maxStallNames),
			Clients: one.clients.counts(maxStallNames), Webhooks: one.webhooks.counts(maxStallNames), During: s.during(one),
		})
		r.approximate(one.operations.pruned || one.clients.pruned || one.webhooks.pruned, "stalls")
	}
}
