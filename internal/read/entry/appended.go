package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// A write to a full disk, or by a process that is killed, can stop before its line break. The next audit
// event then stands on the same line. This file reads each event of such a line as if it had a line of its own.

// takeAppendedEvents takes a line that starts with an event and holds more of them, and reports whether it did.
func (f *Framer) takeAppendedEvents(l *envelope.Line) bool {
	if l.Text[0] != '{' {
		return false
	}
	events := audit.Split(l.Text, new(audit.Trimmer))
	if events == nil {
		return false
	}
	first := strings.TrimRight(events[0], "\x00")
	if !startsNewEvent(first) && !isCutInStart(first) {
		return false
	}
	f.addEvents(l, events)
	return true
}

// addToCutEvent adds a piece to the cut event, up to any event that was appended to it.
func (f *Framer) addToCutEvent(l *envelope.Line) {
	parts := audit.Split(l.Text, f.CutEvent.Trimmer)
	if parts == nil {
		f.extendCutEvent(l)
		return
	}
	f.extendCutEvent(&envelope.Line{Text: parts[0], Time: l.Time, Origin: l.Origin})
	f.endCutEvent()
	f.addEvents(l, parts[1:])
}

// addEvents reads the events into which the end of a line was split. Only the last of them can go on.
func (f *Framer) addEvents(l *envelope.Line, events []string) {
	for i, text := range events {
		line := *l
		line.Text = text
		if isWholeJSON(text) && len(text) <= limit.EntryBytes {
			f.addLine(&line)
			continue
		}
		f.beginCutEvent(&line, new(audit.Trimmer))
		if i < len(events)-1 {
			f.endCutEvent()
		}
	}
}

// interruptsCutEvent reports whether a piece that should go on with the cut event's line starts a new event instead.
// A client can pad its object so that a piece starts with an imitation, but the rest of the real event then follows that.
func (f *Framer) interruptsCutEvent(text string, endsLine bool) bool {
	if !startsNewEvent(text) {
		return false
	}
	trimmer := f.CutEvent.Trimmer
	if trimmer == nil || !trimmer.MayBeInObject() {
		return true
	}
	return endsLine && isWholeJSON(strings.TrimSuffix(text, "\r"))
}

func isWholeJSON(text string) bool {
	length, _ := jsontext.Span(text)
	return length == len(text)
}
