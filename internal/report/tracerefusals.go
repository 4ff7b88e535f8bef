package report

import (
	"cmp"
	"hash/maphash"
	"maps"
	"math/bits"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	maxRefusalRuns = 300
	// samplesOfRun is how many requests are kept of one run, and samplesOfIncident how many are shown for one incident.
	samplesOfRun      = 3
	samplesOfIncident = 12
	// minLoop is the size at which a run begins to look like a retry loop. Healthy clients get the odd 404 or 409 all day.
	minLoop = 8
)

// refusals samples the fast requests that got 4xx, so that a retry loop or a storm of 401s has some traces too.
type refusals struct {
	// total counts all requests with such a status, of which the page must say that it holds only some.
	total int64
	runs  map[refusalKey]refusalRun
	seed  maphash.Seed
	// isChosen applies the report's filter.
	isChosen func(*request.Request) bool
}

// refusalKey stands for one client's refusals with one status in one minute.
type refusalKey struct {
	minute int64
	status int
	client uint64
}

type refusalRun struct {
	count   uint64
	lastEnd int64
	samples []*keptRequest
}

func newRefusals(isChosen func(*request.Request) bool) *refusals {
	return &refusals{runs: map[refusalKey]refusalRun{}, seed: maphash.MakeSeed(), isChosen: isChosen}
}

func (s *refusals) addEntry(e *entry) {
	part := e.Part
	if part == nil || part.Status < http.StatusBadRequest || !part.IsTimed() || part.IsNotable(request.Slow) {
		return
	}
	key := refusalKey{
		minute: part.End / int64(time.Minute),
		status: part.Status,
		client: maphash.Comparable(s.seed, [...]string{part.User, part.UserAgent}),
	}
	run := s.runs[key]
	run.count++
	run.lastEnd = part.End
	// Sampling at each power of two costs little, and the last samples lie in the thick of the run.
	if bits.OnesCount64(run.count) == 1 && (run.count >= minLoop || part.Status == http.StatusUnauthorized) {
		sample := keepAlone(part)
		sample.addEntry(keepEntry(e))
		run.samples = append(run.samples, sample)
		run.samples = slices.Delete(run.samples, 0, max(len(run.samples)-samplesOfRun, 0))
	}
	s.runs[key] = run
	if len(s.runs) > maxRefusalRuns {
		for _, lighter := range s.largestFirst()[maxRefusalRuns/2:] {
			delete(s.runs, lighter)
		}
	}
}

func (s *refusals) addRequest(r *request.Request) {
	if r.Status >= http.StatusBadRequest && !r.IsFailure() {
		s.total++
	}
}

func (s *refusals) largestFirst() []refusalKey {
	return slices.SortedFunc(maps.Keys(s.runs), func(a, b refusalKey) int {
		return cmp.Or(cmp.Compare(s.runs[b].count, s.runs[a].count), cmp.Compare(s.runs[b].lastEnd, s.runs[a].lastEnd))
	})
}

// fill adds to the page's traces the samples that show an incident.
func (s *refusals) fill(r *Report) {
	r.Activity.RefusedRequests = s.total
	isListed := map[string]bool{}
	for i := range r.Kept {
		isListed[r.Kept[i].TraceID] = true
	}
	var samples []*keptRequest
	for _, key := range s.largestFirst() {
		samples = append(samples, s.runs[key].samples...)
	}
	samples = slices.DeleteFunc(samples, func(sample *keptRequest) bool { return !s.isChosen(sample.Request) })
	for i := range r.Incidents {
		shown := 0
		for _, sample := range samples {
			if shown == samplesOfIncident || !showsIncident(sample.Request, &r.Incidents[i], r.zone) {
				continue
			}
			trace := sample.keptTrace(r.zone)
			if !isListed[trace.TraceID] {
				isListed[trace.TraceID] = true
				r.Kept = append(r.Kept, trace)
				shown++
			}
		}
	}
}

// showsIncident reports whether a refused request is one of those that an incident is about.
func showsIncident(refused *request.Request, incident *diagnose.Incident, zone *time.Location) bool {
	if clock.In(zone, refused.End).Before(incident.Start) || clock.In(zone, refused.Start).After(incident.End) {
		return false
	}
	if refused.Status == http.StatusUnauthorized {
		return strings.HasPrefix(incident.Kind, "authentication.") || strings.HasPrefix(incident.Kind, "clock.")
	}
	return slices.Contains(incident.Culprits, diagnose.Culprit{Type: "client", Name: diagnose.ClientOf(refused).Name()})
}
