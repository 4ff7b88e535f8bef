package report

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	entryText  = 4 << 10
	entryBytes = 160 // of an entry without its text
	// A generation of waiting entries ends at this size, and two are held.
	generationBytes = 1 << 20
	// entrySlack is how far outside its request an entry may be logged.
	entrySlack = time.Second
)

// entry is a log entry that carries a trace id.
type entry struct {
	at       int64
	path     uint64
	severity plog.SeverityNumber
	text     string
}

func newEntry(r plog.LogRecord) entry {
	return entry{
		at: int64(r.Timestamp()), path: hashPath(r.Attributes()), severity: r.SeverityNumber(),
		text: keep(cmp.Or(describe.TextOf(r.Attributes(), attr.Original), r.Body().Str()), entryText),
	}
}

func (e entry) belongsTo(o *operation) bool {
	return o.overlaps(interval{e.at, e.at}, entrySlack) && o.samePath(e.path)
}

func (d *detail) addEntry(e entry) {
	switch size := entryBytes + len(e.text); {
	case slices.Contains(d.entries, e):
	case d.entryBytes+size > traceBytes:
		d.entriesLeftOut++
	default:
		d.entries, d.entryBytes = append(d.entries, e), d.entryBytes+size
	}
}

func (d *detail) listEntries(zone *time.Location) []pageEntry {
	slices.SortStableFunc(d.entries, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
	list := []pageEntry{}
	for _, e := range d.entries {
		list = append(list, pageEntry{timeIn(zone, e.at), severityName(e.severity), e.text})
	}
	return list
}

// waitingEntries holds entries whose spans may yet come. Every request can have an audit
// event of its arrival, so those are held apart, where they cannot push out the rare ones.
type waitingEntries struct{ arrivals, rare generations }

// route gives a record to those of the kept operations with its trace id that it belongs to, or holds it.
func (w *waitingEntries) route(r plog.LogRecord, candidates []*operation) {
	if r.EventName() == attr.EventTrace {
		for _, o := range candidates {
			if slices.ContainsFunc(o.detail.waterfalls, func(w waterfall) bool { return w.root == r.SpanID() }) {
				o.detail.addEntry(newEntry(r))
			}
		}
		return
	}
	room := w.roomFor(r)
	if room == nil && len(candidates) == 0 {
		return
	}
	e := newEntry(r)
	for _, o := range candidates {
		if e.belongsTo(o) {
			o.detail.addEntry(e)
			room = nil
		}
	}
	if room != nil {
		room.add(r.TraceID(), e)
	}
}

// roomFor returns nil for a request that ended fast and well: it will never have a span.
func (w *waitingEntries) roomFor(r plog.LogRecord) *generations {
	if event := r.EventName(); event != attr.EventAudit && event != attr.EventRequest {
		return &w.rare
	}
	attrs := r.Attributes()
	seconds, finished := attrs.Get(attr.Duration)
	if !finished {
		return &w.arrivals
	}
	length := time.Duration(seconds.Double() * float64(time.Second))
	if request.Notable(int(describe.IntOf(attrs, attr.StatusCode)), length, request.Slow, length >= request.Slow && describe.BoolOf(attrs, attr.LongRunning)) {
		return &w.rare
	}
	return nil
}

func (w *waitingEntries) handTo(o *operation) {
	for _, held := range [...]map[pcommon.TraceID][]entry{w.arrivals.older, w.arrivals.newer, w.rare.older, w.rare.newer} {
		if entries := held[o.trace]; len(entries) > 0 {
			held[o.trace] = slices.DeleteFunc(entries, func(e entry) bool {
				if e.belongsTo(o) {
					o.detail.addEntry(e)
				}
				return e.belongsTo(o)
			})
		}
	}
}

// generations holds the latest entries, and forgets the older half when it is full.
type generations struct {
	older, newer map[pcommon.TraceID][]entry
	bytes        int
	forgot       bool
}

func (g *generations) add(trace pcommon.TraceID, e entry) {
	if g.newer == nil || g.bytes > generationBytes {
		g.forgot = g.forgot || g.older != nil
		g.older, g.newer, g.bytes = g.newer, map[pcommon.TraceID][]entry{}, 0
	}
	g.newer[trace] = append(g.newer[trace], e)
	g.bytes += entryBytes + len(e.text)
}
