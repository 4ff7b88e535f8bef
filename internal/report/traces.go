package report

import (
	"cmp"
	"encoding/hex"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	maxKept    = 400
	maxSlowest = 20
	// Each kept trace has this many bytes for its spans, and as many for its entries.
	traceBytes = 12 << 10
)

// TraceList is the longest requests, with their waterfalls.
type TraceList struct {
	Slowest []Trace `json:"slowest"`
	// Kept holds more of them, and their entries, for the page.
	Kept []KeptTrace `json:"-"`
}

// Trace is one request, or one block that names no request.
type Trace struct {
	TraceID      string    `json:"trace_id"`
	Name         string    `json:"name"`
	Start        time.Time `json:"start"`
	Seconds      float64   `json:"seconds"`
	Cause        string    `json:"cause"`
	Slow         bool      `json:"slow"`
	Unattached   bool      `json:"unattached"`
	Incomplete   bool      `json:"incomplete"`
	Status       int       `json:"status"`
	Client       string    `json:"client"`
	Resource     string    `json:"resource"`
	Webhook      string    `json:"webhook"`
	Path         string    `json:"path"`
	UserAgent    string    `json:"user_agent"`
	Address      string    `json:"address"`
	AuditID      string    `json:"audit_id"`
	Spans        []Span    `json:"spans"`
	SpansLeftOut int       `json:"spans_left_out"`
}

// KeptTrace is a trace with the log entries that carry its id.
type KeptTrace struct {
	Trace
	Entries        []TraceEntry `json:"entries"`
	EntriesLeftOut int          `json:"entries_left_out"`
}

// traces keeps the longest requests with all that the page shows of them.
type traces struct {
	ignoresRequests
	keepEntries bool
	// longest is sorted by rank, the highest first.
	longest []*keptRequest
	byTrace map[[16]byte][]*keptRequest
	waiting waitingEntries
}

// keptRequest is a request with the details that are too large to keep for all.
type keptRequest struct {
	*request.Request
	path      string
	userAgent string
	address   string
	auditID   string

	waterfalls []waterfall
	spanBytes  int

	entries        []keptEntry
	entryBytes     int
	entriesLeftOut int
}

func newTraces(keepEntries bool) *traces {
	return &traces{keepEntries: keepEntries, byTrace: map[[16]byte][]*keptRequest{}}
}

// rank puts a watch that failed after an hour behind all that was slow.
func rank(r *request.Request) time.Duration {
	if r.LongRunning {
		return 0
	}
	return r.Length()
}

// Joined keeps a part of a request that is among the longest.
func (t *traces) Joined(r *request.Request, part *request.Part, spans []request.Span) {
	kept := t.remove(r) // The part may have changed its rank.
	if !r.IsSlow() && !r.IsFailure() {
		return
	}
	if kept == nil {
		if len(t.longest) == maxKept && rank(r) <= rank(t.longest[maxKept-1].Request) {
			return
		}
		kept = &keptRequest{Request: r}
	}
	t.insert(kept)
	kept.addPart(part, spans)
	if len(t.longest) > maxKept {
		t.remove(t.longest[maxKept].Request)
	}
	if t.keepEntries && r.Pinned {
		t.waiting.handTo(kept)
	}
}

// Merged moves what is kept of parts that stood alone to the request that they belong to.
func (t *traces) Merged(alone, into *request.Request) {
	from := t.remove(alone)
	if from == nil {
		return
	}
	to := t.find(into)
	if to == nil {
		from.Request = into
		t.insert(from)
		return
	}
	if to.spanBytes+from.spanBytes <= traceBytes {
		to.waterfalls = append(to.waterfalls, from.waterfalls...)
		to.spanBytes += from.spanBytes
	}
	for _, e := range from.entries {
		to.addEntry(e)
	}
	to.entriesLeftOut += from.entriesLeftOut
}

func (t *traces) find(r *request.Request) *keptRequest {
	for _, kept := range t.byTrace[r.TraceID] {
		if kept.Request == r {
			return kept
		}
	}
	return nil
}

// insert places a request after those of the same rank. It stays open, so that it can be shown whole.
func (t *traces) insert(kept *keptRequest) {
	i, _ := slices.BinarySearchFunc(t.longest, rank(kept.Request)-1, func(other *keptRequest, wanted time.Duration) int {
		return cmp.Compare(wanted, rank(other.Request))
	})
	t.longest = slices.Insert(t.longest, i, kept)
	t.byTrace[kept.TraceID] = append(t.byTrace[kept.TraceID], kept)
	kept.Pinned = true
}

// remove returns what was kept of a request, or nil.
func (t *traces) remove(r *request.Request) *keptRequest {
	kept := t.find(r)
	if kept == nil {
		return nil
	}
	isKept := func(other *keptRequest) bool { return other == kept }
	t.longest = slices.DeleteFunc(t.longest, isKept)
	t.byTrace[r.TraceID] = slices.DeleteFunc(t.byTrace[r.TraceID], isKept)
	if len(t.byTrace[r.TraceID]) == 0 {
		delete(t.byTrace, r.TraceID)
	}
	r.Pinned = false
	return kept
}

func (k *keptRequest) addPart(part *request.Part, spans []request.Span) {
	fill := func(field *string, value string) {
		if *field == "" {
			*field = clip.Copy(value, clip.Long)
		}
	}
	fill(&k.path, part.Path)
	fill(&k.userAgent, part.UserAgent)
	fill(&k.address, part.Address)
	fill(&k.auditID, part.AuditID)
	k.addWaterfall(part, spans)
}

func (t *traces) fill(r *Report) {
	r.TraceList = TraceList{Slowest: []Trace{}}
	// A part that is not notable, such as the audit event of a watch, can have changed a request since it was ranked.
	slices.SortStableFunc(t.longest, func(a, b *keptRequest) int { return cmp.Compare(rank(b.Request), rank(a.Request)) })
	for _, kept := range t.longest {
		if !kept.IsSlow() && !kept.IsFailure() {
			continue
		}
		trace := kept.trace(r.zone)
		r.Kept = append(r.Kept, KeptTrace{trace, kept.listEntries(r.zone), kept.entriesLeftOut})
		if trace.Slow && len(r.Slowest) < maxSlowest {
			r.Slowest = append(r.Slowest, trace)
		}
	}
}

func (k *keptRequest) trace(zone *time.Location) Trace {
	repeated := k.dropRepeatedSpan()
	spans := k.listSpans()
	return Trace{
		TraceID:      hex.EncodeToString(k.TraceID[:]),
		Name:         k.Name(),
		Start:        clock.In(zone, k.Start),
		Seconds:      k.Length().Seconds(),
		Cause:        k.Cause().String(),
		Slow:         k.IsSlow(),
		Unattached:   k.IsUnattached(),
		Incomplete:   k.Incomplete,
		Status:       k.Status,
		Client:       k.Client(),
		Resource:     k.QualifiedResource(),
		Webhook:      k.Webhook,
		Path:         k.path,
		UserAgent:    k.userAgent,
		Address:      k.address,
		AuditID:      k.auditID,
		Spans:        spans,
		SpansLeftOut: k.SpanCount - repeated - len(spans),
	}
}
