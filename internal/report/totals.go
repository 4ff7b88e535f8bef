package report

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// unknownName stands for a client or resource that the log does not name.
const unknownName = "(not logged)"

// Totals sums up the requests that were slow or failed.
type Totals struct {
	SlowRequests      int64 `json:"slow_requests"`
	UnattachedBlocks  int64 `json:"unattached_blocks"`
	LongRunning       int64 `json:"long_running"`
	FailedRequests    int64 `json:"failed_requests"`
	ThrottledRequests int64 `json:"throttled_requests"`

	Causes       []Cause   `json:"causes"`
	Clients      []Share   `json:"clients"`
	Resources    []Share   `json:"resources"`
	SlowWebhooks []Share   `json:"slow_webhooks"`
	Failures     []Failure `json:"failures"`
}

// Cause sums up what was slow for one reason.
type Cause struct {
	Cause            string  `json:"cause"`
	Requests         int64   `json:"requests"`
	Seconds          float64 `json:"seconds"`
	UnattachedBlocks int64   `json:"unattached_blocks"`
}

// Share sums up the slow requests of a client, for a resource, or behind a webhook.
type Share struct {
	Name       string           `json:"name"`
	Requests   int64            `json:"requests"`
	Seconds    float64          `json:"seconds"`
	MaxSeconds float64          `json:"max_seconds"`
	Causes     map[string]int64 `json:"causes"`
}

// Failure counts like requests that ended with 5xx or 429.
type Failure struct {
	Status  int    `json:"status"`
	Request string `json:"request"`
	Client  string `json:"client"`
	Count   int64  `json:"count"`
}

// byCause is a count for each cause.
type byCause [cause.Count]int64

func (b *byCause) named() map[string]int64 {
	named := map[string]int64{}
	for c, count := range b {
		if count > 0 {
			named[cause.Cause(c).String()] = count
		}
	}
	return named
}

type totals struct {
	ignoresEntries
	longRunning int64
	failed      int64
	throttled   int64
	requests    byCause
	unattached  byCause
	seconds     [cause.Count]float64
	clients     profile.Tally[share]
	resources   profile.Tally[share]
	failures    profile.Tally[Failure]
}

type share struct {
	requests   int64
	seconds    float64
	maxSeconds float64
	causes     byCause
}

func (s *share) add(why cause.Cause, seconds float64) {
	s.requests++
	s.causes[why]++
	s.seconds += seconds
	s.maxSeconds = max(s.maxSeconds, seconds)
}

func newTotals() *totals {
	shares := profile.NewTally(maxNames, func(s *share) float64 { return s.seconds })
	return &totals{
		clients:   shares,
		resources: shares,
		failures:  profile.NewTally(maxNames, func(f *Failure) float64 { return float64(f.Count) }),
	}
}

func (t *totals) addRequest(r *request.Request) {
	if r.IsFailure() {
		t.addFailure(r)
	} else if r.LongRunning && r.HasBlock() {
		t.longRunning++
	}
	if r.IsSlow() {
		t.addSlow(r)
	}
}

func (t *totals) addSlow(r *request.Request) {
	why := r.Cause()
	seconds := r.Length().Seconds()
	if r.IsUnattached() {
		t.unattached[why]++
		return
	}
	t.requests[why]++
	t.seconds[why] += seconds
	t.clients.Row(cmp.Or(r.Client(), unknownName)).add(why, seconds)
	t.resources.Row(cmp.Or(r.QualifiedResource(), unknownName)).add(why, seconds)
}

func (t *totals) addFailure(r *request.Request) {
	if r.Status == http.StatusTooManyRequests {
		t.throttled++
	} else {
		t.failed++
	}
	name := r.Name()
	client := r.Client()
	failure := t.failures.Row(strconv.Itoa(r.Status) + "\x00" + name + "\x00" + client)
	*failure = Failure{Status: r.Status, Request: name, Client: client, Count: failure.Count + 1}
}

func (t *totals) fill(r *Report) {
	r.Totals = Totals{
		LongRunning:       t.longRunning,
		FailedRequests:    t.failed,
		ThrottledRequests: t.throttled,
		Causes:            t.listCauses(),
		Clients:           listShares(r, "clients", &t.clients),
		Resources:         listShares(r, "resources", &t.resources),
		Failures:          []Failure{},
	}
	for _, c := range r.Causes {
		r.SlowRequests += c.Requests
		r.UnattachedBlocks += c.UnattachedBlocks
	}
	for _, named := range t.failures.Heaviest(maxListed) {
		r.Failures = append(r.Failures, *named.Row)
	}
	if t.failures.Pruned {
		r.approximate("failures")
	}
}

func (t *totals) listCauses() []Cause {
	causes := []Cause{}
	for c := range cause.Count {
		if t.requests[c]+t.unattached[c] > 0 {
			causes = append(causes, Cause{c.String(), t.requests[c], roundSum(t.seconds[c]), t.unattached[c]})
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(b.UnattachedBlocks, a.UnattachedBlocks))
	})
	return causes
}

// listShares returns the list that the report has under a key.
func listShares(r *Report, key string, shares *profile.Tally[share]) []Share {
	if shares.Pruned {
		r.approximate(key)
	}
	list := []Share{}
	for _, named := range shares.Heaviest(maxListed) {
		s := named.Row
		list = append(list, Share{named.Name, s.requests, roundSum(s.seconds), s.maxSeconds, s.causes.named()})
	}
	return list
}

// roundSum drops the noise that adding floats leaves below a microsecond.
func roundSum(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }
