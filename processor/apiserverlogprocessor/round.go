package apiserverlogprocessor

import (
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// round joins the raw lines of one batch to what their sources hold.
type round struct {
	settings clock.Settings
	now      time.Time
	drafts   []*draft
	lines    []line
	// staged are the batch's scopes that need no framing.
	staged    []carrier
	firstMark int
	results   []result
	stats     format.Stats
}

// line is one raw record. Its mark is its index plus the round's firstMark.
type line struct {
	carrier
	shipped
	source *draft
}

// result is an entry that is ready to go, or a record that passes on as it came.
type result struct {
	entry.Entry
	source   *draft
	verbatim bool
}

// maxPooledLines keeps the room of one huge batch from being kept.
const maxPooledLines = 1 << 14

var rounds = sync.Pool{New: func() any { return new(round) }}

func newRound(settings clock.Settings) *round {
	r := rounds.Get().(*round)
	r.settings, r.now = settings, time.Now()
	return r
}

func (r *round) recycle() {
	if max(cap(r.lines), cap(r.results)) <= maxPooledLines {
		clear(r.lines)
		clear(r.results)
		*r = round{lines: r.lines[:0], results: r.results[:0]}
		rounds.Put(r)
	}
}

// collect finds each raw record's text and source.
func (r *round) collect(logs plog.Logs) {
	r.lines = slices.Grow(r.lines, logs.LogRecordCount())
	drafts := map[uint64]*draft{}
	left := budget{entries: limit.BatchEntries, inflatedBytes: limit.InflatedBytes}
	var last *draft
	for _, resource := range logs.ResourceLogs().All() {
		resourceKey := hashResource(resource.Resource().Attributes())
		for _, scope := range resource.ScopeLogs().All() {
			if record.Stage(scope) != "" {
				r.staged = append(r.staged, carrier{resource: resource, scope: scope})
				continue
			}
			for _, raw := range scope.LogRecords().All() {
				s := readShipped(raw, &left)
				if key := resourceKey + s.identity; last == nil || last.key != key {
					if last = drafts[key]; last == nil {
						last = &draft{key: key, sourceState: sourceState{framer: read.New("", read.State{})}}
						drafts[key], r.drafts = last, append(r.drafts, last)
					}
				}
				r.lines = append(r.lines, line{carrier{resource: resource, scope: scope, record: raw}, s, last})
			}
		}
	}
}

// frame feeds each line to its source's framer.
func (r *round) frame(firstMark int) {
	r.firstMark, r.results = firstMark, slices.Grow(r.results, len(r.lines))
	for _, d := range r.drafts {
		d.framer.Shared = true
		d.framer.Clock.Settings = r.settings
	}
	for i := range r.lines {
		l, mark := &r.lines[i], firstMark+i
		framer := l.source.framer
		l.source.used = r.now
		switch {
		case l.passesVerbatim():
			r.results = append(r.results, result{Entry: entry.Entry{Mark: mark, Limit: l.reached}, source: l.source, verbatim: true})
		case l.fragment:
			framer.WriteLine(envelope.Line{Text: l.text, Partial: true, MaybeWhole: true}, mark)
		case l.text == "":
			framer.WriteLine(envelope.Line{}, mark)
		default:
			framer.WriteBody(l.text, mark)
		}
	}
}

// passesVerbatim reports whether the framer would only drop a record or cut it into lines.
func (l *line) passesVerbatim() bool {
	if !l.hasText || klog.HasStamp(l.text) {
		return !l.hasText
	}
	text := strings.TrimSpace(l.text)
	if text == "" {
		return !l.source.framer.Absorbs(l.text)
	}
	return len(text) <= limit.EntryBytes && strings.Contains(text, "\n") && !l.source.framer.Unfinished() && !entry.Recognizes(text)
}

// hold ends the round's framing: what is unfinished stays, where there is room for it.
func (r *round) hold(idle time.Duration, table *sourceTable) {
	for _, d := range r.drafts {
		d.framer.Hold(r.now, idle)
		bytes, marks := d.framer.Held()
		kept := make(map[int]carrier, len(marks))
		for _, mark := range marks {
			c, known := d.carriers[mark]
			if !known && d.stored != nil {
				c = r.lines[mark-r.firstMark].detach()
			}
			kept[mark], bytes = c, bytes+c.size
		}
		switch {
		case len(marks) == 0:
		case d.stored == nil:
			d.framer.Release(limit.SourceCount)
			kept, bytes = nil, 0
		case !table.reserve(d, bytes):
			d.framer.Release(limit.HeldSize)
			kept, bytes = nil, 0
		}
		d.carriers, d.bytes = kept, bytes
	}
}

// carrierOf returns the record in which a result began.
func (r *round) carrierOf(res *result) (c carrier, from *line) {
	if i := res.Mark - r.firstMark; i >= 0 && i < len(r.lines) {
		return r.lines[i].carrier, &r.lines[i]
	}
	return res.source.stored.carriers[res.Mark], nil
}
