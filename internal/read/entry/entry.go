package entry

import (
	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// Entry is what one write to the log produced, or a piece of it.
type Entry struct {
	// Text is valid UTF-8, with no line break at its end.
	Text string
	// Time, Origin and Prefix are those of the first line's wrapper.
	Time   int64
	Origin envelope.Origin
	Prefix string
	// Incomplete marks a piece of an entry.
	Incomplete bool
	// Limit names the limit that made the Framer emit the entry early, if one did.
	Limit limit.Name
	// AuditPiece marks text that may hold an audit event's objects, and cannot be parsed to take them out.
	AuditPiece AuditPiece
	// Withheld counts the bytes that were left out of Text for that reason.
	Withheld int
	// Dated says that the entry is of a kind that prints a full date.
	Dated bool
	// Mark is the caller's label for the text in which the entry began.
	Mark int
	// Line is the line on which the entry begins, from 1, in all the runs that its Framer has read.
	// It is 0 for an entry of a body, or of an export that spreads its records over many lines.
	Line int

	// lastMark labels the text in which the entry's last line ended.
	lastMark int
}

// cutShort records that a limit ends the entry early.
func (e *Entry) cutShort(cause limit.Name) {
	e.Incomplete = true
	e.Limit = cause
}

// AuditPiece says how an entry belongs to an audit event that did not come in one piece.
type AuditPiece uint8

const (
	// NoAuditPiece is any other entry.
	NoAuditPiece AuditPiece = iota
	// PartOfEvent is text of an event that is also emitted without its objects, as an entry of its own.
	PartOfEvent
	// PossibleObject is text that cannot be told from the inside of an object.
	PossibleObject
)

// Withhold takes the text out of an AuditPiece. It returns false if another entry stands for this one.
func (e *Entry) Withhold() (remains bool) {
	if e.AuditPiece == PossibleObject {
		e.Withheld = len(e.Text)
		e.Text = audit.Notice(e.Withheld)
		e.Limit = limit.AuditObjects
		e.AuditPiece = NoAuditPiece
	}
	return e.AuditPiece != PartOfEvent
}
