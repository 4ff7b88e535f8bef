package entry

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apiserverlog/apiserverlog/internal/envelope"
	"github.com/apiserverlog/apiserverlog/internal/klog"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/traceblock"
)

const (
	// patience is how many lines of a file an entry waits for its next one.
	patience = 1000
	// maxSuspects is how many line breaks a request's path may hold.
	maxSuspects = 32
	maxBlanks   = 16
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
	f.lineCount++
	if len(f.open) > 0 && !f.Shared && f.lineCount-f.open[0].lastLine > patience {
		f.finish(0)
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
	for i := range f.open {
		if p := &f.open[i]; p.midLine && p.lines == 1 && !p.parked && p.Origin == l.Origin {
			if f.suspect(i, l, kind) {
				return
			}
			break
		}
	}
	switch kind {
	case plainLine:
		f.addPlain(f.current(&l.Origin), l, wrap)
	case blockItem:
		f.addBlockItem(l, wrap)
	default:
		f.begin(l, kind, wrap)
	}
}

// current returns the index of the entry that an origin wrote last, or -1.
func (f *Framer) current(origin *envelope.Origin) int {
	for i := len(f.open) - 1; i >= 0; i-- {
		if p := &f.open[i]; !p.parked && p.Origin == *origin {
			return i
		}
	}
	return -1
}

// begin starts an entry.
func (f *Framer) begin(l *envelope.Line, kind shape, wrap string) {
	p := f.makeRoom(&l.Origin)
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
		p.Dated = p.Text[0] == '{' || p.Text[0] == 'L' || p.Text[0] == 't' || hasGoLogStamp(p.Text)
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

// makeRoom ends or parks an origin's current entry, and returns an empty one at the end of f.open.
func (f *Framer) makeRoom(origin *envelope.Origin) *pending {
	if i := f.current(origin); i >= 0 {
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
		if f.open[0].expects.unfinished() {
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

func (f *Framer) addBlockItem(l *envelope.Line, wrap string) {
	number, rest, _ := traceblock.CutNumber(l.Text)
	for i := len(f.open) - 1; i >= 0; i-- {
		p := &f.open[i]
		// What an unknown prefix suggests of the origin weighs less than the number.
		if p.number != number || p.Origin != l.Origin && (p.wrap == "" || l.Wrapped || wrap != "" && l.Origin.Pod != "") {
			continue
		}
		if p.lines >= limit.BlockLines || p.size()+1+len(l.Text) > limit.EntryBytes {
			if p.Incomplete, p.Limit = true, limit.EntrySize; p.lines >= limit.BlockLines {
				p.Limit = limit.BlockLength
			}
			f.finish(i)
			break
		}
		f.extend(p, l.Text)
		p.lines++
		if traceblock.IsEnd(rest) {
			p.expects = nothing
			f.finish(i)
		} else {
			p.midLine = p.expects == blockLine && !traceblock.ItemEnds(rest)
		}
		return
	}
	f.begin(l, blockItem, "")
}

func (f *Framer) addPlain(current int, l *envelope.Line, wrap string) {
	if strings.TrimSpace(l.Text) == "" {
		f.addBlank(current, l.Text)
		return
	}
	i := f.ownerOf(current, l)
	if i < 0 {
		f.begin(l, plainLine, wrap)
		return
	}
	p := &f.open[i]
	if p.size()+p.blanks+1+len(l.Text) > limit.EntryBytes {
		p.Incomplete, p.Limit = true, limit.EntrySize
		f.finish(i)
		f.MidEntry = true
		f.begin(l, plainLine, wrap)
		return
	}
	f.extend(p, l.Text)
	if p.readContinuation(l.Text); p.expects == nothing {
		f.finish(i)
	}
}

// addBlank keeps an empty line only if the entry turns out to go on after it.
func (f *Framer) addBlank(current int, text string) {
	if current < 0 {
		return
	}
	switch p := &f.open[current]; {
	case p.expects == valueLine && strings.HasPrefix(text, "\t") && p.size()+1+len(text) <= limit.EntryBytes:
		f.extend(p, text)
	case p.expects != valueLine && (p.midLine || !p.expects.inBlock()):
		p.blanks, p.lastMark = min(p.blanks+1, maxBlanks), f.endMark
	}
}

// ownerOf returns the index of the entry that a line without a header continues, or -1.
func (f *Framer) ownerOf(current int, l *envelope.Line) int {
	awaits := func(p *pending) bool {
		return p.expects == valueLine && continuesValue(l.Text) || p.midLine && traceblock.ItemEnds(l.Text)
	}
	if f.Shared && (current < 0 || !awaits(&f.open[current])) {
		for i := len(f.open) - 1; i >= 0; i-- {
			if p := &f.open[i]; p.parked && awaits(p) && p.Origin == l.Origin {
				return i
			}
		}
	}
	if current < 0 {
		return -1
	}
	p := &f.open[current]
	switch {
	case p.expects == nothing, p.expects.inBlock() && !p.midLine:
		return -1
	case p.expects == anyText && p.joined == nil && isWholeStructured(p.Text):
		return -1
	case p.expects != valueLine && !p.midLine && standsApart(l.Text):
		return -1
	}
	return current
}

func (p *pending) readContinuation(line string) {
	line = strings.TrimRight(line, " ")
	switch {
	case p.expects.inBlock() && p.lines == 1:
		if p.midLine = !traceblock.OpeningEnds(line); traceblock.EndIsOptional(line) {
			p.expects = oldBlockLine
		}
	case p.expects.inBlock():
		p.midLine = !traceblock.ItemEnds(line)
	case p.expects == valueLine:
		if endsValue(line) && !strings.HasSuffix(line, "=<") {
			p.expects = nothing
		}
	case p.expects == closingLine:
		if strings.HasPrefix(line, "}") || strings.HasPrefix(line, " [") && strings.HasSuffix(line, "]") {
			p.expects = anyText
		} else if strings.HasSuffix(line, "] END") {
			p.expects = nothing
		}
	case startsGoroutine(line):
		p.expects = stackDump
	}
}

func (f *Framer) extend(p *pending, line string) {
	p.add("\n", line)
	p.lastMark, p.lastLine = f.endMark, f.lineCount
}

// suspect holds back lines that look like entries while a block's first line is
// unfinished, because a request's path can hold line breaks and imitate them.
// The block's next line shows that they were part of it: a client cannot know its number.
func (f *Framer) suspect(i int, l *envelope.Line, kind shape) (held bool) {
	p := &f.open[i]
	number, _, _ := traceblock.CutNumber(l.Text)
	if kind != blockItem || number != p.number {
		if len(p.suspects) == 0 && kind == plainLine {
			return false
		}
		if len(p.suspects) < maxSuspects && len(l.Text) <= limit.EntryBytes/maxSuspects {
			p.suspects, p.last = append(p.suspects, markedLine{*l, f.mark}), 0
			return true
		}
	} else if n := len(p.suspects); n > 0 && p.size() < limit.EntryBytes/maxSuspects && traceblock.OpeningEnds(p.suspects[n-1].Text) {
		for _, s := range p.suspects {
			p.add("\n", s.Text)
		}
		p.readContinuation(p.suspects[n-1].Text)
		p.suspects = nil
	}
	f.acquit(i)
	return false
}

// acquit reads the lines that a block held back as the entries that they look like.
func (f *Framer) acquit(i int) {
	suspects := f.open[i].suspects
	f.open[i].suspects, f.open[i].midLine = nil, false
	f.replay(suspects)
}

func (f *Framer) replay(lines []markedLine) {
	mark := f.mark
	for i := range lines {
		line := lines[i]
		f.mark = line.mark
		f.addLine(&line.Line)
	}
	f.mark = mark
}

// finish hands on an open entry as it is.
func (f *Framer) finish(i int) {
	p := &f.open[i]
	suspects := p.suspects
	p.Text = p.text()
	p.Incomplete = p.Incomplete || p.expects >= blockLine
	f.emit(&p.Entry)
	f.open = slices.Delete(f.open, i, i+1)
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
