package report

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// maxSlices bounds the slices in which something happened. Empty ones cost nothing, so a gap between logs widens none.
	maxSlices = 3000
	// maxLoadClients is how many clients are told apart in all, and maxSliceClients how many in one slice.
	maxLoadClients  = 1000
	maxSliceClients = 12
	// maxSpread bounds the time over which one request's length is spread. It is twice the server's default timeout.
	maxSpread = 2 * time.Minute
	// callWeight lets a client of many short calls rank beside one of a few long calls.
	callWeight = 5 * time.Millisecond
)

// Load is the requests over time.
type Load struct {
	SliceSeconds float64 `json:"slice_seconds"`
	// Slices are in order of time, and leave out those in which nothing was logged.
	Slices []Slice `json:"slices"`
	// Clients are named as incidents name them.
	Clients []string `json:"clients"`
}

// Slice counts the requests that ended in a stretch of time, and the time that any request spent in it.
// Only audit events and HTTP lines count towards Calls and Seconds, because blocks show only what was slow.
type Slice struct {
	Start   time.Time        `json:"start"`
	Calls   int64            `json:"calls,omitempty"`
	Seconds float64          `json:"seconds,omitempty"`
	Failed  int64            `json:"failed,omitempty"`
	Slow    map[string]int64 `json:"slow,omitempty"`
	// Clients are the heaviest. Their figures are lower bounds if the slice had more.
	Clients []ClientLoad `json:"clients,omitempty"`
}

// ClientLoad is one client's part of a slice.
type ClientLoad struct {
	// Client is an index of Load.Clients.
	Client  int     `json:"client"`
	Calls   int64   `json:"calls"`
	Seconds float64 `json:"seconds"`
}

// work is some calls and the time that they were in flight.
type work struct {
	calls    int64
	inFlight time.Duration
}

func (w *work) add(more work) {
	w.calls += more.calls
	w.inFlight += more.inFlight
}

func (w *work) weight() time.Duration { return w.inFlight + time.Duration(w.calls)*callWeight }

type loadClient struct {
	name        string
	total       work
	isForgotten bool
}

type clientWork struct {
	client *loadClient
	work
	// inherited is the weight of the client whose place this one took.
	inherited time.Duration
}

func (c *clientWork) weight() time.Duration { return c.inherited + c.work.weight() }

type slice struct {
	work
	failed  int64
	slow    byCause
	clients []clientWork
}

// addClient follows the Space-Saving algorithm: a new client takes the place and the weight of the lightest,
// so that a heavy one is kept however late it comes.
func (s *slice) addClient(client *loadClient, done work) {
	lightest := 0
	for i := range s.clients {
		if s.clients[i].client == client {
			s.clients[i].add(done)
			return
		}
		if s.clients[i].weight() < s.clients[lightest].weight() {
			lightest = i
		}
	}
	if len(s.clients) < maxSliceClients {
		s.clients = append(s.clients, clientWork{client: client, work: done})
		return
	}
	s.clients[lightest] = clientWork{client: client, work: done, inherited: s.clients[lightest].weight()}
}

func (s *slice) merge(other *slice) {
	s.add(other.work)
	s.failed += other.failed
	for c, count := range other.slow {
		s.slow[c] += count
	}
	for _, added := range other.clients {
		i := slices.IndexFunc(s.clients, func(c clientWork) bool { return c.client == added.client })
		if i < 0 {
			s.clients = append(s.clients, added)
		} else {
			s.clients[i].add(added.work)
		}
	}
	if len(s.clients) > maxSliceClients {
		slices.SortStableFunc(s.clients, func(a, b clientWork) int { return cmp.Compare(b.weight(), a.weight()) })
		s.clients = slices.Clone(s.clients[:maxSliceClients])
	}
}

// load keeps slices that widen when there are too many.
type load struct {
	width int64
	// byStart holds the slices, and last the one that was last used, which is nearly always the next one too.
	byStart   map[int64]*slice
	last      *slice
	lastStart int64
	// known holds the clients by their hashes, which take no allocation to compute.
	known map[uint64]*loadClient
	seed  maphash.Seed
}

func newLoad() *load {
	return &load{width: widthAfter(0), byStart: map[int64]*slice{}, known: map[uint64]*loadClient{}, seed: maphash.MakeSeed()}
}

// addEntry notes that the log covers the entry's time.
func (l *load) addEntry(e *entry) {
	if e.at > 0 {
		l.sliceAt(e.at)
	}
}

func (l *load) addRequest(r *request.Request) {
	ended := l.sliceAt(r.End)
	if r.IsFailure() {
		ended.failed++
	}
	if r.IsSlow() {
		ended.slow[r.Cause()]++
	}
	if r.Has(request.AuditEvent) || r.Has(request.HTTPLine) {
		l.addCall(r)
	}
}

// addCall counts a call where it ended, and gives each slice the time that the call spent in it. A watch adds no time.
func (l *load) addCall(r *request.Request) {
	client := l.clientOf(r)
	start := max(r.Start, r.End-int64(maxSpread))
	if r.LongRunning {
		start = r.End
	}
	calls := int64(1)
	for at, until := r.End, r.End; at >= start; at = until - 1 {
		s := l.sliceAt(at)
		from := max(l.lastStart, start)
		done := work{calls: calls, inFlight: time.Duration(until - from)}
		s.add(done)
		s.addClient(client, done)
		client.total.add(done)
		calls = 0
		until = from
	}
}

func (l *load) clientOf(r *request.Request) *loadClient {
	client := diagnose.ClientOf(r)
	hash := maphash.Comparable(l.seed, client)
	if l.known[hash] == nil {
		if len(l.known) == maxLoadClients {
			l.forgetLighterClients()
		}
		l.known[hash] = &loadClient{name: strings.Clone(cmp.Or(client.Name(), unknownName))}
	}
	return l.known[hash]
}

// forgetLighterClients leaves the work of half the clients unnamed. The slices' totals still count it.
func (l *load) forgetLighterClients() {
	heaviestFirst := slices.SortedFunc(maps.Values(l.known), func(a, b *loadClient) int {
		return cmp.Or(cmp.Compare(b.total.weight(), a.total.weight()), cmp.Compare(a.name, b.name))
	})
	for _, client := range heaviestFirst[maxLoadClients/2:] {
		client.isForgotten = true
	}
	maps.DeleteFunc(l.known, func(_ uint64, client *loadClient) bool { return client.isForgotten })
	for _, s := range l.byStart {
		s.clients = slices.DeleteFunc(s.clients, func(c clientWork) bool { return c.client.isForgotten })
	}
}

// sliceAt returns a time's slice, which is valid until the next call.
func (l *load) sliceAt(at int64) *slice {
	if l.last != nil && at >= l.lastStart && at-l.lastStart < l.width {
		return l.last
	}
	for len(l.byStart) >= maxSlices {
		l.widen()
	}
	l.lastStart = at - at%l.width
	l.last = l.sliceFrom(l.lastStart)
	return l.last
}

func (l *load) sliceFrom(start int64) *slice {
	if l.byStart[start] == nil {
		l.byStart[start] = &slice{}
	}
	return l.byStart[start]
}

func (l *load) widen() {
	narrow := l.byStart
	l.width = widthAfter(l.width)
	l.byStart = map[int64]*slice{}
	for _, start := range slices.Sorted(maps.Keys(narrow)) {
		l.sliceFrom(start - start%l.width).merge(narrow[start])
	}
}

func (l *load) fill(r *Report) {
	filled := Load{SliceSeconds: time.Duration(l.width).Seconds(), Slices: []Slice{}, Clients: []string{}}
	indexes := map[string]int{}
	for _, start := range slices.Sorted(maps.Keys(l.byStart)) {
		s := l.byStart[start]
		// The first slice of 1970 starts at 0, which would read as no time.
		row := Slice{Start: clock.In(r.zone, max(start, 1)), Calls: s.calls, Seconds: roundSum(s.inFlight.Seconds()), Failed: s.failed, Slow: s.slow.named()}
		for _, part := range s.clients {
			client := part.client
			index, isListed := indexes[client.name]
			if !isListed {
				index = len(filled.Clients)
				indexes[client.name] = index
				filled.Clients = append(filled.Clients, client.name)
			}
			row.Clients = append(row.Clients, ClientLoad{Client: index, Calls: part.calls, Seconds: roundSum(part.inFlight.Seconds())})
		}
		filled.Slices = append(filled.Slices, row)
	}
	r.Activity.Load = filled
}
