package pipeline

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

const (
	// timeSamples is how many entries show the time of a batch or of an input's start.
	// The earliest counts, so that one wrong date cannot hold an input back.
	timeSamples = 4
	// digestBytes is how much of an input's text decides a tie.
	digestBytes = 4 << 10
)

// survey is what the start of an input shows.
type survey struct {
	evidence clock.Evidence
	// first is the time at which the input begins, or 0 if its start shows none.
	first          int64
	digest         [sha256.Size]byte
	hasAuditEvents bool
	hasHTTPLines   bool
}

// compare orders inputs by their first times, and then by their text, because the name of a pipe depends on its place among the arguments.
func (s *survey) compare(other *survey) int {
	return cmp.Or(cmp.Compare(s.first, other.first), bytes.Compare(s.digest[:], other.digest[:]))
}

// sampler parses a few entries ahead of the workers, to learn where an input stands in time.
type sampler struct {
	parser   format.Parser
	settings clock.Settings
}

func (s *sampler) survey(stream *read.Stream) survey {
	found := survey{evidence: stream.LookAhead()}
	head := stream.Peek(sniffBytes)
	found.digest = sha256.Sum256(head[:min(len(head), digestBytes)])

	c := newClock(found.evidence, s.settings)
	var sampled clock.Interval
	samples := 0
	read.Peek(head, func(e *entry.Entry) (enough bool) {
		if samples < timeSamples {
			at := s.timeOf(e, &c)
			sampled.Include(at)
			if at > 0 {
				samples++
			}
		}
		found.hasAuditEvents = found.hasAuditEvents || mayBeAuditEvent(e.Text)
		found.hasHTTPLines = found.hasHTTPLines || s.isHTTPLine(e, c)
		return false
	})
	found.first = sampled.Start
	return found
}

// isHTTPLine parses only an entry that has the latency of some version's HTTP line.
func (s *sampler) isHTTPLine(e *entry.Entry, c clock.Clock) bool {
	if !strings.Contains(e.Text, "latency") && !strings.Contains(e.Text, "s) ") {
		return false
	}
	return s.parser.Parse(e.Text, &c, clock.Stamp{UnixNano: e.Time}).HTTP != nil
}

// timeOfBatch returns the time at which a batch begins, or 0 if none of its entries has one.
func (s *sampler) timeOfBatch(batch read.Batch) int64 {
	var sampled clock.Interval
	stride := batch.Len()/timeSamples + 1
	for _, group := range batch.Groups {
		c := newClock(group.Evidence, s.settings)
		for i := 0; i < len(group.Entries); {
			at := s.timeOf(&group.Entries[i], &c)
			sampled.Include(at)
			if at > 0 {
				i += stride
			} else {
				i++
			}
		}
	}
	return sampled.Start
}

func (s *sampler) timeOf(e *entry.Entry, c *clock.Clock) int64 {
	return cmp.Or(s.parser.Parse(e.Text, c, clock.Stamp{UnixNano: e.Time}).Time, e.Time)
}
