package request

import (
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// Audited is a set of the slow and failed requests that have an audit event. It serves a
// caller that reads in no order of time, and so cannot use a Joiner. Its size is fixed:
// it holds a million requests, and when it is full it takes up to 1 in 700 others for one of them.
type Audited struct {
	byID   idFilter
	byTime idFilter
}

// LineKey is what an Audited needs to know of an HTTP line. It shares no memory with the line.
type LineKey struct {
	hasAuditID bool
	digests    [][16]byte
}

// Add takes any part, and keeps the audit events of slow and failed requests.
func (a *Audited) Add(part *Part) {
	if part.Kind != AuditEvent || !part.IsTimed() || !part.IsNotable(Slow) {
		return
	}
	a.byID.add(digestOfID(part))
	a.byTime.add(digestOfTime(part, part.End))
}

// Has reports whether a line's request is in the set.
func (a *Audited) Has(line LineKey) bool {
	if line.hasAuditID {
		return slices.ContainsFunc(line.digests, a.byID.has)
	}
	return slices.ContainsFunc(line.digests, a.byTime.has)
}

// KeyOfLine returns the key of an HTTP line that IsTimed.
func KeyOfLine(line *Part) LineKey {
	if line.AuditID != "" {
		return LineKey{hasAuditID: true, digests: [][16]byte{digestOfID(line)}}
	}
	// The audit event can have ended in the interval before or after the line's.
	var key LineKey
	for _, shift := range [...]time.Duration{-unlinkedSlack, 0, unlinkedSlack} {
		key.digests = append(key.digests, digestOfTime(line, line.End+int64(shift)))
	}
	return key
}

func digestOfID(part *Part) [16]byte {
	trace := id.FromAudit(part.AuditID)
	return id.Of(hex.EncodeToString(trace[:]), decodePath(part.Path)).Trace()
}

// digestOfTime stands for the requests to a URI that ended in one short interval.
func digestOfTime(part *Part, end int64) [16]byte {
	interval := strconv.FormatInt(end/int64(unlinkedSlack), 10)
	return id.Of(decodePath(part.Path), part.Query, interval).Trace()
}
