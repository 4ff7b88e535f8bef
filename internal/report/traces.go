package report

import (
	"cmp"
	"encoding/hex"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// Traces are dropped only when there are more than maxHeld, or they have grown by growthBytes.
	maxHeld     = 1500
	growthBytes = 4 << 20
	// The longest stay, and so do the newest, whose other parts may be about to come.
	maxLongest = 400
	maxNewest  = 50
	maxSlowest = 20
	// Each kept trace has this many bytes for its spans, and as many for its entries.
	traceBytes = 12 << 10
)

// TraceList is the longest requests, with their waterfalls.
type TraceList struct {
	Slowest []Trace `json:"slowest"`
	// Kept holds more of them for the page, with some of each stall, incident and kind of failure.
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

// KeptTrace is a trace with all else that the page shows of it.
type KeptTrace struct {
	Trace
	End time.Time `json:"end"`
	// Caller is the client as incidents name it.
	Caller string `json:"caller"`
	// Message is that of the response's status.
	Message  string        `json:"message"`
	Webhooks []WebhookCall `json:"webhooks"`
	// Entries are those that carry the trace's id.
	Entries        []TraceEntry `json:"entries"`
	EntriesLeftOut int          `json:"entries_left_out"`
}

// traces keeps requests with all that the page shows of them: the longest, and a sample of the rest (tracesample.go).
type traces struct {
	ignoresRequests
	keepEntries  bool
	held         []*keptRequest
	byTrace      map[[16]byte][]*keptRequest
	waiting      waitingEntries
	webhookTimes *webhookTimes
	filtering    filtering
	// isChosen applies the report's filter.
	isChosen func(*request.Request) bool
	// parts counts the parts that have been kept.
	parts int64
	// grownBytes is about how much has been added since traces were last dropped.
	grownBytes int
	// floor is the rank that it takes to be among the longest, once there have been too many.
	floor time.Duration
}

// keptRequest is a request with the details that are too large to keep for all.
type keptRequest struct {
	*request.Request
	// order is the number of its latest part, among all that were kept.
	order int64
	// removed says that it is only waiting to be taken out of the list of those held.
	removed bool
	// standsFor is, for each grouping, the dropped traces of its group.
	standsFor [groupingCount]extent

	path      string
	userAgent string
	address   string
	auditID   string
	calls     webhookCalls

	waterfalls []waterfall
	spanBytes  int

	entries        []keptEntry
	entryBytes     int
	entriesLeftOut int
}

func (k *keptRequest) bytes() int { return k.spanBytes + k.entryBytes }

// keepAlone keeps a request of which a Joiner shows no part, because it was fast and did not fail.
func keepAlone(part *request.Part) *keptRequest {
	r, spans := request.Alone(part)
	kept := &keptRequest{Request: r}
	kept.addPart(part, spans)
	return kept
}

func newTraces(keepEntries bool) *traces {
	return &traces{keepEntries: keepEntries, byTrace: map[[16]byte][]*keptRequest{}, webhookTimes: newWebhookTimes(), floor: -1}
}

// rank puts a watch that failed after an hour behind all that was slow.
func rank(r *request.Request) time.Duration {
	if r.LongRunning {
		return 0
	}
	return r.Length()
}

func longestFirst(a, b *keptRequest) int {
	return cmp.Or(cmp.Compare(rank(b.Request), rank(a.Request)), cmp.Compare(a.order, b.order))
}

func isWorthKeeping(r *request.Request) bool {
	return r.IsSlow() || r.IsFailure() || len(failedWebhookCalls(r)) > 0
}

// Joined keeps a part of a request that was slow or failed.
func (t *traces) Joined(r *request.Request, part *request.Part, spans []request.Span) {
	t.webhookTimes.joined(r, spans)
	if !isWorthKeeping(r) {
		t.drop(r)
		return
	}
	kept := t.find(r)
	if kept == nil {
		// Only the page shows more than the longest.
		if !t.keepEntries && rank(r) <= t.floor {
			return
		}
		kept = &keptRequest{Request: r}
		t.insert(kept)
	}
	before := kept.bytes()
	kept.addPart(part, spans)
	t.partAdded(kept, before)
}

// keepWebhookFailure keeps a fast request for which a webhook failed open, or which one rejected.
func (t *traces) keepWebhookFailure(part *request.Part) {
	if !part.IsTimed() || part.IsNotable(request.Slow) || !showsWebhookFailure(part) {
		return
	}
	kept := keepAlone(part)
	isSame := func(other *keptRequest) bool { return other.Overlaps(kept.Interval, 0) }
	if t.isChosen(kept.Request) && !slices.ContainsFunc(t.byTrace[kept.TraceID], isSame) {
		t.insert(kept)
		t.partAdded(kept, 0)
	}
}

// partAdded gives a trace that has grown the entries that waited for it, and drops others if need be.
func (t *traces) partAdded(kept *keptRequest, bytesBefore int) {
	t.parts++
	kept.order = t.parts
	if t.keepEntries {
		t.waiting.handTo(kept)
	}
	t.grownBytes += kept.bytes() - bytesBefore
	if len(t.held) > maxHeld || t.grownBytes > growthBytes {
		t.makeRoom()
	}
}

// Merged moves what is kept of parts that stood alone to the request that they belong to.
func (t *traces) Merged(alone, into *request.Request) {
	t.webhookTimes.merged(alone, into)
	from := t.drop(alone)
	if from == nil {
		return
	}
	to := t.find(into)
	if to == nil {
		moved := *from
		moved.Request = into
		moved.removed = false
		t.insert(&moved)
		return
	}
	if to.spanBytes+from.spanBytes <= traceBytes {
		to.waterfalls = append(to.waterfalls, from.waterfalls...)
		to.spanBytes += from.spanBytes
	}
	to.calls.addAll(from.calls)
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

// insert holds a request. It stays open, so that it can be shown whole.
func (t *traces) insert(kept *keptRequest) {
	t.held = append(t.held, kept)
	t.byTrace[kept.TraceID] = append(t.byTrace[kept.TraceID], kept)
	kept.Pinned = true
}

// remove forgets all of a request that is not to be reported on.
func (t *traces) remove(r *request.Request) {
	t.filtering.addRequest(r)
	delete(t.webhookTimes.pending, r)
	t.drop(r)
}

// drop gives up a request's trace. It returns what was kept of it, or nil.
func (t *traces) drop(r *request.Request) *keptRequest {
	kept := t.find(r)
	if kept == nil {
		return nil
	}
	t.byTrace[r.TraceID] = slices.DeleteFunc(t.byTrace[r.TraceID], func(other *keptRequest) bool { return other == kept })
	if len(t.byTrace[r.TraceID]) == 0 {
		delete(t.byTrace, r.TraceID)
	}
	kept.removed = true
	r.Pinned = false
	return kept
}

// sortHeld ranks the traces. A part that is not notable, such as the audit event of a watch, can have changed one since it was kept.
func (t *traces) sortHeld() {
	t.held = slices.DeleteFunc(t.held, isRemoved)
	slices.SortFunc(t.held, longestFirst)
}

func isRemoved(kept *keptRequest) bool { return kept.removed }

// makeRoom drops all traces but the longest, the newest and, for the page, a sample of the rest.
func (t *traces) makeRoom() {
	t.grownBytes = 0
	t.sortHeld()
	if len(t.held) <= maxLongest {
		return
	}
	t.floor = rank(t.held[maxLongest-1].Request)
	chosen := map[*keptRequest]bool{}
	for i, kept := range t.held {
		chosen[kept] = i < maxLongest || kept.order > t.parts-maxNewest
	}
	if t.keepEntries {
		sampleTraces(t.held, chosen)
	}
	for _, kept := range t.held {
		if !chosen[kept] {
			t.drop(kept.Request)
		}
	}
	t.held = slices.DeleteFunc(t.held, isRemoved)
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
	k.calls.addSpans(k.Request, spans)
}

func (t *traces) fill(r *Report) {
	r.TraceList = TraceList{Slowest: []Trace{}}
	t.sortHeld()
	for _, kept := range t.held {
		if !isWorthKeeping(kept.Request) {
			continue
		}
		trace := kept.keptTrace(r.zone)
		r.Kept = append(r.Kept, trace)
		if trace.Slow && len(r.Slowest) < maxSlowest {
			r.Slowest = append(r.Slowest, trace.Trace)
		}
	}
}

func (k *keptRequest) keptTrace(zone *time.Location) KeptTrace {
	calls := append(webhookCalls{}, k.calls...)
	calls.addAll(failedWebhookCalls(k.Request))
	return KeptTrace{
		Trace:          k.trace(zone),
		End:            clock.In(zone, k.End),
		Caller:         diagnose.ClientOf(k.Request).Name(),
		Message:        k.StatusMessage,
		Webhooks:       calls,
		Entries:        k.listEntries(zone),
		EntriesLeftOut: k.entriesLeftOut,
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
