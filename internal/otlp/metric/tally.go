package metric

import (
	"net/http"
	"slices"
	"time"
)

// outcome is how a request ended.
type outcome uint8

const (
	succeeded outcome = iota
	unauthorized
	forbidden
	notFound
	conflict
	throttled
	otherClientError
	internalError
	unavailable
	timedOut
	otherServerError
	outcomeCount
)

// errorTypes are the values of error.type. A proxied request can end with any status, so the rare ones are grouped.
var errorTypes = [outcomeCount]string{"", "401", "403", "404", "409", "429", "4xx", "500", "503", "504", "5xx"}

func outcomeOf(status int) outcome {
	switch status {
	case http.StatusUnauthorized:
		return unauthorized
	case http.StatusForbidden:
		return forbidden
	case http.StatusNotFound:
		return notFound
	case http.StatusConflict:
		return conflict
	case http.StatusTooManyRequests:
		return throttled
	case http.StatusInternalServerError:
		return internalError
	case http.StatusServiceUnavailable:
		return unavailable
	case http.StatusGatewayTimeout:
		return timedOut
	}
	switch {
	case status >= http.StatusInternalServerError:
		return otherServerError
	case status >= http.StatusBadRequest:
		return otherClientError
	}
	return succeeded
}

func (o outcome) isRefusal() bool { return o >= unauthorized && o <= otherClientError }

// bounds are the upper ends of the histogram's buckets. They hold the apiserver's objectives of 1 s and 30 s, and its timeout.
var bounds = [...]time.Duration{
	5 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute,
}

// sample is one finished request.
type sample struct {
	outcome outcome
	// isTimed is false for a request that lasts by design, which stays out of the histogram.
	isTimed bool
	length  time.Duration
	end     int64
	// trace is set if the request is to be an exemplar.
	trace [16]byte
}

// tally sums up the requests of one call.
type tally struct {
	counts  [outcomeCount]int64
	buckets [len(bounds) + 1]uint64
	// nanoseconds is a float so that it cannot overflow. Up to 104 days its sum is exact, whatever the order.
	nanoseconds float64
	// exemplars holds the latest slow request of each bucket. It is nil until there is one.
	exemplars *[len(bounds) + 1]sample
}

func (t *tally) add(s sample) {
	t.counts[s.outcome]++
	if s.isTimed {
		t.addLength(s.length)
		t.addExemplar(s)
	}
}

func bucketOf(length time.Duration) int {
	bucket, _ := slices.BinarySearch(bounds[:], length)
	return bucket
}

func (t *tally) addLength(length time.Duration) {
	t.buckets[bucketOf(length)]++
	t.nanoseconds += float64(length)
}

func (t *tally) addExemplar(s sample) {
	if s.trace == [16]byte{} {
		return
	}
	if t.exemplars == nil {
		t.exemplars = new([len(bounds) + 1]sample)
	}
	latest := &t.exemplars[bucketOf(s.length)]
	if s.end >= latest.end {
		*latest = s
	}
}

func (t *tally) merge(added *tally) {
	for i, count := range added.counts {
		t.counts[i] += count
	}
	for i, count := range added.buckets {
		t.buckets[i] += count
	}
	t.nanoseconds += added.nanoseconds
	if added.exemplars == nil {
		return
	}
	for _, s := range added.exemplars {
		t.addExemplar(s)
	}
}

// timeAsHeavyAsARequest lets a client with few but slow requests outweigh one with some fast ones.
const timeAsHeavyAsARequest = 50 * time.Millisecond

// demand is how much some requests deserve a series of their own.
type demand struct {
	weight float64
	// wasServed says that not all of them were refused. Any client can make up names in requests that are.
	wasServed bool
}

func (d *demand) add(more demand) {
	d.weight += more.weight
	d.wasServed = d.wasServed || more.wasServed
}

func (s sample) demand() demand {
	d := demand{weight: 1, wasServed: !s.outcome.isRefusal()}
	if s.isTimed {
		d.weight += float64(s.length) / float64(timeAsHeavyAsARequest)
	}
	return d
}

func (t *tally) demand() demand {
	d := demand{weight: t.nanoseconds / float64(timeAsHeavyAsARequest)}
	for o := range outcomeCount {
		if t.counts[o] > 0 {
			d.add(demand{weight: float64(t.counts[o]), wasServed: !o.isRefusal()})
		}
	}
	return d
}
