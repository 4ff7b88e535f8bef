package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

const maxBlanks = 16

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
