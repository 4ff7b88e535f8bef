// Package format parses an entry, once, into plain Go values. It tells which grammar an entry
// has, and the packages below it each read one. None of them imports the Collector.
package format

import (
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/httplog"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/rusttracing"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// Parsed is all that one entry says. Its strings are slices of Text wherever no escape had to be undone.
type Parsed struct {
	Text string
	Form Form
	// Time is the entry's own, in nanoseconds since 1970, or 0 if it prints none.
	Time int64
	// YearIsGuessed says that Time's year came from outside the log.
	YearIsGuessed bool
	Severity      Severity
	// Message is the text without its header and pairs. For text that is not understood, it is all of Text.
	Message string
	Caller  Caller
	Pairs   klog.Pairs

	// Event names the kind of message, and Details are what the event's row read from it.
	Event   string
	Details []event.Attribute
	// AuditID is that of the request which a message mentions.
	AuditID string
	// Stack holds the goroutines of a panic or a fatal error.
	Stack string
	// Limit is the limit that kept the entry from being read in full.
	Limit limit.Name
	// Rewritten says that Text is no longer the entry's own, which must not be shown.
	Rewritten bool
	// Unmasked is set if a token was masked. It is a block's text, or a request's query, as it was logged.
	// It serves only to derive ids, and must not be shown.
	Unmasked string
	// Withheld counts the bytes that were taken out of Text, because they may be part of an audit event's objects.
	Withheld int
	// Incomplete says that the entry is an audit event that is cut short.
	Incomplete bool

	// At most one of these four is set.
	Block *traceblock.Block
	HTTP  *httplog.Line
	Audit *audit.Event
	Rust  *rusttracing.Line
	// BlockStart is when Block began, in nanoseconds since 1970.
	BlockStart int64
}

// Caller is the code that logged an entry. Any part can be unknown.
type Caller struct {
	File string
	Line int
	PID  int
}

// Clone returns a copy that stays valid while its Parser goes on.
func (p *Parsed) Clone() Parsed {
	clone := *p
	clone.Pairs = slices.Clone(p.Pairs)
	clone.Details = slices.Clone(p.Details)
	for i := range clone.Details {
		clone.Details[i].List = slices.Clone(clone.Details[i].List)
	}
	if p.HTTP != nil {
		clone.HTTP = new(*p.HTTP)
	}
	if p.Audit != nil {
		clone.Audit = p.Audit.Clone()
	}
	return clone
}

// Detail returns the event's attribute with a key, or an empty one.
func (p *Parsed) Detail(key string) event.Attribute {
	for i := len(p.Details) - 1; i >= 0; i-- {
		if p.Details[i].Key == key {
			return p.Details[i]
		}
	}
	return event.Attribute{}
}

// WithoutAuditObjects returns Text, less the request and response objects of an audit event.
func (p *Parsed) WithoutAuditObjects() string {
	if p.Audit == nil || len(p.Audit.Objects) == 0 {
		return p.Text
	}
	return audit.WithoutObjects(p.Text)
}
