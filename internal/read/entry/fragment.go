package entry

import (
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// joinFragment gathers the fragments into which a runtime split a long line:
//
//	2026-04-07T00:52:13.503187654Z stderr P I0407 00:52:13.503100       1 a.go:1] the first 16 KiB
//	2026-04-07T00:52:13.503187654Z stderr F and the rest
//
// It returns true when l is a whole line, which the caller must then add.
func (f *Framer) joinFragment(l *envelope.Line) (whole bool) {
	i := slices.IndexFunc(f.fragments, func(p pending) bool { return p.Origin == l.Origin })
	if i >= 0 && f.fragments[i].maybeWhole && shapeOf(l.Text) != plainLine {
		// A new line starts here, so the one before was whole after all.
		f.finishFragment(i)
		i = -1
	}
	if i < 0 {
		if l.Partial {
			f.beginFragments(l)
		}
		return !l.Partial
	}

	p := &f.fragments[i]
	p.add("", l.Text)
	p.lastMark = f.endMark
	p.midLine = f.midLine
	if l.Partial {
		if p.size() > limit.EntryBytes && !f.mayGrowInBlock(p) {
			f.finishFragment(i)
		}
		return false
	}
	// The whole line takes the time, the mark and the number of its first fragment.
	l.Text = p.text()
	l.Time = p.Time
	f.mark = p.Mark
	f.lineNumber = p.Line
	f.fragments = slices.Delete(f.fragments, i, i+1)
	return true
}

// mayGrowInBlock reports whether a line that is too large for an entry is a block's, and may take more fragments.
// The block is shortened later. To bound memory, only a container's two streams may be unfinished meanwhile.
func (f *Framer) mayGrowInBlock(line *pending) bool {
	if line.size() > maxDeferredBytes || len(f.fragments) > 2 {
		return false
	}
	if klog.HasStamp(line.Text) && traceblock.Starts(klog.Message(line.Text)) {
		return true
	}
	origin := f.withinSection(line.Origin)
	current := f.current(&origin)
	return current >= 0 && f.open[current].expects.inBlock()
}

// beginFragments keeps the first fragment of a line.
func (f *Framer) beginFragments(l *envelope.Line) {
	if len(f.fragments) >= limit.OpenEntries {
		f.fragments[0].Limit = limit.OpenCount
		f.finishFragment(0)
	}
	f.fragments = append(f.fragments, pending{
		Entry:      Entry{Text: l.Text, Time: l.Time, Origin: l.Origin, Mark: f.mark, Line: f.lineNumber, lastMark: f.mark},
		lastLine:   f.lineCount,
		maybeWhole: l.MaybeWhole,
		midLine:    f.midLine,
	})
}

// finishFragment stops waiting for a line's last fragment, and adds the line as it is.
func (f *Framer) finishFragment(i int) {
	p := f.fragments[i]
	f.fragments = slices.Delete(f.fragments, i, i+1)

	savedMark := f.mark
	savedEndMark := f.endMark
	savedLineNumber := f.lineNumber
	f.lineNumber = p.Line
	f.mark = p.Mark
	f.endMark = p.lastMark
	line := envelope.Line{Text: p.text(), Time: p.Time, Origin: p.Origin}
	isWhole := p.maybeWhole && p.Limit == limit.None
	piece := line
	piece.Partial = !isWhole || !strings.HasSuffix(line.Text, "}")
	savedMidLine := f.midLine
	f.midLine = p.midLine
	taken := f.takeAuditLine(&piece)
	f.midLine = savedMidLine
	switch {
	case taken:
	case isWhole:
		f.addLine(&line)
	default:
		f.addTruncated(&line, p.Limit)
	}
	f.mark = savedMark
	f.endMark = savedEndMark
	f.lineNumber = savedLineNumber
}

// addTruncated takes a line that is known to lack its end, and emits the entry that it lands in as Incomplete.
func (f *Framer) addTruncated(l *envelope.Line, cause limit.Name) {
	f.stopDeferring(&l.Origin)
	// addLine may emit that entry before it returns, so the entry is marked on its way out.
	emit := f.Emit
	f.Emit = func(e *Entry) {
		endsWithLine := e.lastMark == f.endMark && e.Origin == l.Origin
		if endsWithLine {
			e.Incomplete = true
			if e.Limit == limit.None {
				e.Limit = cause
			}
		}
		emit(e)
	}
	f.addLine(l)
	current := f.current(&l.Origin)
	if current >= 0 {
		f.finish(current)
	}
	f.Emit = emit
	f.MidEntry = true
}
