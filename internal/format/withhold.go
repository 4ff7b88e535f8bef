package format

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// ParseForObjects reads an entry for a caller that passes on only its text, less the objects of audit events.
// It masks no token, because the entry's ids are yet to be derived, and the time that it gives is a guess.
func (p *Parser) ParseForObjects(text string) *Parsed {
	now := time.Now()
	p.parsed = Parsed{Text: text, Message: text}
	p.clock = &clock.Clock{Evidence: clock.Guess(now), Now: now}
	p.stamp = clock.Stamp{}
	p.parsed.Form = p.parse(text)
	p.withholdObjects()
	return &p.parsed
}

// withholdObjects takes an audit event's objects out of an entry that did not parse as that event.
func (p *Parser) withholdObjects() {
	switch p.parsed.Form {
	case FormAudit:
		// Its objects are apart from its other members, unless it was spliced with another event.
		if p.audit.IsSpliced(strings.TrimSuffix(p.parsed.Text, ",")) {
			p.parsed = Parsed{Text: p.parsed.Text, Message: p.parsed.Text, Form: FormUnknown}
			p.withholdFromUnknown()
		}
	case FormBlock, FormRequest:
		// These quote no event, and a client must not be able to cut them short by imitating one.
	case FormUnknown:
		p.withholdFromUnknown()
	default:
		p.withholdFromMessage()
	}
	if p.parsed.Form == FormAudit && p.audit.QuotesValues() {
		p.maskQuotedValues()
	}
}

// maskQuotedValues reads an event again, without the values of an object that its other members repeat.
func (p *Parser) maskQuotedValues() {
	p.parsed.Text = audit.MaskValues(p.parsed.Text)
	p.parsed.Rewritten = true
	p.audit.Parse(gjson.Parse(p.parsed.Text))
}

func (p *Parser) withholdFromUnknown() {
	if !isFieldText(p.parsed.Text) && p.recoverAudit() {
		return
	}
	safe, withheld := audit.Withhold(p.parsed.Text)
	if withheld > 0 {
		p.parsed.Message = safe
		p.replaceText(safe, withheld)
	}
}

// recoverAudit makes the entry an audit event, if enough of a damaged one can be read.
func (p *Parser) recoverAudit() bool {
	trimmer := audit.Recover(p.parsed.Text)
	if trimmer == nil {
		return false
	}
	text, withheld := trimmer.Event()
	if !gjson.Valid(text) || !p.audit.Parse(gjson.Parse(text)) {
		return false
	}
	p.parsed.Form = p.takeAudit()
	p.parsed.Incomplete = !trimmer.Closed
	p.replaceText(text, withheld)
	return true
}

func (p *Parser) withholdFromMessage() {
	safe, withheld := audit.WithholdQuoted(p.parsed.Text)
	if withheld == 0 {
		return
	}
	p.replaceText(safe, withheld)
	p.parsed.rewriteFields(func(text string) string {
		safe, _ := audit.Withhold(text)
		return safe
	})
	for i := range p.parsed.Pairs {
		pair := &p.parsed.Pairs[i]
		if audit.IsObjectKey(pair.Key) {
			pair.Value = audit.Notice(len(pair.Value))
			pair.JSON = false
		}
	}
}

func (p *Parser) replaceText(safe string, withheld int) {
	p.parsed.Text = safe
	p.parsed.Rewritten = true
	p.parsed.Withheld = withheld
	p.parsed.Limit = limit.AuditObjects
}

// rewriteFields replaces each piece of text that was read from the entry.
func (p *Parsed) rewriteFields(rewrite func(string) string) {
	p.Message = rewrite(p.Message)
	p.Stack = rewrite(p.Stack)
	for i := range p.Pairs {
		pair := &p.Pairs[i]
		value := rewrite(pair.Value)
		if value != pair.Value {
			pair.Value = value
			pair.JSON = pair.JSON && gjson.Valid(value)
		}
	}
	for i := range p.Details {
		if p.Details[i].Kind == event.Text {
			p.Details[i].Text = rewrite(p.Details[i].Text)
		}
	}
}
