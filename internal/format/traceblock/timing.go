package traceblock

import (
	"strings"
	"time"
)

const (
	// slack covers the truncation of printed clocks and lengths.
	slack = 2 * time.Millisecond
	// certainWithin is how open an end may be before it counts as estimated.
	certainWithin = 5 * time.Millisecond
	// threshold is how long a storage or admission trace must run to be printed below -v=4.
	threshold = 500 * time.Millisecond
	// hiddenResponse is how long writing a response can take unprinted, from Kubernetes 1.32.
	hiddenResponse = 5 * time.Second
	day            = 24 * time.Hour
)

// timer turns printed clocks into offsets from a block's start.
type timer struct {
	startClock, total time.Duration
	// zeroSeconds: Kubernetes 1.19 to 1.21.10 print 00 for every item's seconds.
	zeroSeconds bool
	// verbose: at -v=4 every item is printed, however short.
	verbose bool
}

func (b *Block) placeItems() {
	start := b.Started.Time
	t := timer{startClock: start.Sub(start.Truncate(day)), total: b.Root.End, zeroSeconds: true}
	b.Root.walk(func(item *Node) {
		t.zeroSeconds = t.zeroSeconds && item.times.clock%time.Minute < time.Second
		t.verbose = t.verbose || item.IsStep && item.times.printed <= 0
	})
	t.readClocks(&b.Root)
	t.inferEnds(&b.Root)
	t.allowForHiddenResponse(&b.Root)
}

func (n *Node) walk(visit func(*Node)) {
	for _, child := range n.Children {
		visit(child)
		child.walk(visit)
	}
}

// readClocks sets what the lines show: both ends of a step, the start of a
// nested trace, and as its End the last moment at which it is seen running.
func (t timer) readClocks(parent *Node) {
	cursor := parent.Start
	for _, item := range parent.Children {
		if item.IsStep {
			item.End = t.offset(item.times.clock, cursor+item.times.printed)
			item.Start = item.End - max(item.times.printed, 0)
			// A reflector hides steps of seconds, so the lost seconds have several answers.
			item.EndEstimated = t.zeroSeconds && strings.HasPrefix(parent.Name, "Reflector") && item.End+time.Second <= t.total
			cursor = item.End
			continue
		}
		// A nested trace's printed length runs to the end of the block.
		item.Start = t.offset(item.times.clock, t.total-item.times.printed)
		item.End, cursor = item.Start, item.Start
		t.readClocks(item)
		for _, child := range item.Children {
			item.End = max(item.End, child.End)
		}
	}
}

// offset finds the moment that a clock with no date names. expected is where the
// printed lengths put it, which is early by as much as hidden items took.
func (t timer) offset(clock, expected time.Duration) time.Duration {
	expected = clamp(expected, 0, t.total)
	offset := clock - t.startClock
	offset += (expected - offset).Round(day)
	if offset < -time.Minute || offset > t.total+time.Minute {
		offset += (expected - offset).Round(30 * time.Minute) // Summer time began or ended.
	}
	if early := expected - 5*slack - offset; t.zeroSeconds && early > 0 {
		offset += min((early + time.Second - 1).Truncate(time.Second), 59*time.Second)
	}
	return offset
}

// inferEnds gives each nested trace an end, and fits every child inside its parent.
func (t timer) inferEnds(parent *Node) {
	for i, item := range parent.Children {
		item.Start = clamp(item.Start, parent.Start, parent.End)
		item.End = clamp(item.End, item.Start, parent.End)
		if item.IsStep {
			continue
		}
		earliest := item.End
		if !t.verbose && item.hasUsualThreshold() && item.Start+threshold <= parent.End+slack {
			earliest = clamp(item.Start+threshold, earliest, parent.End)
		}
		latest, exact := t.latestEnd(item, earliest, parent.Children[i+1:], parent)
		item.EndEstimated = !exact && latest-earliest > certainWithin
		if item.End = latest; !exact && item.endsWithItsLastStep() {
			item.End = earliest
		}
		item.CertainEnd = item.End
		t.inferEnds(item)
	}
}

// latestEnd finds the first later item that cannot have begun until a nested trace was over.
func (t timer) latestEnd(trace *Node, earliest time.Duration, later []*Node, parent *Node) (latest time.Duration, exact bool) {
	const maxOverlapping = 256
	adjacent := true
	for _, next := range later[:min(len(later), maxOverlapping)] {
		bound := next.Start
		if next.IsStep && (!adjacent || bound < earliest-slack) {
			// The step counts from something that happened while the trace was open.
			bound, adjacent = next.End, false
		}
		if bound >= earliest-slack && !runsDuring(trace, next) {
			return clamp(bound, earliest, parent.End), t.verbose && adjacent && next.IsStep
		}
		adjacent = false
	}
	return parent.End, false
}

// runsDuring reports whether next, though printed after a trace, can run inside it or beside it.
func runsDuring(trace, next *Node) bool {
	const validating = "Call validating webhook"
	if next.IsStep {
		return next.times.printed < 0
	}
	return trace.Name == "GuaranteedUpdate etcd3" && next.IsWebhook() || trace.Name == validating && next.Name == validating
}

func (n *Node) hasUsualThreshold() bool {
	return n.IsEtcd() || strings.HasPrefix(n.Name, "cacher") || strings.HasSuffix(n.Name, "ating webhook")
}

// endsWithItsLastStep reports whether only bookkeeping follows the last printed step.
func (n *Node) endsWithItsLastStep() bool {
	if len(n.Children) == 0 {
		return false
	}
	last := n.Children[len(n.Children)-1].Name
	return last == "Request completed" || last == "Patch applied" || strings.HasPrefix(last, "Write call ") ||
		strings.HasPrefix(last, "Txn call ") && n.Name == "Create etcd3"
}

// allowForHiddenResponse covers a list whose storage trace seems to run to the end.
// From 1.32 that is also how one looks whose response was slow to encode or send.
// The fields of 1.29 to 1.31 are the same, so those are doubted too.
func (t timer) allowForHiddenResponse(root *Node) {
	if _, recent := root.Fields.Lookup("api-group"); !recent || root.Name != "List" || t.verbose || len(root.Children) == 0 {
		return
	}
	last := root.Children[len(root.Children)-1]
	if last.IsStep || !last.hasUsualThreshold() {
		return
	}
	seen := last.Start + threshold
	for _, child := range last.Children {
		seen = max(seen, child.End)
	}
	last.CertainEnd = min(max(seen, last.End-hiddenResponse), last.End)
}

func clamp(d, low, high time.Duration) time.Duration { return min(max(d, low), high) }
