// Package record turns entries into structured log records.
package record

import (
	"errors"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/golog"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// maxStacktrace keeps a record that repeats its stack in an attribute well under gRPC's message limit.
const maxStacktrace = 256 << 10

// Options are the user's choices of what a record holds.
type Options struct {
	KeepOriginal     bool
	KeepAuditObjects bool
}

// Parser structures records. It reuses its buffers, so one goroutine may use it at a time.
type Parser struct {
	Options
	Stats format.Stats

	// What the record being parsed has, and what dates it.
	record  plog.LogRecord
	attrs   pcommon.Map
	clock   *clock.Clock
	wrapper clock.Stamp
	// jsonBudget is how many more JSON values the record may hold.
	jsonBudget int

	pairs                            klog.Pairs
	match                            event.Match
	audit                            request.Audit
	request                          request.Request
	pairKeys, auditKeys, latencyKeys keyCache
}

// Parse fills in a record whose body is one entry, and returns the entry's form.
func (p *Parser) Parse(r plog.LogRecord, c *clock.Clock, wrapper clock.Stamp) format.Form {
	p.record, p.attrs, p.clock, p.wrapper = r, r.Attributes(), c, wrapper
	p.jsonBudget = limit.JSONValues
	form := format.FormUnknown
	if r.Body().Type() == pcommon.ValueTypeStr {
		text := r.Body().Str()
		var original string
		if form, original = p.parse(text); p.KeepOriginal {
			if _, kept := p.attrs.Get(attr.Original); !kept {
				p.attrs.PutStr(attr.Original, original)
			}
		}
	}
	p.Stats.Entries[form]++
	return form
}

func (p *Parser) parse(text string) (form format.Form, original string) {
	var header klog.Header
	if message, ok := header.Parse(text); ok {
		return p.parseKlog(&header, message), text
	}
	switch {
	case text == "":
		return format.FormUnknown, text
	case text[0] == '{':
		return p.parseJSON(text)
	case traceblock.Starts(text):
		return p.parseBlock(text, 0), text
	case golog.IsCrash(text):
		p.setSeverity('F')
		p.record.SetEventName(attr.EventCrash)
	case golog.IsServerPanic(text):
		p.setSeverity('E')
		p.record.SetEventName("apiserver.panic.recovered")
	case !strings.HasPrefix(text, "goroutine "):
		return p.parseOther(text), text
	}
	p.putStack(text)
	return format.FormDump, text
}

func (p *Parser) parseKlog(header *klog.Header, message string) format.Form {
	if traceblock.Starts(message) {
		if date, ok := traceblock.Printed(message); ok {
			p.clock.Learn(date)
		}
	}
	at := p.clock.Time(header.Wall, p.wrapper)
	p.record.SetTimestamp(pcommon.Timestamp(at))
	p.setSeverity(header.Severity)
	p.Stats.GuessedYear = p.Stats.GuessedYear || p.clock.YearIsGuessed()

	form, pairs := format.FormText, p.pairs[:0]
	if message != "" && message[0] == '"' {
		body, parsed, err := klog.ParseStructured(message, pairs)
		if err == nil {
			form, message, pairs, p.pairs = format.FormStructured, body, parsed, parsed
		} else if errors.Is(err, klog.ErrTooManyPairs) {
			p.reach(limit.PairCount)
		}
	}
	return p.putMessage(form, message, pairs, place{header.File, header.Line, header.PID})
}

// place is where an entry was logged. Any part can be unknown.
type place struct {
	file      string
	line, pid int
}

// putMessage writes what klog's two formats share. The record's time is already set.
func (p *Parser) putMessage(form format.Form, message string, pairs klog.Pairs, from place) format.Form {
	const (
		placeAttributes   = 3
		requestAttributes = 18
	)
	p.record.Body().SetStr(message)
	put := func(others int) {
		p.attrs.EnsureCapacity(p.attrs.Len() + placeAttributes + len(pairs) + others)
		p.putPlace(from)
		p.putPairs(&p.pairKeys, attr.PairPrefix, pairs)
	}
	if form != format.FormStructured && traceblock.Starts(message) {
		put(requestAttributes + 4)
		return p.parseBlock(message, int64(p.record.Timestamp()))
	}
	if p.readHTTPLine(message, pairs) {
		put(requestAttributes)
		p.record.SetEventName(attr.EventRequest)
		p.putRequest(&p.request)
		return format.FormRequest
	}
	p.match.Find(message, pairs)
	put(len(p.match.Attributes))
	p.putEvent(pairs)
	if p.record.SeverityNumber() >= plog.SeverityNumberError {
		p.putStack(message)
		describe.Text(p.attrs, attr.Stacktrace, pairs.Get("stacktrace"))
	}
	return form
}

func (p *Parser) putPlace(from place) {
	if from.file != "" {
		p.attrs.PutStr(attr.CodeFile, from.file)
		p.attrs.PutInt(attr.CodeLine, int64(from.line))
	}
	if from.pid != 0 {
		p.attrs.PutInt(attr.PID, int64(from.pid))
	}
}

func (p *Parser) putEvent(pairs klog.Pairs) {
	if p.match.Name != "" {
		p.record.SetEventName(p.match.Name)
	}
	for i := range p.match.Attributes {
		putAttribute(p.attrs, &p.match.Attributes[i])
	}
	auditID := p.match.AuditID
	for i := 0; i < len(pairs) && auditID == ""; i++ {
		if key := pairs[i].Key; key == "auditID" || key == "audit-ID" {
			auditID = pairs[i].Value
		}
	}
	p.putAuditID(auditID)
}

func (p *Parser) putAuditID(auditID string) {
	if auditID != "" {
		p.attrs.PutStr(attr.AuditID, auditID)
		p.record.SetTraceID(id.FromAudit(auditID))
	}
}

// putStack repeats the goroutines of a dump where backends look for them.
func (p *Parser) putStack(text string) {
	start := 0
	if !strings.HasPrefix(text, "goroutine ") {
		if start = strings.Index(text, "\ngoroutine ") + 1; start == 0 {
			return
		}
	}
	stack := text[start:]
	if len(stack) > maxStacktrace {
		stack = stack[:strings.LastIndexByte(stack[:maxStacktrace], '\n')+1]
	}
	describe.Text(p.attrs, attr.Stacktrace, stack)
}

// parseBlock reads a Trace block whose entry was logged at printed, or 0 if it has no header.
func (p *Parser) parseBlock(text string, printed int64) format.Form {
	block, ok := traceblock.Parse(text)
	if !ok {
		return format.FormUnknown
	}
	ended := block.Ended()
	end := ended.Time.UnixNano()
	if !ended.Zoned {
		near := printed
		if near == 0 {
			near = p.wrapper.UnixNano
		}
		end = p.clock.Instant(end, near)
	}
	if printed == 0 {
		p.clock.Learn(ended)
		p.record.SetTimestamp(pcommon.Timestamp(end))
		p.setSeverity('I')
	}
	if _, marked := p.attrs.Get(attr.Incomplete); marked || block.Incomplete {
		p.Stats.IncompleteBlocks++
	}
	p.Stats.Reach(block.Limit)
	trace, root := request.BlockIDs(block)
	p.record.SetEventName(attr.EventTrace)
	p.record.SetTraceID(trace)
	p.record.SetSpanID(root)
	p.attrs.PutInt(attr.TraceStart, end-int64(block.Root.End))
	p.attrs.PutDouble(attr.Duration, block.Root.End.Seconds())
	describe.Block(p.attrs, block, request.BlockShares(block).Largest(block.Root.End).String())
	return format.FormBlock
}

func (p *Parser) setSeverity(letter byte) {
	number, text := plog.SeverityNumberInfo, "INFO"
	switch letter {
	case 'T':
		number, text = plog.SeverityNumberTrace, "TRACE"
	case 'D':
		number, text = plog.SeverityNumberDebug, "DEBUG"
	case 'W':
		number, text = plog.SeverityNumberWarn, "WARN"
	case 'E':
		number, text = plog.SeverityNumberError, "ERROR"
	case 'F', 'P':
		number, text = plog.SeverityNumberFatal, "FATAL"
	}
	p.record.SetSeverityNumber(number)
	p.record.SetSeverityText(text)
}

// setLevel takes the word of zap, logrus or Rust's tracing.
func (p *Parser) setLevel(level string) {
	if level == "dpanic" {
		level = "error"
	}
	p.setSeverity(level[0] &^ 0x20)
}

func (p *Parser) reach(reached limit.Name) {
	p.attrs.PutStr(attr.Limit, string(reached))
	p.Stats.Reach(reached)
}
