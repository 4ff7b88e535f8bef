package entry

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// maxAges is how many idle periods an entry that keeps growing is held for.
const maxAges = 6

// Clone returns a Framer that can read on while f stays as it is.
// Only the latest clone of a Framer may be used.
func (f *Framer) Clone() Framer {
	c := *f
	c.open, c.fragments = slices.Clone(f.open), slices.Clone(f.fragments)
	return c
}

// Hold ends a batch. It hands on all but what is visibly unfinished, and of
// that whatever has waited idle for its next line.
func (f *Framer) Hold(now time.Time, idle time.Duration) {
	expired := func(p *pending) bool {
		if p.first == 0 {
			p.first = now.UnixNano()
			p.detach()
		}
		if p.last == 0 {
			p.last = now.UnixNano()
		}
		return now.UnixNano()-p.last >= int64(idle) || now.UnixNano()-p.first >= int64(maxAges*idle)
	}
	for i := 0; i < len(f.fragments); {
		if expired(&f.fragments[i]) {
			f.finishFragment(i)
		} else {
			i++
		}
	}
	for i := 0; i < len(f.open); {
		if p := &f.open[i]; !p.expects.unfinished() || expired(p) {
			reads := len(p.suspects) > 0
			if f.finish(i); reads {
				i = 0
			}
		} else {
			i++
		}
	}
	f.Wrap, f.MidEntry, f.line = strings.Clone(f.Wrap), false, envelope.Line{}
}

// Release hands on everything because a limit was reached.
func (f *Framer) Release(cause limit.Name) {
	for _, held := range [...][]pending{f.open, f.fragments} {
		for i := range held {
			held[i].Limit = cause
		}
	}
	f.Flush()
	f.MidEntry = false
}

// Held returns the size of the text that has not been handed on, and the marks that it will carry.
func (f *Framer) Held() (bytes int, marks []int) {
	for _, held := range [...][]pending{f.open, f.fragments} {
		for i := range held {
			bytes, marks = bytes+held[i].size(), append(marks, held[i].Mark)
			for _, s := range held[i].suspects {
				bytes, marks = bytes+len(s.Text), append(marks, s.mark)
			}
		}
	}
	return bytes, marks
}

// Waiting reports whether an entry is open to more lines.
func (f *Framer) Waiting() bool { return len(f.open)+len(f.fragments) > 0 }

// Unfinished reports whether an entry visibly goes on.
func (f *Framer) Unfinished() bool {
	return len(f.fragments) > 0 || slices.ContainsFunc(f.open, func(p pending) bool { return !p.parked && p.expects.unfinished() })
}

// Absorbs reports whether a blank line would be part of an open entry.
func (f *Framer) Absorbs(blank string) bool {
	return len(f.fragments) > 0 || slices.ContainsFunc(f.open, func(p pending) bool {
		inValue := p.expects == valueLine && strings.HasPrefix(blank, "\t")
		return !p.parked && (p.expects == stackDump || p.expects == closingLine || p.midLine || inValue)
	})
}
