package readback

import (
	"iter"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/httplog"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/summary"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// failedOpenPrefix begins the attributes of the annotations that name a webhook which was passed over.
const failedOpenPrefix = attr.AuditPrefix + "annotations.failed-open."

// Entries yields as much of each record's entry as a diagnosis needs, with the part of a finished request or with nil.
// A summary gives one entry for each audit event that it stands for. Both values are valid until the next.
// The parts are ready for a request.Joiner, and their ids are stand-ins that must not be shown.
func Entries(records plog.LogRecordSlice) iter.Seq2[*format.Parsed, *request.Part] {
	return func(yield func(*format.Parsed, *request.Part) bool) {
		var reader entryReader
		for _, r := range records.All() {
			if r.EventName() != attr.EventSummary {
				if !yield(reader.read(r)) {
					return
				}
				continue
			}
			for part := range summary.Expand(r) {
				if !yield(reader.readExpanded(part)) {
					return
				}
			}
		}
	}
}

// entryReader reuses its values from record to record.
type entryReader struct {
	parsed  format.Parsed
	part    request.Part
	audit   audit.Event
	http    httplog.Line
	pairs   klog.Pairs
	details []event.Attribute
}

func (e *entryReader) read(r plog.LogRecord) (*format.Parsed, *request.Part) {
	body := r.Body().Str()
	e.parsed = format.Parsed{
		Text:     body,
		Message:  body,
		Time:     max(int64(r.Timestamp()), 0),
		Severity: format.Severity(r.SeverityNumber()),
		Event:    r.EventName(),
	}
	hasPart := false
	switch e.parsed.Event {
	case attr.EventAudit:
		hasPart = e.readAudit(r)
	case attr.EventRequest:
		hasPart = e.readHTTP(r)
	case attr.EventTrace:
		hasPart = e.readBlock(r)
	default:
		e.readMessage(r)
	}
	if !hasPart {
		return &e.parsed, nil
	}
	summary.Link(&e.part)
	return &e.parsed, &e.part
}

func (e *entryReader) readExpanded(part *request.Part) (*format.Parsed, *request.Part) {
	e.parsed = format.Parsed{Time: part.End, Severity: format.Info, Event: attr.EventAudit}
	e.setAudit(part)
	if !part.Finished {
		return &e.parsed, nil
	}
	summary.Link(part)
	return &e.parsed, part
}

func (e *entryReader) setAudit(part *request.Part) {
	e.audit.Verb = part.Verb
	e.audit.Status = part.Status
	e.audit.Duration = part.Length()
	e.parsed.Form = format.FormAudit
	e.parsed.Audit = &e.audit
}

func (e *entryReader) readAudit(r plog.LogRecord) (isFinished bool) {
	part := &e.part
	if !Outcome(r, request.AuditEvent, part) {
		e.setAudit(&request.Part{})
		return false
	}
	Details(r, part)
	for i := range part.Latencies {
		part.Latencies[i].Layer = strings.ReplaceAll(part.Latencies[i].Layer, "_", "-")
	}
	part.ShareLatencies()
	e.setAudit(part)
	return true
}

func (e *entryReader) readHTTP(r plog.LogRecord) (isFinished bool) {
	part := &e.part
	e.parsed.Form = format.FormRequest
	e.parsed.HTTP = &e.http
	e.http.Status = 0
	if !Outcome(r, request.HTTPLine, part) {
		return false
	}
	Details(r, part)
	e.http.Status = part.Status
	// The record keeps which wait took most of the time, and not how long it was.
	if part.Cause != cause.Unknown {
		part.Shares[part.Cause] = part.Length()
	}
	return true
}

func (e *entryReader) readBlock(r plog.LogRecord) (isReadable bool) {
	if !Block(r, &e.part) {
		return false
	}
	e.part.Analyze() // A request's cause follows from the shares of all its parts.
	e.parsed.Form = format.FormBlock
	e.parsed.Block = e.part.Block
	return true
}

func (e *entryReader) readMessage(r plog.LogRecord) {
	if e.parsed.Severity != format.NoSeverity || e.parsed.Event != "" {
		e.parsed.Form = format.FormOther
	}
	e.pairs = e.pairs[:0]
	e.details = e.details[:0]
	for key, value := range r.Attributes().All() {
		name, isPair := strings.CutPrefix(key, attr.PairPrefix)
		switch {
		case isPair:
			e.pairs = append(e.pairs, klog.Pair{Key: name, Value: value.AsString()})
		case key == attr.CodeFile:
			e.parsed.Caller.File = value.Str()
		case key == attr.CodeLine:
			e.parsed.Caller.Line = int(value.Int())
		case key == attr.PID:
			e.parsed.Caller.PID = int(value.Int())
		case key == attr.Original, key == attr.Stacktrace:
			// These repeat the body or a pair, and can be large.
		case e.parsed.Event != "":
			e.details = append(e.details, detailOf(key, value))
		}
	}
	e.parsed.Pairs = e.pairs
	e.parsed.Details = e.details
}

func detailOf(key string, value pcommon.Value) event.Attribute {
	switch value.Type() {
	case pcommon.ValueTypeInt:
		return event.Attribute{Key: key, Kind: event.Int, Int: value.Int()}
	case pcommon.ValueTypeDouble:
		return event.Attribute{Key: key, Kind: event.Float, Float: value.Double()}
	case pcommon.ValueTypeSlice:
		detail := event.Attribute{Key: key, Kind: event.List}
		for _, item := range value.Slice().All() {
			detail.List = append(detail.List, item.Str())
		}
		return detail
	}
	return event.Attribute{Key: key, Kind: event.Text, Text: value.Str()}
}
