package entry

import (
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// begin starts an entry with a line of the given shape.
func (f *Framer) begin(l *envelope.Line, kind shape, unknownPrefix string) {
	f.beginAfter(f.current(&l.Origin), l, kind, unknownPrefix)
}

// beginAfter is begin for a caller that has already looked up the origin's current entry.
func (f *Framer) beginAfter(current int, l *envelope.Line, kind shape, unknownPrefix string) {
	p := f.makeRoom(current, &l.Origin)
	p.Text = l.Text
	p.Time = l.Time
	p.Mark = f.mark
	p.Line = f.lineNumber
	p.lastMark = f.endMark
	p.lines = 1
	p.lastLine = f.lineCount
	p.expects = nothing
	if unknownPrefix != "" {
		p.unknownPrefix = unknownPrefix
	}
	// A syslog prefix is kept only for its time, which a klog header has too.
	repeatsHeader := kind == headerLine && unknownPrefix == ""
	if l.Prefix != "" && !repeatsHeader {
		p.Prefix = l.Prefix
	}

	// klog writes to stderr, so a line on stdout is not the rest of an unfinished entry.
	midEntry := f.MidEntry && l.Origin.Writer != "stdout"
	if midEntry {
		f.MidEntry = false
	}

	switch kind {
	case headerLine:
		p.readHeaderLine()
	case loneLine:
		p.Dated = printsDate(p.Text)
	case dumpStart:
		p.expects = stackDump
	case plainLine:
		p.readStrayLine(midEntry)
	case blockItem:
		p.Incomplete = true // The block's first line is missing.
	}
	// A klog entry stays open even if it is whole, so that the next one can reuse its place.
	if p.expects == nothing && kind != headerLine {
		f.finish(len(f.open) - 1)
	}
}

// makeRoom ends or interrupts an origin's current entry, unless current is -1.
// It returns the place for the next entry, which is the last of f.open.
func (f *Framer) makeRoom(current int, origin *envelope.Origin) *pending {
	if current >= 0 {
		p := &f.open[current]
		if current == len(f.open)-1 && p.isReusable() {
			f.emit(&p.Entry)
			return p // Nearly every line takes this way, which copies and clears nothing.
		}
		if f.canResume(p) {
			p.interrupted = true
		} else {
			f.finish(current)
		}
	}
	if len(f.open) >= limit.OpenEntries {
		if f.open[0].expects.needsEnd() {
			f.open[0].Limit = limit.OpenCount
		}
		f.finish(0)
	}
	f.open = append(f.open, pending{Entry: Entry{Origin: *origin}})
	return &f.open[len(f.open)-1]
}

// canResume reports whether an entry may still get lines after another entry of its origin has begun.
func (f *Framer) canResume(p *pending) bool {
	if p.expects == blockLine {
		return true // Each of its lines has its number, and its END has not come.
	}
	// Lines of one record have one writer, so only a line of another record can be another writer's.
	mayBeOtherWriter := f.Shared && p.lastMark != f.endMark
	return mayBeOtherWriter && (p.expects == oldBlockLine || p.expects == valueLine)
}
