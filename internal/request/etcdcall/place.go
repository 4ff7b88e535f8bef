package etcdcall

import (
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Placed is a call with its place in a trace.
type Placed struct {
	Call
	// Joined says that the call is a request's. TraceID is then that request's, and Request is when it ran.
	Joined  bool
	Request clock.Interval
	// Parent is the zero value if the request has no span that was sent, as a fast one has not.
	Parent Parent
}

// Parent is a span of one of a request's parts.
type Parent struct {
	Kind request.Kind
	// SpanID is that of the part's root span, and Index the parent's place among the part's spans.
	SpanID [8]byte
	Index  int
}

// HasParent reports whether the call's span goes under another.
func (p *Placed) HasParent() bool { return p.Parent != Parent{} }

// placeUnder puts a call into the trace of its request, or with no request leaves it in its own.
func placeUnder(call *Call, owner *candidate) Placed {
	placed := Placed{Call: *call}
	if owner != nil && !owner.counted {
		placed.Joined = true
		placed.TraceID = owner.traceID
		placed.Request = owner.Interval
		placed.Parent = owner.parentOf(call)
	}
	return placed
}

// parentOf returns the innermost storage span that a call ran in, or else the handler's block, or else the request's span.
func (c *candidate) parentOf(call *Call) Parent {
	var parent Parent
	var innermost clock.Interval
	for _, part := range c.parts {
		if !part.sent {
			continue
		}
		isFirstOutcome := part.kind < request.HandlerBlock && parent == Parent{}
		if isFirstOutcome || part.kind == request.HandlerBlock {
			parent = Parent{Kind: part.kind, SpanID: part.spanID}
		}
		for _, span := range part.storage {
			startsInside := call.Start >= span.Start-int64(clockSlack) && call.Start < span.End
			endsInside := call.End <= span.End+int64(clockSlack) || c.cutOff
			if startsInside && endsInside && span.Start >= innermost.Start {
				parent = Parent{Kind: part.kind, SpanID: part.spanID, Index: span.index}
				innermost = span.Interval
			}
		}
	}
	return parent
}
