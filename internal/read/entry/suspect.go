package entry

import (
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// maxSuspects is how many line breaks a request's path may hold.
const maxSuspects = 32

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

// replay makes no line a suspect again, which could go on without end.
func (f *Framer) replay(lines []markedLine) {
	mark, replaying := f.mark, f.replaying
	f.replaying = true
	for i := range lines {
		line := lines[i]
		f.mark = line.mark
		f.addLine(&line.Line)
	}
	f.mark, f.replaying = mark, replaying
}
