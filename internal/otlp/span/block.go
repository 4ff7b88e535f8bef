package span

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// maxInheritedError bounds the message that a failed step's ancestors repeat.
const maxInheritedError = 1024

// tree writes the spans of one block.
type tree struct {
	out   *lazySpans
	trace pcommon.TraceID
	root  pcommon.SpanID
	start int64
	count int
}

func (o Options) addBlock(out *lazySpans, r plog.LogRecord) {
	block, ok := traceblock.Parse(r.Body().Str())
	t := tree{out: out, start: describe.IntOf(r.Attributes(), attr.TraceStart)}
	if !ok || t.start <= 0 {
		return
	}
	// The processor has worked these out, unless something since has taken them off the record.
	why := describe.TextOf(r.Attributes(), attr.Cause)
	if t.trace, t.root = r.TraceID(), r.SpanID(); t.trace.IsEmpty() || t.root.IsEmpty() || why == "" {
		t.trace, t.root = request.BlockIDs(block)
		why = request.BlockShares(block).Largest(block.Root.End).String()
	}
	root := t.addSpan(&block.Root, attr.SpanBlock, len(block.Root.Fields)+10)
	describe.Block(root.Attributes(), block, why)
	describe.Damage(root.Attributes(), describe.BoolOf(r.Attributes(), attr.Incomplete), limit.Known(describe.TextOf(r.Attributes(), attr.Limit)))
	if resource := describe.TextOf(root.Attributes(), attr.Resource); resource != "" && block.Root.IsRequest() {
		root.SetName(block.Root.Name + " " + resource)
	}
	if o.hasRequestSpan(block, root) {
		root.SetParentSpanID(id.RequestSpan(t.trace))
	}
	t.addChildren(root, &block.Root)
}

// hasRequestSpan reports whether the block's request, which lasted at least as long, is sure to get a span.
func (o Options) hasRequestSpan(block *traceblock.Block, root ptrace.Span) bool {
	return o.ParentBlocks && block.AuditID() != "" && block.Root.IsRequest() &&
		block.Root.End >= o.MinDuration && !describe.BoolOf(root.Attributes(), attr.LongRunning)
}

func (t *tree) addSpan(n *traceblock.Node, spanType string, attributes int) ptrace.Span {
	s := t.out.add()
	s.SetTraceID(t.trace)
	s.SetSpanID(id.Below(t.root, t.count))
	s.SetName(n.Name)
	s.SetKind(ptrace.SpanKindInternal)
	s.SetStartTimestamp(pcommon.Timestamp(t.start + int64(n.Start)))
	s.SetEndTimestamp(pcommon.Timestamp(t.start + int64(n.End)))
	s.Attributes().EnsureCapacity(1 + attributes)
	s.Attributes().PutStr(attr.SpanType, spanType)
	t.count++
	return s
}

func (t *tree) addChildren(parent ptrace.Span, n *traceblock.Node) {
	for _, child := range n.Children {
		spanType, attributes := attr.SpanNested, len(child.Fields)+3
		if child.IsStep {
			spanType, attributes = attr.SpanStep, len(child.Fields)
		}
		s := t.addSpan(child, spanType, attributes)
		s.SetParentSpanID(parent.SpanID())
		describe.Node(s.Attributes(), child)
		if child.EndEstimated {
			s.Attributes().PutBool(attr.EndEstimated, true)
		}
		if message, failed := child.Failure(); failed {
			setError(s, message)
		}
		t.addChildren(s, child)
		// The innermost, first failure is the one that explains the rest.
		if s.Status().Code() == ptrace.StatusCodeError && parent.Status().Code() != ptrace.StatusCodeError {
			message := s.Status().Message()
			setError(parent, strings.ToValidUTF8(message[:min(len(message), maxInheritedError)], ""))
		}
	}
}

func setError(s ptrace.Span, message string) {
	s.Status().SetCode(ptrace.StatusCodeError)
	s.Status().SetMessage(message)
}
