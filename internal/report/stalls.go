package report

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	maxOverlaps   = 400
	maxStallNames = 32
)

// StallList is the stalls, worst first.
type StallList struct {
	StallCount int64   `json:"stall_count"`
	Stalls     []Stall `json:"stalls"`
}

// Stall is slow work that overlaps in time and shares a cause.
type Stall struct {
	Cause            string    `json:"cause"`
	Start            time.Time `json:"start"`
	End              time.Time `json:"end"`
	Seconds          float64   `json:"seconds"`
	Requests         int64     `json:"requests"`
	UnattachedBlocks int64     `json:"unattached_blocks"`
	Operations       []Count   `json:"operations"`
	Clients          []Count   `json:"clients"`
	Webhooks         []Count   `json:"webhooks"`
	// During is, for an unknown cause, that of a stall which covers most of this one.
	During string `json:"during"`
}

// Size counts the stall's requests and blocks in words.
func (s *Stall) Size() string {
	switch {
	case s.UnattachedBlocks == 0:
		return words.Plural(s.Requests, "request")
	case s.Requests == 0:
		return words.Plural(s.UnattachedBlocks, "block")
	}
	return words.Plural(s.Requests, "request") + " + " + words.Plural(s.UnattachedBlocks, "block")
}

// overlap is slow requests of one cause, each of which overlaps another. With enough of them it is a stall.
type overlap struct {
	clock.Interval
	cause      cause.Cause
	requests   int64
	blocks     int64
	waited     float64
	operations profile.Counter
	clients    profile.Counter
	webhooks   profile.Counter
}

// isStall asks for more unattached blocks than requests, because one request can print two.
func (o *overlap) isStall() bool { return o.requests >= 2 || o.blocks >= 3 }

func (o *overlap) merge(other *overlap) {
	o.Include(other.Start)
	o.Include(other.End)
	o.requests += other.requests
	o.blocks += other.blocks
	o.waited += other.waited
	o.operations.Merge(&other.operations)
	o.clients.Merge(&other.clients)
	o.webhooks.Merge(&other.webhooks)
}

// stalls finds overlaps. It is exact for requests that come in the order of their starts.
type stalls struct {
	ignoresEntries
	// overlaps are in order of time. Those of one cause never touch.
	overlaps [cause.Count][]*overlap
	// growing are the overlaps that were last added to. Pruning spares them.
	growing [cause.Count]*overlap
	count   int
	// forgotten counts the stalls that were dropped to make room.
	forgotten int64
}

func (s *stalls) addRequest(r *request.Request) {
	if !r.IsSlow() {
		return
	}
	o := s.overlapAt(r.Cause(), r.Interval)
	o.waited += r.Length().Seconds()
	o.operations.Add(r.Name(), 1)
	o.clients.Add(r.Client(), 1)
	if o.cause == cause.Webhook {
		o.webhooks.Add(r.Webhook, 1)
	}
	if r.IsUnattached() {
		o.blocks++
	} else {
		o.requests++
	}
	if s.count > maxOverlaps {
		s.prune()
	}
}

// overlapAt returns the overlap that covers an interval, and merges those that the interval bridges.
func (s *stalls) overlapAt(why cause.Cause, interval clock.Interval) *overlap {
	all := s.overlaps[why]
	from := sort.Search(len(all), func(i int) bool { return all[i].End > interval.Start })
	to := from
	for to < len(all) && all[to].Start < interval.End {
		to++
	}
	if from == to {
		names := profile.NewCounter(maxStallNames)
		all = slices.Insert(all, from, &overlap{cause: why, operations: names, clients: names, webhooks: names})
		to++
	}
	o := all[from]
	for _, bridged := range all[from+1 : to] {
		o.merge(bridged)
	}
	o.Include(interval.Start)
	o.Include(interval.End)
	all = slices.Delete(all, from+1, to)
	s.count += len(all) - len(s.overlaps[why])
	s.overlaps[why] = all
	s.growing[why] = o
	return o
}

// ranked returns stalls before other overlaps, and the most time waited first.
func (s *stalls) ranked() []*overlap {
	all := slices.Concat(s.overlaps[:]...)
	slices.SortStableFunc(all, func(a, b *overlap) int {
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
	dropped := map[*overlap]bool{}
	for _, o := range s.ranked()[maxOverlaps/2:] {
		if o == s.growing[o.cause] {
			continue
		}
		dropped[o] = true
		if o.isStall() {
			s.forgotten++
		}
	}
	s.count = 0
	for why := range s.overlaps {
		s.overlaps[why] = slices.DeleteFunc(s.overlaps[why], func(o *overlap) bool { return dropped[o] })
		s.count += len(s.overlaps[why])
	}
}

// during names the cause of a stall that covers four fifths of one whose own cause is unknown.
// Old versions print a request and its wait for etcd as two blocks that nothing links.
func (s *stalls) during(unexplained *overlap) string {
	if unexplained.cause != cause.Unknown {
		return ""
	}
	for why := cause.Etcd; why < cause.Count; why++ {
		for _, other := range s.overlaps[why] {
			shared := time.Duration(min(other.End, unexplained.End) - max(other.Start, unexplained.Start))
			if other.isStall() && shared >= unexplained.Length()/5*4 {
				return why.String()
			}
		}
	}
	return ""
}

func (s *stalls) fill(r *Report) {
	found := slices.DeleteFunc(s.ranked(), func(o *overlap) bool { return !o.isStall() })
	r.StallList = StallList{StallCount: s.forgotten + int64(len(found)), Stalls: []Stall{}}
	for _, o := range found[:min(len(found), maxListed)] {
		r.Stalls = append(r.Stalls, Stall{
			Cause:            o.cause.String(),
			Start:            clock.In(r.zone, o.Start),
			End:              clock.In(r.zone, o.End),
			Seconds:          o.Length().Seconds(),
			Requests:         o.requests,
			UnattachedBlocks: o.blocks,
			Operations:       o.operations.Counts(maxStallNames),
			Clients:          o.clients.Counts(maxStallNames),
			Webhooks:         o.webhooks.Counts(maxStallNames),
			During:           s.during(o),
		})
		if o.operations.Pruned || o.clients.Pruned || o.webhooks.Pruned {
			r.approximate("stalls")
		}
	}
}
