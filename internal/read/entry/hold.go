package entry

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// maxIdlePeriods is how many idle periods an entry that keeps growing is held for.
const maxIdlePeriods = 6

// Clone returns a Framer that can read on while f stays as it is.
// Only the latest clone of a Framer may be used.
func (f *Framer) Clone() Framer {
	clone := *f
	clone.open = slices.Clone(f.open)
	clone.fragments = slices.Clone(f.fragments)
	clone.CutEvent = f.CutEvent.clone()
	return clone
}

// Hold ends a batch. It emits the entries that look whole, and keeps those that are visibly unfinished.
// One of these is emitted too once it has had no new line for idle, or has been held for several times that.
func (f *Framer) Hold(now time.Time, idle time.Duration) {
	f.holdFragments(now.UnixNano(), idle)
	f.holdEntries(now.UnixNano(), idle)
	f.pauseCutEvent() // Lines that a block had deferred may have begun one.
	f.MidEntry = false
	// Neither of these may keep the batch in memory.
	f.Wrap = strings.Clone(f.Wrap)
	f.line = envelope.Line{}
}

func (f *Framer) holdFragments(now int64, idle time.Duration) {
	for i := 0; i < len(f.fragments); {
		p := &f.fragments[i]
		p.startTimers(now)
		if p.expired(now, idle) {
			f.finishFragment(i)
		} else {
			i++
		}
	}
}

func (f *Framer) holdEntries(now int64, idle time.Duration) {
	for i := 0; i < len(f.open); {
		p := &f.open[i]
		if p.expects.unfinished() {
			p.startTimers(now)
			if !p.expired(now, idle) {
				i++
				continue
			}
		}
		replays := len(p.ambiguous) > 0
		f.finish(i)
		if replays {
			f.holdFragments(now, idle)
			i = 0 // The replayed lines may have begun fragments, and changed any of the open entries.
		}
	}
}

// startTimers starts whichever of the entry's two timers is not running.
func (p *pending) startTimers(now int64) {
	if p.heldSince == 0 {
		p.heldSince = now
		p.detach()
	}
	if p.idleSince == 0 {
		p.idleSince = now
	}
}

func (p *pending) expired(now int64, idle time.Duration) bool {
	return now-p.idleSince >= int64(idle) || now-p.heldSince >= int64(maxIdlePeriods*idle)
}

// Release emits everything because a limit was reached, and names the limit on each entry.
func (f *Framer) Release(cause limit.Name) {
	for _, held := range [...][]pending{f.open, f.fragments} {
		for i := range held {
			held[i].Limit = cause
		}
	}
	f.Flush()
	f.MidEntry = false
}

// Held returns the size of the text that has not been emitted, and the marks that it will carry.
func (f *Framer) Held() (bytes int, marks []int) {
	for _, held := range [...][]pending{f.open, f.fragments} {
		for i := range held {
			p := &held[i]
			bytes += p.size()
			marks = append(marks, p.Mark)
			for _, line := range p.ambiguous {
				bytes += len(line.Text)
				marks = append(marks, line.mark)
			}
		}
	}
	return bytes, marks
}

// Waiting reports whether an entry is open to more lines.
func (f *Framer) Waiting() bool { return len(f.open)+len(f.fragments) > 0 }

// Unfinished reports whether the last entry or line of some origin visibly goes on.
func (f *Framer) Unfinished() bool {
	return f.CutEvent != nil || len(f.fragments) > 0 || slices.ContainsFunc(f.open, func(p pending) bool {
		return !p.interrupted && p.expects.unfinished()
	})
}

// Absorbs reports whether a blank line would be part of an open entry.
func (f *Framer) Absorbs(blank string) bool {
	return len(f.fragments) > 0 || slices.ContainsFunc(f.open, func(p pending) bool {
		inValue := p.expects == valueLine && strings.HasPrefix(blank, "\t")
		takesBlanks := p.expects == stackDump || p.expects == closingLine || p.midLine
		return !p.interrupted && (inValue || takesBlanks)
	})
}
