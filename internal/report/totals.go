package report

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// unknownName stands for a client or resource that the log does not name.
const unknownName = "(not logged)"

// totals counts settled operations.
type totals struct {
	timeline                       *timeline
	longRunning, failed, throttled int64
	requests, unattached           byCause
	seconds                        [cause.Count]float64
	clients, resources, webhooks   tally[share]
	failures                       tally[Failure]
	stalls                         stalls
}

type share struct {
	requests            int64
	seconds, maxSeconds float64
	causes              byCause
}

func newTotals(t *timeline) totals {
	shares := tally[share]{limit: maxNames, weight: func(s *share) float64 { return s.seconds }}
	return totals{
		timeline: t, clients: shares, resources: shares, webhooks: shares,
		failures: tally[Failure]{limit: maxNames, weight: func(f *Failure) float64 { return float64(f.Count) }},
	}
}

func (t *totals) add(o *operation) {
	if o.isFailure() {
		t.addFailure(o)
	} else if o.longRunning {
		t.longRunning++
	}
	if !o.isSlow() {
		return
	}
	why, seconds := o.cause(), o.length().Seconds()
	t.stalls.add(o)
	t.timeline.at(o.end).slow[why]++
	if why == cause.Webhook && o.webhook != "" {
		t.webhooks.row(o.webhook).add(why, seconds)
	}
	if !o.isRequest() {
		t.unattached[why]++
		return
	}
	t.requests[why]++
	t.seconds[why] += seconds
	t.clients.row(cmp.Or(o.client(), unknownName)).add(why, seconds)
	t.resources.row(cmp.Or(o.resource, unknownName)).add(why, seconds)
}

func (t *totals) addFailure(o *operation) {
	if o.status == http.StatusTooManyRequests {
		t.throttled++
	} else {
		t.failed++
	}
	t.timeline.at(o.end).failed++
	name, client := o.name(), o.client()
	f := t.failures.row(strconv.Itoa(int(o.status)) + "\x00" + name + "\x00" + client)
	*f = Failure{Status: int(o.status), Request: name, Client: client, Count: f.Count + 1}
}

func (s *share) add(why cause.Cause, seconds float64) {
	s.requests++
	s.causes[why]++
	s.seconds += seconds
	s.maxSeconds = max(s.maxSeconds, seconds)
}

func (t *totals) report(r *Report, zone *time.Location) {
	r.LongRunning, r.FailedRequests, r.ThrottledRequests = t.longRunning, t.failed, t.throttled
	r.Causes, r.Failures = []Cause{}, []Failure{}
	for c := range cause.Count {
		r.SlowRequests += t.requests[c]
		r.UnattachedBlocks += t.unattached[c]
		if t.requests[c]+t.unattached[c] > 0 {
			r.Causes = append(r.Causes, Cause{c.String(), t.requests[c], roundSum(t.seconds[c]), t.unattached[c]})
		}
	}
	slices.SortStableFunc(r.Causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(b.UnattachedBlocks, a.UnattachedBlocks))
	})
	r.Clients, r.Resources, r.SlowWebhooks = listShares(&t.clients), listShares(&t.resources), listShares(&t.webhooks)
	for _, name := range t.failures.names(maxListed) {
		r.Failures = append(r.Failures, *t.failures.rows[name])
	}
	r.approximate(t.clients.pruned, "clients")
	r.approximate(t.resources.pruned, "resources")
	r.approximate(t.webhooks.pruned, "slow_webhooks")
	r.approximate(t.failures.pruned, "failures")
	t.stalls.report(r, zone)
}

func listShares(shares *tally[share]) []Share {
	list := []Share{}
	for _, name := range shares.names(maxListed) {
		s := shares.rows[name]
		list = append(list, Share{name, s.requests, roundSum(s.seconds), s.maxSeconds, s.causes.named()})
	}
	return list
}

// roundSum drops the noise that adding floats leaves below a microsecond.
func roundSum(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }
