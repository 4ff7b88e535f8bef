package entry

import (
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// cutUnknownWrapper takes off a prefix that stands before an entry's start, or
// that earlier lines had: the later lines of an entry show no start to find.
func (f *Framer) cutUnknownWrapper(l *envelope.Line) (kind shape, wrap string) {
	n := 0
	for i := len(f.open) - 1; i >= 0 && n == 0; i-- {
		if p := &f.open[i]; p.wrap != "" && strings.HasPrefix(l.Text, p.wrap) {
			n = len(p.wrap)
		}
	}
	if rest := l.Text[n:]; shapeOf(rest) == plainLine {
		if more := envelope.PrefixLen(rest); more > 0 && !f.insideValue(rest) {
			n += more
		} else if n == 0 && f.Wrap != "" {
			n = envelope.LikePrefix(l.Text, f.Wrap)
		}
	}
	if n == 0 {
		return plainLine, ""
	}
	wrap = l.Text[:n]
	l.CutPrefix(n)
	if kind = shapeOf(l.Text); kind != plainLine {
		f.Wrap = wrap
	}
	return kind, wrap
}

// insideValue reports whether a line goes on with a value or field, which may quote another log.
func (f *Framer) insideValue(line string) bool {
	for i := range f.open {
		p := &f.open[i]
		if p.midLine && !p.parked || line[0] == '\t' && (p.expects == valueLine || p.expects == stackDump) {
			return true
		}
	}
	return false
}

// readBanner starts a section of a dump, if the line does. The banner passes on as an entry.
func (f *Framer) readBanner(l *envelope.Line) bool {
	if !strings.Contains(l.Text[:min(len(l.Text), 6)], "==") {
		return false
	}
	section, ok := envelope.FromBanner(l.Text)
	if !ok {
		return false
	}
	f.finishAll()
	if section == (envelope.Origin{}) {
		section = f.currentSection() // A closing banner belongs to what it closes.
	}
	f.Banner = strings.Clone(l.Text)
	l.Origin = l.Origin.Within(section)
	f.begin(l, loneLine, "")
	return true
}

func (p *Position) currentSection() envelope.Origin {
	if p.sectionFor != p.Banner {
		p.section, _ = envelope.FromBanner(p.Banner)
		p.sectionFor = p.Banner
	}
	return p.section
}

// joinFragment gathers the fragments into which a runtime split a long line.
// It returns true when l has become a whole line.
func (f *Framer) joinFragment(l *envelope.Line) (whole bool) {
	i := slices.IndexFunc(f.fragments, func(p pending) bool { return p.Origin == l.Origin })
	if i >= 0 && f.fragments[i].maybeWhole && shapeOf(l.Text) != plainLine {
		f.finishFragment(i)
		i = -1
	}
	if i < 0 {
		if l.Partial {
			if len(f.fragments) >= limit.OpenEntries {
				f.fragments[0].Limit = limit.OpenCount
				f.finishFragment(0)
			}
			first := Entry{Text: l.Text, Time: l.Time, Origin: l.Origin, Mark: f.mark, lastMark: f.mark}
			f.fragments = append(f.fragments, pending{Entry: first, lastLine: f.lineCount, maybeWhole: l.MaybeWhole})
		}
		return !l.Partial
	}
	p := &f.fragments[i]
	p.add("", l.Text)
	p.lastMark = f.endMark
	if l.Partial {
		if p.size() > limit.EntryBytes {
			f.finishFragment(i)
		}
		return false
	}
	l.Text, l.Time, f.mark = p.text(), p.Time, p.Mark
	f.fragments = slices.Delete(f.fragments, i, i+1)
	return true
}

// finishFragment hands on a line whose end has not come.
func (f *Framer) finishFragment(i int) {
	p := f.fragments[i]
	f.fragments = slices.Delete(f.fragments, i, i+1)
	mark, endMark := f.mark, f.endMark
	f.mark, f.endMark = p.Mark, p.lastMark
	if line := (envelope.Line{Text: p.text(), Time: p.Time, Origin: p.Origin}); p.maybeWhole && p.Limit == limit.None {
		f.addLine(&line)
	} else {
		f.addCutLine(&line, p.Limit)
	}
	f.mark, f.endMark = mark, endMark
}

// addCutLine takes a line that is known to lack its end, and marks the entry that it lands in.
func (f *Framer) addCutLine(l *envelope.Line, cause limit.Name) {
	emit := f.Emit
	f.Emit = func(e *Entry) {
		if e.lastMark == f.endMark && e.Origin == l.Origin {
			e.Incomplete = true
			if e.Limit == limit.None {
				e.Limit = cause
			}
		}
		emit(e)
	}
	f.addLine(l)
	if i := f.current(&l.Origin); i >= 0 {
		f.finish(i)
	}
	f.Emit, f.MidEntry = emit, true
}
