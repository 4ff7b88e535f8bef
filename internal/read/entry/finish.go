package entry

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// fewOpen is the number of open entries up to which it is cheap to move them all.
const fewOpen = 8

// Pause emits the entries that look whole, because no more text is at hand.
func (f *Framer) Pause() {
	f.releaseOverdue()
	f.pauseCutEvent()
	for i := 0; i < len(f.open); {
		if f.open[i].expects.unfinished() {
			i++
		} else {
			f.finish(i)
		}
	}
}

// Flush emits everything, as it is. If an entry was unfinished, it sets MidEntry.
func (f *Framer) Flush() {
	for len(f.fragments) > 0 {
		f.finishFragment(0)
	}
	f.releaseAll()
	f.pauseCutEvent()
	for i := range f.open {
		p := &f.open[i]
		// An old block often has no END, and its lines are known by their number anyway.
		if !p.interrupted && p.expects.unfinished() && p.expects != oldBlockLine {
			f.MidEntry = true
		}
	}
	f.finishAll()
}

func (f *Framer) finishAll() {
	for len(f.open) > 0 {
		f.finish(0)
	}
}

// finish emits an open entry as it is, and then reads any lines that it had deferred.
// Indexes and pointers into f.open are not valid afterwards.
func (f *Framer) finish(i int) {
	p := &f.open[i]
	ambiguous := p.ambiguous
	p.Text = p.text()
	if p.expects.needsEnd() {
		p.Incomplete = true
	}
	f.emit(&p.Entry)
	if i == 0 && len(f.open) > fewOpen {
		// Moving many entries for each line would be slow, so the slice's start moves instead.
		f.open[0] = pending{}
		f.open = f.open[1:]
	} else {
		f.open = slices.Delete(f.open, i, i+1)
	}
	f.replay(ambiguous)
}

// emit passes an entry to Emit as valid UTF-8, in pieces if it is over the limit.
func (f *Framer) emit(e *Entry) {
	if !utf8.ValidString(e.Text) {
		e.Text = strings.ToValidUTF8(e.Text, "\uFFFD")
	}
	for len(e.Text) > limit.EntryBytes {
		text := e.Text
		n := runeStart(text, limit.EntryBytes)
		e.Text = text[:n]
		e.cutShort(limit.EntrySize)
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
