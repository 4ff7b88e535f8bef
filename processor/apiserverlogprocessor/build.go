package apiserverlogprocessor

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// carrier is a record with what surrounds it.
type carrier struct {
	resource plog.ResourceLogs
	scope    plog.ScopeLogs
	record   plog.LogRecord
	size     int // of a detached carrier
}

// detach copies all of a carrier but its text out of its batch.
func (c carrier) detach() carrier {
	logs := plog.NewLogs()
	own := c.addScope(logs)
	own.record = own.scope.LogRecords().AppendEmpty()
	copyEnvelope(c.record, own.record)
	own.size = (&plog.ProtoMarshaler{}).LogsSize(logs)
	return own
}

// addScope gives logs a copy of the carrier's resource and scope, with no records.
func (c carrier) addScope(logs plog.Logs) carrier {
	own := carrier{resource: logs.ResourceLogs().AppendEmpty()}
	own.resource.SetSchemaUrl(c.resource.SchemaUrl())
	c.resource.Resource().CopyTo(own.resource.Resource())
	own.scope = own.resource.ScopeLogs().AppendEmpty()
	own.scope.SetSchemaUrl(c.scope.SchemaUrl())
	c.scope.Scope().CopyTo(own.scope.Scope())
	return own
}

// copyEnvelope copies all of a record but its text. The other keys of a map body become attributes.
func copyEnvelope(from, to plog.LogRecord) {
	const usualGrowth = 7
	to.SetTimestamp(from.Timestamp())
	to.SetObservedTimestamp(from.ObservedTimestamp())
	to.SetSeverityNumber(from.SeverityNumber())
	to.SetSeverityText(from.SeverityText())
	to.SetEventName(from.EventName())
	to.SetTraceID(from.TraceID())
	to.SetSpanID(from.SpanID())
	to.SetFlags(from.Flags())
	to.SetDroppedAttributesCount(from.DroppedAttributesCount())
	to.Attributes().EnsureCapacity(from.Attributes().Len() + usualGrowth)
	from.Attributes().CopyTo(to.Attributes())
	switch from.Body().Type() {
	case pcommon.ValueTypeEmpty:
		if key, _, ok := textIn(from.Attributes()); ok {
			to.Attributes().Remove(key)
		}
	case pcommon.ValueTypeMap:
		if textKey, _, ok := textIn(from.Body().Map()); ok {
			for key, value := range from.Body().Map().All() {
				if _, taken := to.Attributes().Get(key); key != textKey && !taken {
					value.CopyTo(to.Attributes().PutEmpty(key))
				}
			}
		}
	}
}

// destination tells apart the scopes of a new batch.
type destination struct {
	scope  plog.ScopeLogs
	origin envelope.Origin
}

// build makes the round's new batch, in the order in which its entries began.
func (r *round) build(parser *record.Parser) plog.Logs {
	logs := plog.NewLogs()
	for _, c := range r.staged {
		c.scope.LogRecords().CopyTo(c.addScope(logs).scope.LogRecords())
	}
	parseEntries(parser, logs, r.settings, r.now)

	for _, d := range r.drafts {
		for _, e := range d.framer.Drain(r.now) {
			r.results = append(r.results, result{Entry: e, source: d})
		}
		d.framer.Recycle()
	}
	byMark := func(a, b result) int { return cmp.Compare(a.Mark, b.Mark) }
	for i := 1; i < len(r.results); i++ {
		if r.results[i].Mark < r.results[i-1].Mark {
			slices.SortStableFunc(r.results, byMark)
			break
		}
	}
	scopes := map[destination]plog.LogRecordSlice{}
	var last destination
	var records plog.LogRecordSlice
	for i := range r.results {
		res := &r.results[i]
		c, from := r.carrierOf(res)
		if res.source.origin == nil {
			res.source.origin = new(originOf(c))
		}
		to := destination{c.scope, res.Origin.Within(*res.source.origin)}
		if to.origin.Writer = ""; to != last {
			var known bool
			if records, known = scopes[to]; !known {
				own := c.addScope(logs)
				record.PutOrigin(own.resource.Resource().Attributes(), to.origin)
				record.MarkParsed(own.resource.Resource(), own.scope)
				records = own.scope.LogRecords()
				if scopes[to] = records; i == 0 {
					records.EnsureCapacity(len(r.results))
				}
			}
			last = to
		}
		r.fill(records.AppendEmpty(), res, c.record, from, parser)
	}
	return logs
}

func (r *round) fill(to plog.LogRecord, res *result, raw plog.LogRecord, from *line, parser *record.Parser) {
	if res.verbatim {
		copyVerbatim(raw, to)
		describe.Damage(to.Attributes(), false, res.Limit)
		parser.Stats.Reach(res.Limit)
		parser.Stats.Entries[format.FormUnknown]++
		return
	}
	copyEnvelope(raw, to)
	stamp := clock.Stamp{UnixNano: res.Time}
	if res.Time == 0 {
		stamp = stampOf(to, r.now)
	}
	record.SetEntry(to, &res.Entry)
	parser.Stats.Reach(res.Limit)
	form := parser.Parse(to, &res.source.framer.Clock, stamp)
	if form == format.FormUnknown && from != nil && from.isAllOf(&res.Entry) {
		copyVerbatim(raw, to)
	}
}

// isAllOf reports whether framing took nothing off a line and added nothing to it.
func (l *line) isAllOf(e *entry.Entry) bool {
	return !e.Incomplete && !l.compressed && strings.TrimSpace(e.Text) == strings.TrimSpace(strings.ToValidUTF8(l.text, "\uFFFD"))
}

func copyVerbatim(from, to plog.LogRecord) {
	from.CopyTo(to)
	if text := to.Body().Str(); !utf8.ValidString(text) {
		to.Body().SetStr(strings.ToValidUTF8(text, "\uFFFD"))
	}
}
