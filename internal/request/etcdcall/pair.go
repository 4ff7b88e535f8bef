package etcdcall

import (
	"slices"
	"time"
)

const (
	// maxUnpaired is how many lines can stand between the two of one call. Calls that waited for one sync end together.
	maxUnpaired = 1024
	// maxPairGap is how much longer a call can be than its trace. That is microseconds, unless etcd is short of CPU.
	maxPairGap = 100 * time.Millisecond
	// printedPrecision is that of the times of etcd 3.4 and early 3.5.
	printedPrecision = time.Millisecond
)

// Pairer makes one call of a `request stats` line and the `trace[N]` line of the work inside it.
type Pairer struct {
	unpaired []*Call
}

// Add reports whether a line shows a new call. If not, it has been merged into the Call that came before it.
func (p *Pairer) Add(line *Call) (isNew bool) {
	best := -1
	bestGap := maxPairGap
	for i, other := range p.unpaired {
		gap, isPair := gapOfPair(line, other)
		if isPair && gap < bestGap {
			best = i
			bestGap = gap
		}
	}
	if best >= 0 {
		p.unpaired[best].merge(line)
		p.unpaired = slices.Delete(p.unpaired, best, best+1)
		return false
	}
	if len(p.unpaired) == maxUnpaired {
		p.unpaired = slices.Delete(p.unpaired, 0, 1)
	}
	p.unpaired = append(p.unpaired, line)
	return true
}

// forget drops calls that can no longer be changed.
func (p *Pairer) forget(done map[*Call]bool) {
	p.unpaired = slices.DeleteFunc(p.unpaired, func(c *Call) bool { return done[c] })
}

func statsAndTrace(a, b *Call) (stats, trace *Call) {
	if a.HasStats {
		return a, b
	}
	return b, a
}

// gapOfPair reports whether two lines can be of one call, and how far apart their starts and ends are.
func gapOfPair(a, b *Call) (gap time.Duration, isPair bool) {
	if a.HasStats == b.HasStats {
		return 0, false
	}
	stats, trace := statsAndTrace(a, b)
	before := time.Duration(trace.Start - stats.Start)
	after := time.Duration(stats.End - trace.End)
	if before < 0 || before > maxPairGap || after < -printedPrecision {
		return 0, false
	}
	// The trace prints a key unescaped, so the key of a later page, which ends in a zero byte, differs.
	hasSameKeys := trace.Key == "" || trace.Key == stats.Key || (trace.RangeEnd != "" && trace.RangeEnd == stats.RangeEnd)
	return before + after.Abs(), hasSameKeys && trace.Operation == stats.Operation && trace.Member == stats.Member
}

// merge gives the call the ids and times of its `request stats` line, which covers all of it, and the rest from its trace.
func (c *Call) merge(other *Call) {
	stats, trace := statsAndTrace(c, other)
	whole := *stats
	whole.HasTrace = true
	whole.Number = trace.Number
	whole.Step = trace.Step
	whole.StepLength = trace.StepLength
	*c = whole
}
