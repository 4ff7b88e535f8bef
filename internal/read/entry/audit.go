package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// An audit event that is too large for an entry, or is cut short, comes in pieces. Most of them show
// nothing of what they are, so only the Framer can know that they may hold a Secret. It emits each
// as it is, marked with an AuditPiece, and then the event without its objects as one more entry.

// maxWaitingBytes bounds what is kept of a cut event between batches, and in a checkpoint.
const maxWaitingBytes = 16 << 10

// CutEvent is an audit event whose end has not been read.
// It is stored in checkpoints: never rename a key.
type CutEvent struct {
	// Trimmer is nil if the event cannot be read, as when its start is missing.
	Trimmer *audit.Trimmer  `json:"trimmer,omitempty"`
	Origin  envelope.Origin `json:"origin"`
	Time    int64           `json:"time,omitempty"`
	// MidLine says that the last run ended inside the line, and Partial that a runtime's next fragment continues it.
	MidLine bool `json:"mid_line,omitempty"`
	Partial bool `json:"partial,omitempty"`
	// Emitted says that the start of the event has been emitted, because no more text was at hand.
	Emitted bool `json:"emitted,omitempty"`

	// mark is that of the latest piece, and line that of the first.
	mark int
	line int
}

func (c *CutEvent) clone() *CutEvent {
	if c == nil {
		return nil
	}
	clone := *c
	if c.Trimmer != nil {
		clone.Trimmer = c.Trimmer.Clone()
	}
	return &clone
}

// takeAuditLine takes a line that may hold objects and is not a whole event, and reports whether it did.
// l.Partial says that the line's other fragments are no longer waited for.
func (f *Framer) takeAuditLine(l *envelope.Line) bool {
	text := l.Text
	if text == "" {
		return false
	}
	// Audit events never go to stderr.
	isFirst := !f.sawLine && l.Origin.Writer != "stderr"
	if isFirst {
		f.sawLine = true
	}
	if klog.HasStamp(text) {
		f.Indented = Indented{}
		return false
	}
	isSmallAndWhole := len(text) <= limit.EntryBytes && text[len(text)-1] == '}' && !l.Partial
	if isSmallAndWhole && envelope.StartsJSONEntry(text) && (text[2] != 'k' || isOneEvent(text)) {
		f.Indented = Indented{}
		return false // This is the usual JSON entry or audit event.
	}

	// What looks like part of an event may be a name inside a block. If it is not, it comes here again.
	isWhole := !l.Partial && !f.midLine
	if isWhole {
		deferred := f.deferPlain(l)
		if deferred {
			return true
		}
	}
	if f.continuesClientText(l) {
		return false
	}
	if f.takeAppendedEvents(l) {
		return true
	}

	switch {
	case audit.Starts(text), f.midLine && mayStartEvent(text):
		length, _ := jsontext.Span(text)
		if length >= 0 && len(text) <= limit.EntryBytes {
			return false
		}
		f.beginCutEvent(l, new(audit.Trimmer))
	case f.Indented.take(text):
		f.emitAuditPiece(l, PossibleObject)
	case isFirst && f.opensInsideEvent(l):
		f.Indented.beginInside(text)
		f.beginCutEvent(l, nil)
	case f.isUnreadablePiece(l):
		f.beginCutEvent(l, nil)
	default:
		return false
	}
	return true
}

// isOneEvent reports whether a line that starts an event has its end, and the start of no other.
func isOneEvent(text string) bool { return audit.HasEnd(text) && audit.IndexOfStart(text) < 0 }

// continuesClientText reports whether a whole line goes on with a block's field or with a value. A client
// can put line breaks there, and must not be able to hide its request by imitating part of an event.
func (f *Framer) continuesClientText(l *envelope.Line) bool {
	if len(f.open) == 0 || l.Partial || f.midLine || len(l.Text) > limit.EntryBytes {
		return false
	}
	origin := f.withinSection(l.Origin)
	current := f.current(&origin)
	if current < 0 {
		return false
	}
	p := &f.open[current]
	return p.midLine || (p.expects == valueLine && continuesValue(l.Text))
}

// opensInsideEvent reports whether a source's first line may be the rest of an event that began before it.
func (f *Framer) opensInsideEvent(l *envelope.Line) bool {
	// The apiserver writes only audit events to stdout, and a rotation can fall between their fragments.
	// An event's last fragment ends with its closing brace, so any other whole line is ordinary text.
	mayBeLastFragment := f.MidEntry && (f.midLine || strings.HasSuffix(l.Text, "}"))
	afterRotation := l.Origin.Writer == "stdout" && (l.Partial || mayBeLastFragment)
	if !f.IsAuditLog && !afterRotation {
		return false
	}
	// The parser can read an event that has lost only its first bytes.
	if audit.HasEnd(l.Text) && len(l.Text) <= limit.EntryBytes && !audit.IsTail(l.Text) {
		return false
	}
	startsDocument := opensJSON(l.Text[0]) && !l.Partial && !f.midLine
	return !startsDocument && mayBeInsideEvent(l.Text) && envelope.PrefixLen(l.Text) == 0
}

// isUnreadablePiece reports whether a line holds part of an event whose start is missing, or is quoted in some way.
func (f *Framer) isUnreadablePiece(l *envelope.Line) bool {
	if !audit.Mentions(l.Text) && !audit.HasEnd(l.Text) {
		return f.IsAuditLog && l.Partial && l.Origin.Writer == "stdout" && mayBeInsideEvent(l.Text)
	}
	f.IsAuditLog = true
	if len(l.Text) > limit.EntryBytes {
		return true
	}
	if shapeOf(l.Text) != plainLine {
		return false
	}
	lacksEnd := (l.Partial || f.midLine) && !strings.HasSuffix(l.Text, "}")
	return lacksEnd || audit.IsTail(l.Text)
}

// mayBeInsideEvent reports whether nothing shows a line to be anything else.
func mayBeInsideEvent(text string) bool {
	_, isBanner := envelope.FromBanner(text)
	return shapeOf(text) == plainLine && !isBanner && !standsApart(text)
}

func (f *Framer) beginCutEvent(l *envelope.Line, trimmer *audit.Trimmer) {
	f.endCutEvent()
	current := f.current(&l.Origin)
	if current >= 0 && !f.open[current].expects.unfinished() {
		f.finish(current) // This keeps the entries in order.
	}
	f.CutEvent = &CutEvent{Trimmer: trimmer, Origin: cloneOrigin(l.Origin), Time: l.Time, line: f.lineNumber}
	f.addToCutEvent(l)
}

// continueMidLine takes the start of a run that goes on with a cut event's line. It has no wrapper of its own.
func (f *Framer) continueMidLine(text string) bool {
	event := f.CutEvent
	if f.interruptsCutEvent(text, !f.midLine) {
		f.endCutEvent()
		return false
	}
	f.addToCutEvent(&envelope.Line{Text: text, Time: event.Time, Origin: event.Origin, Partial: event.Partial})
	return true
}

// startsNewEvent matches what a writer that was killed in the middle of an event writes next.
func startsNewEvent(text string) bool { return strings.HasPrefix(text, audit.EventStart) }

// mayStartEvent matches an event that is cut before its id.
func mayStartEvent(text string) bool {
	return startsNewEvent(text) || (len(text) >= len(`{"k`) && isCutInStart(text))
}

// isCutInStart matches an event that is cut within the words with which all start.
func isCutInStart(text string) bool {
	return len(text) <= len(audit.EventStart) && text == audit.EventStart[:len(text)]
}

// continueCutEvent takes a line or a fragment that may go on with the cut event, and reports whether it did.
func (f *Framer) continueCutEvent(l *envelope.Line) bool {
	event := f.CutEvent
	if !l.Origin.Same(&event.Origin) {
		// A writer's pause can fall inside the wrapper of a fragment, which then names no origin.
		lostWrapper := event.Partial && !l.Wrapped && l.Text != "" && mayBeInsideEvent(l.Text)
		if lostWrapper {
			f.emitAuditPiece(l, PossibleObject)
			event.Trimmer = nil
		}
		return lostWrapper
	}
	isCertain := event.Partial && !f.Shared && !f.interruptsCutEvent(l.Text, !l.Partial && !f.midLine)
	if !isCertain && !mayBeInsideEvent(l.Text) {
		f.endCutEvent()
		return false
	}
	// After a gap, the inside of an object would be taken for the rest of a member that is kept.
	if !event.Partial && event.Trimmer != nil && !event.Trimmer.Skipping && !event.Trimmer.Clipped {
		f.emitCutEvent()
		event.Trimmer = nil
	}
	f.addToCutEvent(l)
	return true
}

func (f *Framer) extendCutEvent(l *envelope.Line) {
	event := f.CutEvent
	event.mark = f.mark
	event.MidLine = f.midLine
	event.Partial = l.Partial
	if event.Trimmer == nil {
		f.emitAuditPiece(l, PossibleObject)
		lineEnded := !l.Partial && !f.midLine
		if lineEnded && (!f.Shared || audit.HasEnd(l.Text)) {
			f.endCutEvent()
		}
		return
	}

	trimmer := event.Trimmer
	trimmer.Write(l.Text)
	if event.Emitted && !trimmer.Closed {
		f.emitAuditPiece(l, PossibleObject) // The event may never end, and these bytes would go uncounted.
	} else {
		f.emitAuditPiece(l, PartOfEvent)
	}
	switch {
	case trimmer.Closed:
		event.Emitted = false
		f.endCutEvent()
	case trimmer.Broken:
		f.emitCutEvent()
		event.Trimmer = nil
	}
}

func (f *Framer) endCutEvent() {
	f.emitCutEvent()
	f.CutEvent = nil
}

// pauseCutEvent emits what has been read of a cut event, because no more text is at hand.
// If the rest comes after all, the event is emitted again, this time with the times that its span needs.
func (f *Framer) pauseCutEvent() {
	event := f.CutEvent
	if event == nil || event.Trimmer == nil {
		return
	}
	f.emitCutEvent()
	trimmer := event.Trimmer
	if trimmer.HasTime || len(trimmer.Kept)+len(trimmer.Member) > maxWaitingBytes {
		event.Trimmer = nil
	}
}

func (f *Framer) emitCutEvent() {
	event := f.CutEvent
	if event == nil || event.Trimmer == nil || event.Emitted {
		return
	}
	event.Emitted = true
	text, withheld := event.Trimmer.Event()
	e := Entry{
		Text: text, Time: event.Time, Origin: f.withinSection(event.Origin), Dated: true,
		Incomplete: !event.Trimmer.Closed, Limit: limit.AuditObjects, Withheld: withheld,
		Mark: event.mark, lastMark: event.mark, Line: event.line,
	}
	f.emit(&e)
}

func (f *Framer) emitAuditPiece(l *envelope.Line, kind AuditPiece) {
	if l.Text == "" {
		return
	}
	f.emit(&Entry{
		Text: l.Text, Time: l.Time, Origin: f.withinSection(l.Origin), Incomplete: true, AuditPiece: kind,
		Mark: f.mark, lastMark: f.endMark, Line: f.lineNumber,
	})
}

func (f *Framer) withinSection(origin envelope.Origin) envelope.Origin {
	if f.Banner == "" {
		return origin
	}
	return origin.Within(f.currentSection())
}
