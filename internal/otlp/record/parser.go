package record

import (
	"encoding/json"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Parser structures, in place, records whose bodies are whole entries. One goroutine may use it at a time.
type Parser struct {
	Writer
	formats format.Parser
	part    request.Part
}

// Parse fills in a record, and returns its entry's form.
func (p *Parser) Parse(r plog.LogRecord, c *clock.Clock, stamp clock.Stamp) format.Form {
	if r.Body().Type() != pcommon.ValueTypeStr {
		p.Stats.Entries[format.FormUnknown]++
		return format.FormUnknown
	}
	parsed := p.formats.Parse(r.Body().Str(), c, stamp)
	isPiece := parsed.Block != nil && describe.BoolOf(r.Attributes(), attr.Incomplete)
	p.Stats.Count(parsed, isPiece)
	if p.part.Read(parsed) {
		p.Write(r, parsed, &p.part)
	} else {
		p.Write(r, parsed, nil)
	}
	return parsed.Form
}

// ParseEntries parses a scope that Entries built.
func (p *Parser) ParseEntries(resource pcommon.Resource, scope plog.ScopeLogs, settings clock.Settings, now time.Time) {
	c := clock.Clock{Evidence: evidenceOf(scope, now), Settings: settings, Now: now}
	for _, r := range scope.LogRecords().All() {
		p.Stats.Reach(limit.Known(describe.TextOf(r.Attributes(), attr.Limit)))
		p.Parse(r, &c, clock.Stamp{UnixNano: int64(r.Timestamp())})
	}
	MarkParsed(resource, scope)
}

// evidenceOf falls back on a guess if the scope's clock was lost or damaged on its way.
func evidenceOf(scope plog.ScopeLogs, now time.Time) clock.Evidence {
	var evidence clock.Evidence
	encoded := describe.TextOf(scope.Scope().Attributes(), attr.Clock)
	if json.Unmarshal([]byte(encoded), &evidence) != nil || !evidence.Valid() {
		return clock.Guess(now)
	}
	return evidence
}
