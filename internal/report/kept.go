package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const (
	maxKept    = 400
	maxSlowest = 20
	// Each kept trace has this many bytes for its spans, and as many for its entries.
	traceBytes = 12 << 10
	spanBytes  = 128 // of a Span without its text
)

// kept holds the longest operations with their waterfalls.
type kept struct {
	longest []*operation // longest first
	byTrace map[pcommon.TraceID][]*operation
}

// detail is what only a kept operation holds.
type detail struct {
	path, userAgent, address, auditID string
	waterfalls                        []waterfall
	spanBytes                         int
	entries                           []entry
	entryBytes, entriesLeftOut        int
}

// waterfall is one tree. Its spans' offsets count from its start.
type waterfall struct {
	root  pcommon.SpanID
	role  role
	start int64
	spans []Span
}

// offer keeps a tree of an operation that is among the longest.
func (k *kept) offer(o *operation, t tree, as role) {
	worthShowing := o.isSlow() || o.isFailure()
	if o.detail == nil && (!worthShowing || len(k.longest) == maxKept && rank(o) <= rank(k.longest[maxKept-1])) {
		return
	}
	d := cmp.Or(o.detail, &detail{})
	if k.drop(o); !worthShowing {
		return
	}
	k.insert(o, d)
	d.add(t, as)
	if len(k.longest) > maxKept {
		k.drop(k.longest[maxKept])
	}
}

// rank puts a watch that failed after an hour behind all that was slow.
func rank(o *operation) time.Duration {
	if o.longRunning {
		return 0
	}
	return o.length()
}

func (k *kept) insert(o *operation, d *detail) {
	if k.byTrace == nil {
		k.byTrace = map[pcommon.TraceID][]*operation{}
	}
	i, _ := slices.BinarySearchFunc(k.longest, rank(o)-1, func(other *operation, r time.Duration) int { return cmp.Compare(r, rank(other)) })
	k.longest, k.byTrace[o.trace], o.detail = slices.Insert(k.longest, i, o), append(k.byTrace[o.trace], o), d
}

func (k *kept) drop(o *operation) {
	if o.detail == nil {
		return
	}
	is := func(other *operation) bool { return other == o }
	k.longest, o.detail = slices.DeleteFunc(k.longest, is), nil
	if k.byTrace[o.trace] = slices.DeleteFunc(k.byTrace[o.trace], is); len(k.byTrace[o.trace]) == 0 {
		delete(k.byTrace, o.trace)
	}
}

// transfer moves what is kept of a part to the operation that absorbed it.
func (k *kept) transfer(part, whole *operation) {
	d := part.detail
	if d == nil {
		return
	}
	if k.drop(part); whole.detail == nil {
		k.insert(whole, d)
		return
	}
	if whole.detail.spanBytes+d.spanBytes <= traceBytes {
		whole.detail.waterfalls = append(whole.detail.waterfalls, d.waterfalls...)
		whole.detail.spanBytes += d.spanBytes
	}
	for _, e := range d.entries {
		whole.detail.addEntry(e)
	}
	whole.detail.entriesLeftOut += d.entriesLeftOut
}

func (d *detail) add(t tree, as role) {
	attrs := t.root().Attributes()
	fill := func(field *string, key string) {
		if *field == "" {
			*field = keep(describe.TextOf(attrs, key), longText)
		}
	}
	fill(&d.path, attr.URLPath)
	fill(&d.userAgent, attr.UserAgent)
	fill(&d.address, attr.ClientAddress)
	fill(&d.auditID, attr.AuditID)

	w := waterfall{root: t.root().SpanID(), role: as, start: int64(t.root().StartTimestamp())}
	rows := map[pcommon.SpanID]int{}
	// A request has few roots other than side blocks, and they are always shown.
	for i := t.from; i < t.to && (d.spanBytes < traceBytes || i == t.from && as != sideBlock); i++ {
		s := t.spans.At(i)
		row := newSpan(s, w.start)
		if parent, ok := rows[s.ParentSpanID()]; ok {
			row.Depth, row.Layer = w.spans[parent].Depth+1, cmp.Or(row.Layer, w.spans[parent].Layer)
		}
		rows[s.SpanID()], w.spans = len(w.spans), append(w.spans, row)
		d.spanBytes += spanBytes + len(row.Name) + len(row.Detail) + len(row.Error)
	}
	if len(w.spans) > 0 {
		d.waterfalls = append(d.waterfalls, w)
	}
}

func newSpan(s ptrace.Span, origin int64) Span {
	attrs := s.Attributes()
	row := Span{
		Name: keep(s.Name(), nameText), Type: keep(describe.TextOf(attrs, attr.SpanType), shortText),
		OffsetSeconds: time.Duration(int64(s.StartTimestamp()) - origin).Seconds(), Seconds: intervalOf(s).length().Seconds(),
		Detail: keep(cmp.Or(describe.TextOf(attrs, attr.WebhookName), describe.TextOf(attrs, attr.StorageKey), latencies(attrs)), longText),
		Failed: s.Status().Code() == ptrace.StatusCodeError, Error: keep(s.Status().Message(), longText),
		EndEstimated: describe.BoolOf(attrs, attr.EndEstimated),
	}
	switch {
	case describe.TextOf(attrs, attr.WebhookName) != "":
		row.Layer = cause.Webhook.String()
	case describe.TextOf(attrs, attr.DBSystem) != "":
		row.Layer = cause.Etcd.String()
	case row.Name == "Writing http response done", row.Name == "SerializeObject":
		row.Layer = cause.Response.String()
	}
	return row
}

// latencies lists an audit event's annotations, which have no start and so can have no bar.
func latencies(attrs pcommon.Map) string {
	var parts []string
	for key, value := range attrs.All() {
		if layer, ok := strings.CutPrefix(key, attr.LatencyPrefix); ok && layer != "total" && value.Double() >= 0.001 {
			parts = append(parts, prefix(layer, shortText)+" "+formatSeconds(value.Double()))
		}
	}
	return strings.Join(parts, ", ")
}

func (k *kept) report(r *Report, zone *time.Location) {
	r.Slowest, r.traces = []Trace{}, []pageTrace{}
	for _, o := range k.longest {
		t := newTrace(o, zone)
		r.traces = append(r.traces, pageTrace{t, o.detail.listEntries(zone), o.detail.entriesLeftOut})
		if t.Slow && len(r.Slowest) < maxSlowest {
			r.Slowest = append(r.Slowest, t)
		}
	}
}

func newTrace(o *operation, zone *time.Location) Trace {
	d := o.detail
	t := Trace{
		TraceID: o.trace.String(), Name: o.name(), Start: timeIn(zone, o.start), Seconds: o.length().Seconds(),
		Cause: o.cause().String(), Slow: o.isSlow(), Unattached: !o.isRequest(), Incomplete: o.incomplete, Status: int(o.status),
		Client: o.client(), Resource: o.resource, Webhook: o.webhook,
		Path: d.path, UserAgent: d.userAgent, Address: d.address, AuditID: d.auditID, Spans: []Span{},
	}
	slices.SortStableFunc(d.waterfalls, func(a, b waterfall) int { return cmp.Or(cmp.Compare(a.role, b.role), cmp.Compare(a.start, b.start)) })
	for _, w := range d.waterfalls {
		for _, s := range w.spans {
			s.OffsetSeconds = roundSum(s.OffsetSeconds + time.Duration(w.start-o.start).Seconds())
			t.Spans = append(t.Spans, s)
		}
	}
	t.SpansLeftOut = int(o.spans) - len(t.Spans)
	return t
}
