package entry

import (
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// A block's first line holds the request's path, and a client can put line breaks and any text in that:
//
//	I0407 00:52:13.503100       1 trace.go:236] Trace[614]: "Get" url:/a
//	E0407 00:52:13.503100       1 forged.go:1] b (07-Apr-2026 00:52:12.103) (total time: 1400ms):
//	Trace[614]: [1.4s] [1.4s] END
//
// The second line is ambiguous: it is part of the path, or a real entry after a line that was cut short.
// Such lines are deferred. If the last of them ends the first line and the block's next line follows,
// they were part of the path, because a client cannot know the block's number.

const (
	// maxAmbiguous is how many lines a block may defer.
	maxAmbiguous = 32
	// maxAmbiguousBytes bounds each of them, so that together they stay near the size of one entry.
	maxAmbiguousBytes = limit.EntryBytes / maxAmbiguous
)

// markedLine is a deferred line, with the mark and the number that it had when it was read.
type markedLine struct {
	envelope.Line
	mark   int
	number int
}

// inBrokenOpening reports whether the entry is a block whose first line has broken off.
func (p *pending) inBrokenOpening() bool { return p.midLine && p.lines == 1 }

// deferIfAmbiguous takes a line that follows the broken first line of block i.
// If it does not defer the line, it settles those deferred so far, and the caller must still add this one.
func (f *Framer) deferIfAmbiguous(i int, l *envelope.Line, kind shape) (deferred bool) {
	p := &f.open[i]
	number, _, _ := traceblock.CutNumber(l.Text)
	switch {
	case kind == blockItem && number == p.number:
		p.joinAmbiguous()
	case kind == plainLine && len(p.ambiguous) == 0:
		return false // It does not look like an entry, so it simply continues the first line.
	case len(p.ambiguous) < maxAmbiguous && len(l.Text) <= maxAmbiguousBytes:
		p.ambiguous = append(p.ambiguous, markedLine{Line: *l, mark: f.mark, number: f.lineNumber})
		p.idleSince = 0
		return true
	}
	f.releaseAmbiguous(i)
	return false
}

// joinAmbiguous makes the deferred lines part of the block's first line, if they complete it.
func (p *pending) joinAmbiguous() {
	if len(p.ambiguous) == 0 || p.size() >= maxAmbiguousBytes {
		return
	}
	last := p.ambiguous[len(p.ambiguous)-1].Text
	if !traceblock.OpeningEnds(last) {
		return
	}
	for _, line := range p.ambiguous {
		p.add("\n", line.Text)
	}
	p.readContinuation(last)
	p.ambiguous = nil
}

// releaseAmbiguous stops waiting for the rest of block i's first line, and
// reads the lines that are still deferred as the entries that they look like.
func (f *Framer) releaseAmbiguous(i int) {
	p := &f.open[i]
	lines := p.ambiguous
	p.ambiguous = nil
	p.midLine = false
	f.replay(lines)
}

// replay reads deferred lines. None is deferred a second time, because that could go on without end.
func (f *Framer) replay(lines []markedLine) {
	savedMark := f.mark
	savedLineNumber := f.lineNumber
	wasReplaying := f.replaying
	f.replaying = true
	for i := range lines {
		line := lines[i] // addLine changes the line, and a clone of the Framer may share the slice.
		f.mark = line.mark
		f.lineNumber = line.number
		f.addLine(&line.Line)
	}
	f.mark = savedMark
	f.lineNumber = savedLineNumber
	f.replaying = wasReplaying
}
