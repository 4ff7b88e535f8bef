package traceblock

import (
	"strings"
	"time"
)

const (
	// maxUncertainty is how far apart a trace's earliest and latest possible ends
	// can be before its end counts as estimated.
	maxUncertainty = 5 * time.Millisecond
	// printThreshold is how long a storage or admission trace must run to be printed below -v=4.
	printThreshold = 500 * time.Millisecond
	// maxHiddenResponse is how long writing a response can take without being printed, from Kubernetes 1.32.
	maxHiddenResponse = 5 * time.Second
	// maxOverlapping bounds the search for a trace's end, which would otherwise take quadratic time.
	maxOverlapping = 256
)

// inferEnds gives each nested trace an end, and fits every child inside its parent.
//
// The log does not print when a nested trace ended, but it gives an earliest and a latest
// possible end. The trace gets the latest, unless its last step is known to finish it.
func (t timeline) inferEnds(parent *Node) {
	for i, item := range parent.Children {
		item.Start = clamp(item.Start, parent.Start, parent.End)
		item.End = clamp(item.End, item.Start, parent.End)
		if item.IsStep {
			continue
		}
		earliest := t.earliestEnd(item, parent)
		latest, exact := t.latestEnd(item, earliest, parent.Children[i+1:], parent)
		item.EarliestEnd = earliest
		item.End = latest
		if !exact && item.endsWithItsLastStep() {
			item.End = earliest
		}
		item.EndEstimated = !exact && latest-earliest > maxUncertainty
		item.CertainEnd = item.End
		t.inferEnds(item)
	}
}

// earliestEnd returns the last moment at which a nested trace is known to have been running.
// A trace that is only printed when it is slow must have run for at least the threshold.
func (t timeline) earliestEnd(trace, parent *Node) time.Duration {
	atThreshold := trace.Start + printThreshold
	if !t.verbose && trace.hasPrintThreshold() && atThreshold <= parent.End+slack {
		return clamp(atThreshold, trace.End, parent.End)
	}
	return trace.End
}

// latestEnd returns the moment by which a nested trace must have been over: that of the first
// later item that cannot overlap it, or else its parent's end. The moment is exact only if
// every item is printed and a step starts right after the trace.
func (t timeline) latestEnd(trace *Node, earliest time.Duration, later []*Node, parent *Node) (latest time.Duration, exact bool) {
	for i, next := range later[:min(len(later), maxOverlapping)] {
		isNextStep := i == 0 && next.IsStep && next.Start >= earliest-slack
		bound := next.Start
		if next.IsStep && !isNextStep {
			// This step may count from a moment at which the trace was open, so only its end is a bound.
			bound = next.End
		}
		if bound >= earliest-slack && !canOverlap(trace, next) {
			return clamp(bound, earliest, parent.End), t.verbose && isNextStep
		}
	}
	return parent.End, false
}

// canOverlap reports whether next, though printed after a trace, can run inside it or beside it.
func canOverlap(trace, next *Node) bool {
	const validating = "Call validating webhook"
	if next.IsStep {
		// A patch is applied inside its update, and again after each conflict.
		isInsideUpdate := next.Name == "About to apply patch" || next.Name == "About to check admission control"
		// A negative length means that the step ended before the item printed above it.
		return next.times.length < 0 || (isInsideUpdate && trace.IsUpdate())
	}
	switch {
	case trace.IsUpdate():
		// An update runs admission between its read and its write.
		return next.IsWebhook()
	case trace.Name == validating:
		// Validating webhooks are called in parallel.
		return next.Name == validating
	}
	return false
}

// hasPrintThreshold reports whether printThreshold applies to a nested trace.
func (n *Node) hasPrintThreshold() bool {
	isAdmission := strings.HasSuffix(n.Name, "ating webhook") // This is "mutating" or "validating".
	return isAdmission || n.IsStorage()
}

// endsWithItsLastStep reports whether only bookkeeping follows the last printed step.
func (n *Node) endsWithItsLastStep() bool {
	if len(n.Children) == 0 {
		return false
	}
	last := n.Children[len(n.Children)-1].Name
	if strings.HasPrefix(last, "Txn call ") {
		// An update can retry after its transaction, but a create cannot.
		return n.Name == "Create etcd3"
	}
	return last == "Request completed" || last == "Patch applied" || strings.HasPrefix(last, "Write call ")
}

// allowForHiddenResponse lowers the CertainEnd of a storage trace that seems to run to the end
// of a list. From Kubernetes 1.32, a list whose response was slow to encode or send looks the same.
// Versions 1.29 to 1.31 print the same fields as 1.32, so their lists are treated alike.
func (t timeline) allowForHiddenResponse(root *Node) {
	if t.verbose || root.Name != "List" || len(root.Children) == 0 {
		return
	}
	if _, isRecentVersion := root.Fields.Lookup("api-group"); !isRecentVersion {
		return
	}
	last := root.Children[len(root.Children)-1]
	if last.IsStep || !last.hasPrintThreshold() {
		return
	}
	lastSeen := last.Start + printThreshold
	for _, child := range last.Children {
		lastSeen = max(lastSeen, child.End)
	}
	certainEnd := max(lastSeen, last.End-maxHiddenResponse)
	last.CertainEnd = min(certainEnd, last.End)
}
