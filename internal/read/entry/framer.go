package entry

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apiserverlog/apiserverlog/internal/format/golog"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/logrus"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

const (
	// patience is how many lines of a file an entry waits for its next one.
	patience = 1000
)

// Framer joins lines into entries, for each origin apart.
type Framer struct {
	// Emit receives each entry. It must not keep the pointer.
	Emit func(*Entry)
	// Shared says that lines of several writers can be mixed with nothing to
	// tell them apart, so that a new entry does not end an unfinished one.
	Shared bool
	Position

	open      []pending
	fragments []pending
	// mark labels the line being read, and endMark its last fragment.
	mark, endMark int
	line          envelope.Line // kept here so that it is not allocated for each body
	replaying     bool
	lineCount     int
}

// Position is what a Framer needs to know of the text before its own.
// It is stored in checkpoints: never rename a key.
type Position struct {
	// Banner is the line that started the current section of a dump.
	Banner string `json:"banner,omitempty"`
	// Wrap is the last prefix of an unknown wrapper.
	Wrap string `json:"wrap,omitempty"`
	// Begun says that there is text before.
	Begun bool `json:"begun,omitempty"`
	// MidEntry says that the last entry was handed on unfinished.
	MidEntry bool `json:"mid_entry,omitempty"`

	section    envelope.Origin
	sectionFor string
}

// addLine takes one unwrapped line.
func (f *Framer) addLine(l *envelope.Line) {
	if !f.replaying {
		f.lineCount++
		if len(f.open) > 0 && !f.Shared && f.lineCount-f.open[0].lastLine > patience {
			f.finish(0)
		}
	}
	kind, wrap := shapeOf(l.Text), ""
	if kind == plainLine {
		kind, wrap = f.cutUnknownWrapper(l)
	} else if kind == headerLine && f.Wrap != "" {
		f.Wrap = ""
	}
	if kind == plainLine && f.readBanner(l) {
		return
	}
	if f.Banner != "" {
		l.Origin = l.Origin.Within(f.currentSection())
	}
	current := f.current(&l.Origin)
	if current >= 0 && f.open[current].midLine && f.open[current].lines == 1 && !f.replaying {
		if f.suspect(current, l, kind) {
			return
		}
		current = f.current(&l.Origin)
	}
	switch kind {
	case plainLine:
		f.addPlain(current, l, wrap)
	case blockItem:
		f.addBlockItem(l, wrap)
	default:
		f.beginAfter(current, l, kind, wrap)
	}
}

// current returns the index of the entry that an origin wrote last, or -1.
func (f *Framer) current(origin *envelope.Origin) int {
	for i := len(f.open) - 1; i >= 0; i-- {
		if p := &f.open[i]; !p.parked && p.Origin.Same(origin) {
			return i
		}
	}
	return -1
}

// begin starts an entry.
func (f *Framer) begin(l *envelope.Line, kind shape, wrap string) {
	f.beginAfter(f.current(&l.Origin), l, kind, wrap)
}

func (f *Framer) beginAfter(current int, l *envelope.Line, kind shape, wrap string) {
	p := f.makeRoom(current, &l.Origin)
	p.Text, p.Time, p.Mark, p.lastMark = l.Text, l.Time, f.mark, f.endMark
	p.lines, p.lastLine = 1, f.lineCount
	if wrap != "" {
		p.wrap = wrap
	}
	// A header has the time that a syslog prefix would repeat.
	if l.Prefix != "" && (kind != headerLine || wrap != "") {
		p.Prefix = l.Prefix
	}
	midEntry := f.MidEntry && l.Origin.Writer != "stdout" // klog writes to stderr.
	f.MidEntry = f.MidEntry && !midEntry
	switch p.expects = nothing; kind {
	case headerLine:
		p.readHeaderLine()
	case loneLine:
		p.Dated = p.Text[0] == '{' || p.Text[0] == 'L' || p.Text[0] == 't' || golog.HasStamp(p.Text) || logrus.IsOnTerminal(p.Text)
	case dumpStart:
		p.expects = stackDump
	case plainLine:
		p.readStrayLine(midEntry)
	case blockItem:
		p.Incomplete = true
	}
	if p.expects == nothing && kind != headerLine {
		f.finish(len(f.open) - 1)
	}
}

// makeRoom ends or parks an origin's current entry, if i is one, and returns an empty one at the end of f.open.
func (f *Framer) makeRoom(i int, origin *envelope.Origin) *pending {
	if i >= 0 {
		p := &f.open[i]
		if i == len(f.open)-1 && p.isPlain() {
			f.emit(&p.Entry)
			return p // Nearly every line takes this way, which copies and clears nothing.
		}
		mixed := f.Shared && p.lastMark != f.endMark
		if p.parked = p.expects == blockLine || mixed && (p.expects == oldBlockLine || p.expects == valueLine); !p.parked {
			f.finish(i)
		}
	}
	if len(f.open) >= limit.OpenEntries {
		if f.open[0].expects >= blockLine {
			f.open[0].Limit = limit.OpenCount
		}
		f.finish(0)
	}
	f.open = append(f.open, pending{Entry: Entry{Origin: *origin}})
	return &f.open[len(f.open)-1]
}

func (p *pending) readHeaderLine() {
	message := p.Text
	if message[0] != 'T' {
		message = klog.Message(message)
	}
	number, rest, ok := traceblock.CutNumber(message)
	if !ok || !traceblock.Opens(rest) {
		p.expects = expectAfterMessage(p.Text[0], message)
		if message != "" && message[0] == 'T' && traceblock.Starts(message) {
			p.expects, p.Dated = closingLine, true // A block from before blocks had numbers.
		}
		return
	}
	p.number, p.midLine, p.expects, p.Dated = number, !traceblock.OpeningEnds(rest), blockLine, true
	if traceblock.EndIsOptional(rest) {
		p.expects = oldBlockLine
	}
}

// readStrayLine starts an entry from a line that has no start before it.
func (p *pending) readStrayLine(midEntry bool) {
	switch {
	case startsGoroutine(p.Text):
		p.expects, p.Incomplete = stackDump, midEntry
	case midEntry:
		p.expects, p.Incomplete = anyText, true
	default:
		p.Incomplete = p.Text[0] == '\t' || strings.HasPrefix(p.Text, " >")
	}
}

// finish hands on an open entry as it is.
func (f *Framer) finish(i int) {
	p := &f.open[i]
	suspects := p.suspects
	p.Text = p.text()
	p.Incomplete = p.Incomplete || p.expects >= blockLine
	f.emit(&p.Entry)
	if i == 0 && len(f.open) > 8 {
		f.open[0], f.open = pending{}, f.open[1:] // Moving many entries for each line would be slow.
	} else {
		f.open = slices.Delete(f.open, i, i+1)
	}
	f.replay(suspects)
}

// emit hands on an entry as valid UTF-8, in pieces if it is over the limit.
func (f *Framer) emit(e *Entry) {
	if !utf8.ValidString(e.Text) {
		e.Text = strings.ToValidUTF8(e.Text, "\uFFFD")
	}
	for len(e.Text) > limit.EntryBytes {
		text, n := e.Text, runeStart(e.Text, limit.EntryBytes)
		e.Text, e.Incomplete, e.Limit = text[:n], true, limit.EntrySize
		f.Emit(e)
		e.Text = text[n:]
	}
	f.Emit(e)
}

// runeStart steps back from n to where a character starts.
func runeStart[T string | []byte](s T, n int) int {
	for i := n; i > n-utf8.UTFMax && i > 0; i-- {
		if utf8.RuneStart(s[i]) {
			return i
		}
	}
	return n
}
