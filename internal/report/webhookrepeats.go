package report

import (
	"hash/maphash"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// maxCounted is how many requests are remembered at least. Twice as many take about 2 MB.
const maxCounted = 50_000

// countedRequests remembers the latest requests that were counted, so that logs which overlap count each once.
type countedRequests struct {
	seed  maphash.Seed
	newer map[uint64]struct{}
	older map[uint64]struct{}
}

// requestIdentity includes the times, because a client can send one audit id with many requests.
type requestIdentity struct {
	trace [16]byte
	times clock.Interval
}

func newCountedRequests() countedRequests {
	return countedRequests{seed: maphash.MakeSeed(), newer: map[uint64]struct{}{}}
}

// add remembers a request, and reports whether it is new.
func (c *countedRequests) add(r *request.Request) bool {
	hash := maphash.Comparable(c.seed, requestIdentity{trace: r.TraceID, times: r.Interval})
	_, isNewer := c.newer[hash]
	_, isOlder := c.older[hash]
	if isNewer || isOlder {
		return false
	}
	if len(c.newer) == maxCounted {
		c.older = c.newer
		c.newer = map[uint64]struct{}{}
	}
	c.newer[hash] = struct{}{}
	return true
}
