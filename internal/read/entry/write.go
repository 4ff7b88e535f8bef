package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// longLine is the length past which any line may be a flattened log.
const longLine = 16 << 10

// WriteRun reads a run of a file, as Cut returned it.
func (f *Framer) WriteRun(run string) {
	if run == "" {
		return
	}
	base := f.mark
	f.write(run, base, true)
	f.mark, f.Begun = base+len(run), true
	// The rest of the line may yet come.
	f.MidEntry = f.MidEntry || run[len(run)-1] != '\n' && run[len(run)-1] != '}'
}

// WriteBody reads a record's body: a line, an entry or many. Entries that begin in it carry mark.
func (f *Framer) WriteBody(body string, mark int) {
	f.write(body, mark, false)
	f.Begun = true
}

// WriteLine reads a line that is already unwrapped. Its text can hold line breaks.
func (f *Framer) WriteLine(l envelope.Line, mark int) {
	f.mark, f.endMark = mark, mark
	f.addWrapped(&l)
}

// write reads lines. If byOffset, each is marked with its offset from mark.
func (f *Framer) write(text string, mark int, byOffset bool) {
	l, tryIndented := &f.line, true
	for rest := text; rest != ""; {
		if f.mark = mark; byOffset {
			f.mark += len(text) - len(rest)
		}
		f.endMark = f.mark
		line, after, terminated := strings.Cut(rest, "\n")
		tidy := envelope.Tidy(line)
		if tidy != "" && (tidy[0] == '{' || tidy[0] == '[') {
			if len(tidy) > 1 {
				if tidy = f.readDocuments(tidy, byOffset); tidy == "" {
					rest = after
					continue
				}
			} else if tryIndented {
				// One failure ends the tries, each of which can read all the text.
				document := rest[strings.IndexAny(rest, "{["):]
				if unread := f.readDocuments(document, byOffset); len(unread) < len(document) {
					rest = unread
					continue
				}
				tryIndented = false
			}
		}
		*l = envelope.Line{Text: tidy}
		l.Unwrap()
		isFirst, isLast := len(rest) == len(text), len(after) < len("\r\n\n")
		// A run of a flattened file starts or ends inside its one line.
		inLongLine := byOffset && (!terminated || isFirst && f.MidEntry)
		alone := isFirst && isLast && (!byOffset || !f.Begun)
		f.addUnwrapped(l, !l.Wrapped && (alone || inLongLine) && looksFlattened(l.Text, inLongLine || !f.Begun))
		rest = after
	}
}

// readDocuments reads the JSON wrappers that start text, and returns what follows them.
func (f *Framer) readDocuments(text string, byOffset bool) (rest string) {
	for envelope.MayBeDocument(text) {
		lines, rest := envelope.CutDocument(text)
		if lines == nil {
			break
		}
		for i := range lines {
			f.addWrapped(&lines[i])
		}
		rest = strings.TrimLeft(rest, ", \t\r\n")
		if byOffset {
			f.endMark += len(text) - len(rest)
		}
		text, f.mark = rest, f.endMark
	}
	return text
}

// addWrapped takes text that came out of a JSON wrapper.
func (f *Framer) addWrapped(l *envelope.Line) {
	mark := f.mark
	for rest, more := l.Text, true; more; {
		line := *l
		line.Text, rest, more = strings.Cut(rest, "\n")
		line.Text, line.Partial, f.mark = envelope.Tidy(line.Text), l.Partial && !more, mark
		f.addUnwrapped(&line, false)
	}
}

// addUnwrapped takes a line or fragment. isFlat says that it is several on one line.
func (f *Framer) addUnwrapped(l *envelope.Line, isFlat bool) {
	if (l.Partial || len(f.fragments) > 0) && !f.joinFragment(l) {
		return
	}
	if !isFlat && (len(l.Text) <= longLine || l.Wrapped) && (!klog.HasStamp(l.Text) || !klog.Collapsed(l.Text)) {
		f.addLine(l)
		return
	}
	n := lineEnd(l.Text, true)
	if n == len(l.Text) {
		f.addLine(l)
		return
	}
	for whole, rest := *l, l.Text; rest != ""; n = lineEnd(rest, false) {
		*l = whole
		l.Text, rest = strings.TrimRight(rest[:n], " "), strings.TrimLeft(rest[n:], " ")
		f.addLine(l)
	}
}

// Pause hands on the entries that look whole, because no more text is at hand.
func (f *Framer) Pause() {
	for i := 0; i < len(f.open); {
		if f.open[i].expects.unfinished() {
			i++
		} else {
			f.finish(i)
		}
	}
}

// Flush hands on everything, as it is.
func (f *Framer) Flush() {
	for len(f.fragments) > 0 {
		f.finishFragment(0)
	}
	for i := range f.open {
		p := &f.open[i]
		f.MidEntry = f.MidEntry || !p.parked && p.expects.unfinished() && p.expects != oldBlockLine
	}
	midEntry := f.MidEntry
	f.finishAll()
	f.MidEntry = midEntry
}

func (f *Framer) finishAll() {
	for len(f.open) > 0 {
		f.finish(0)
	}
}
