package entry

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// This file holds back the lines that may be part of a block's field (ambiguous.go),
// and reads them as entries if they turn out not to be.

// maxReplayDepth is how many times a line can be deferred, each time by a later block. A log
// in which every block is cut, as grep leaves it, would otherwise take quadratic time.
const maxReplayDepth = 4

const (
	// maxDeferredBytes is more than a client can put into one line of a block. The apiserver takes
	// 1 MiB of headers, whose name it prints twice, and 3 MiB of body, whose name it prints once.
	maxDeferredBytes = 4 << 20
	// maxDeferredLines bounds the memory of deferred lines. A real log reaches maxDeferredBytes long before it.
	maxDeferredLines = 100_000
	// maxWriteTime is far longer than a runtime takes to stamp the lines of one write.
	maxWriteTime = 10 * time.Second
)

// markedLine is a deferred line, with the marks and the number that it had when it was read.
type markedLine struct {
	envelope.Line
	// asField is the text that the line adds to the block if it is the block's.
	asField string
	// isRecord says that the line was deferred before its fragments were joined.
	isRecord bool
	mark     int
	endMark  int
	number   int
}

// deferral is what a block knows of the lines that it has deferred.
type deferral struct {
	// bytes is the size that they would add to the block.
	bytes int
	// gapLines is how many came before the block's next line, while their verdict waits for its END.
	gapLines int
	// depth is the Framer's replayDepth at the first of them.
	depth int
	// closed says that no line is deferred until the block has had another of its own.
	closed bool
}

// deferPlain offers a plainLine to the block before it. That must happen before the line is searched
// for a prefix or a banner, because a client can imitate those too.
func (f *Framer) deferPlain(l *envelope.Line) (taken bool) {
	if !f.hasOpenBlock() {
		return false
	}
	inner := *l
	n := f.knownPrefixLen(l.Text)
	if n > 0 {
		inner.CutPrefix(n)
	}
	origin := inner.Origin.Within(f.currentSection())
	i := f.current(&origin)
	if i < 0 || !f.open[i].expects.inBlock() {
		return false
	}
	if n == 0 && f.open[i].unknownPrefix != "" {
		inner.Text = l.Text[envelope.PrefixLen(l.Text):] // The prefix has changed in more than its digits.
	}
	return f.deferIfAmbiguous(i, l, inner.Text)
}

func (f *Framer) hasOpenBlock() bool {
	for i := range f.open {
		if f.open[i].expects.inBlock() {
			return true
		}
	}
	return false
}

// knownPrefixLen returns the length of an unknown wrapper's prefix that earlier lines have shown, or 0.
func (f *Framer) knownPrefixLen(line string) int {
	if f.Wrap == "" {
		return 0
	}
	n := f.openPrefixLen(line)
	if n > 0 {
		return n
	}
	return envelope.LikePrefix(line, f.Wrap)
}

// deferWrapped offers a wrapped line, which was read as raw, to a block whose own lines name no origin.
// In such a log a client can imitate a wrapper, and so an origin.
func (f *Framer) deferWrapped(l *envelope.Line, raw string) (taken bool) {
	i := len(f.open) - 1
	if i < 0 || !f.open[i].expects.inBlock() {
		return false
	}
	p := &f.open[i]
	blockIsBare := !p.interrupted && p.unknownPrefix == "" && p.Origin == f.currentSection()
	if !blockIsBare || l.Origin == (envelope.Origin{}) || !f.mayDefer(p) {
		return false
	}
	line := f.markLine(l, raw)
	line.isRecord = true
	f.deferLine(i, line)
	return true
}

// deferIfAmbiguous offers block i the next line of its origin, whose text without any prefix is given.
// If the line is not taken, nothing has been read, and the caller must add it.
func (f *Framer) deferIfAmbiguous(i int, l *envelope.Line, text string) (taken bool) {
	p := &f.open[i]
	number, rest, _ := traceblock.CutNumber(text)
	isOwn := number == p.number && !traceblock.Opens(rest)
	if len(p.ambiguous) == 0 {
		if isOwn || p.takesAtOnce(text) || !f.mayDefer(p) {
			return false
		}
	}
	line := f.markLine(l, text)
	if isOwn {
		f.settle(i, line, rest)
	} else {
		f.deferLine(i, line)
	}
	return true
}

// takesAtOnce reports whether a line is no entry, whatever follows it: it is blank, or plainly goes on with a field.
func (p *pending) takesAtOnce(text string) bool {
	if strings.TrimSpace(text) == "" {
		return true
	}
	if !p.midLine || shapeOf(text) != plainLine {
		return false
	}
	_, isBanner := parseBanner(text)
	return !isBanner
}

// mayDefer reports whether a block has begun to defer lines, or should.
func (f *Framer) mayDefer(p *pending) bool {
	if len(p.ambiguous) > 0 {
		return true
	}
	if p.deferral.closed || f.replayDepth >= maxReplayDepth {
		return false
	}
	p.deferral = deferral{depth: f.replayDepth, closed: !p.mayGoOnInField()}
	return !p.deferral.closed
}

func (f *Framer) markLine(l *envelope.Line, asField string) markedLine {
	return markedLine{Line: *l, asField: asField, mark: f.mark, endMark: f.endMark, number: f.lineNumber}
}

// deferLine adds a line to those of block i, and releases them all if no field could hold them.
func (f *Framer) deferLine(i int, line markedLine) {
	p := &f.open[i]
	p.ambiguous = append(p.ambiguous, line)
	p.deferral.bytes += len("\n") + len(line.asField)
	p.idleSince = 0
	if !p.defersMuch() {
		return
	}
	tooMany := len(p.ambiguous) > maxDeferredLines
	tooLarge := p.deferral.bytes > maxDeferredBytes
	switch {
	case (tooMany || tooLarge) && p.deferral.gapLines > 0:
		f.takeGap(i) // The block's next line has come, so it was not cut.
	case tooMany:
		f.takeShortLines(i)
	case tooLarge, f.anotherDefersMuch(i):
		f.release(i)
	}
}

// defersMuch reports whether a block has deferred more than an entry can hold. To bound memory, only one at a time may.
func (p *pending) defersMuch() bool {
	return len(p.ambiguous) > limit.BlockLines || p.deferral.bytes > limit.EntryBytes
}

func (f *Framer) anotherDefersMuch(i int) bool {
	for k := range f.open {
		if k != i && f.open[k].defersMuch() {
			return true
		}
	}
	return false
}

// takeShortLines makes the deferred lines part of block i, because no log has so many lines in so little text.
func (f *Framer) takeShortLines(i int) {
	p := &f.open[i]
	p.joinGap(p.ambiguous)
	p.ambiguous = nil
	p.deferral = deferral{}
	p.expects = blockLine
	p.midLine = true
	if p.size() > limit.EntryBytes && !f.shortenBlock(p, p.text()) {
		f.finish(i)
	}
}

// takeGap makes the lines that came before block i's next line part of it, and reads those that were deferred after them.
func (f *Framer) takeGap(i int) {
	p := &f.open[i]
	after := slices.Clone(p.ambiguous[p.deferral.gapLines:])
	p.joinGap(p.ambiguous[:p.deferral.gapLines])
	p.ambiguous = nil
	p.deferral = deferral{}
	f.readAgain(after) // The block may go on deferring, so this is no replay.
}

// settle takes a line of block i that follows deferred lines. rest is its text after the number.
func (f *Framer) settle(i int, line markedLine, rest string) {
	p := &f.open[i]
	whose := undecided
	if p.deferral.gapLines == 0 {
		p.deferral.gapLines = len(p.ambiguous)
		whose = p.judgeGap(p.ambiguous)
	}
	gap := p.ambiguous[:p.deferral.gapLines]
	if whose == undecided && traceblock.IsEnd(rest) {
		whose = p.judgeByEnd(gap, rest)
	}

	switch whose {
	case undecided:
		f.deferLine(i, line)
	case ownEntries:
		p.ambiguous = append(p.ambiguous, line)
		f.release(i)
	case blockText:
		p.ambiguous = append(p.ambiguous, line)
		f.takeGap(i)
	}
}

// release stops waiting for the rest of block i's last line, and reads the deferred lines as the
// entries that they look like. Indexes and pointers into f.open are not valid afterwards.
func (f *Framer) release(i int) {
	p := &f.open[i]
	lines := p.ambiguous
	p.ambiguous = nil
	p.deferral = deferral{closed: true}
	if p.lines == 1 && len(lines) > 0 {
		p.midLine = false
	}
	f.replay(lines)
}

// releaseIf releases the deferred lines of each block that meets a condition.
func (f *Framer) releaseIf(condition func(*pending) bool) {
	for i := 0; i < len(f.open); i++ {
		p := &f.open[i]
		if len(p.ambiguous) > 0 && condition(p) {
			f.release(i)
			i = -1 // The replayed lines may have changed any of the open entries.
		}
	}
}

// releaseAll releases every deferred line, because no more text will come.
func (f *Framer) releaseAll() {
	for {
		i := slices.IndexFunc(f.open, func(p pending) bool { return len(p.ambiguous) > 0 })
		if i < 0 {
			break
		}
		if f.open[i].midLine && f.open[i].lines == 1 {
			f.finish(i) // None of the lines is its own, so it can go out before them.
		} else {
			f.release(i)
		}
	}
	// Some of the lines may have been fragments.
	for len(f.fragments) > 0 {
		f.finishFragment(0)
	}
}

// releaseOverdue is for when no more text is at hand. Many lines must not wait for a block that was cut.
func (f *Framer) releaseOverdue() { f.releaseIf((*pending).isOverdue) }

// isOverdue reports whether a block that has deferred many lines was cut, and is not just being written.
func (p *pending) isOverdue() bool {
	if len(p.ambiguous) < maxGapLines {
		return false
	}
	// A runtime copies a block line by line, so a reader can find half of it. But a client cannot choose the stamps.
	if p.Time != 0 {
		return p.ambiguous[len(p.ambiguous)-1].Time-p.Time > int64(maxWriteTime)
	}
	return !p.midLine
}

// stopDeferring makes the next line of an origin be read at once, after any that were deferred.
func (f *Framer) stopDeferring(origin *envelope.Origin) {
	f.releaseIf(func(p *pending) bool { return p.Origin == *origin })
	current := f.current(origin)
	if current >= 0 && f.open[current].expects.inBlock() {
		f.open[current].deferral.closed = true
	}
}

// replay reads deferred lines. A block among them can defer some again, but only until the last has been read.
func (f *Framer) replay(lines []markedLine) {
	if len(lines) == 0 {
		return
	}
	f.replayDepth++
	f.readAgain(lines)
	depth := f.replayDepth
	f.releaseIf(func(p *pending) bool { return p.deferral.depth >= depth })
	f.replayDepth--
}

// readAgain reads deferred lines with the marks and the numbers that they had.
func (f *Framer) readAgain(lines []markedLine) {
	savedMark := f.mark
	savedEndMark := f.endMark
	savedLineNumber := f.lineNumber
	savedMidLine := f.midLine
	f.midLine = false // Only lines that have ended are deferred.
	for i := range lines {
		line := lines[i] // addLine changes the line, and a clone of the Framer may share the slice.
		f.mark = line.mark
		f.endMark = line.endMark
		f.lineNumber = line.number
		if line.isRecord {
			f.addWrapped(&line.Line, line.asField)
		} else {
			f.addWhole(&line.Line, false)
		}
	}
	f.midLine = savedMidLine
	f.mark = savedMark
	f.endMark = savedEndMark
	f.lineNumber = savedLineNumber
}

// addWrapped takes a line or a fragment from which a known wrapper has been taken off.
func (f *Framer) addWrapped(l *envelope.Line, raw string) {
	deferred := f.deferWrapped(l, raw)
	if !deferred {
		f.addUnwrapped(l, false)
	}
}
