package span

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/etcdcall"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// Joiner makes the spans that need more than one log: etcd's calls inside their requests' traces, and
// blocks whose ends an audit event narrows. It holds those until the rest can have come, and no others.
//
// Its caller sends all spans, and tells it of them with MarkSent. One goroutine may use it at a time.
type Joiner struct {
	options Options
	calls   *etcdcall.Join
	members map[string]*waitingMember
	blocks  heldBlocks
	// ready is the spans that need wait no longer.
	ready ptrace.Traces

	// These describe the entries that come next. member is made when one of them needs it.
	resource plog.ResourceLogs
	source   etcdcall.Source
	member   *member
}

// waitingMember is a member with the number of its calls that have not been written.
type waitingMember struct {
	*member
	calls int
}

// NewJoiner returns a Joiner that holds nothing.
func NewJoiner(options Options, settings etcdcall.Settings) *Joiner {
	return &Joiner{
		options: options,
		calls:   etcdcall.NewJoin(settings),
		members: map[string]*waitingMember{},
		blocks:  newHeldBlocks(settings),
		ready:   ptrace.NewTraces(),
	}
}

// Add tells a Joiner of a batch, which came at now.
func (j *Joiner) Add(reading *Reading, now time.Time) {
	for i := range reading.sources {
		source := &reading.sources[i]
		j.setResource(source.resource, now)
		for _, part := range source.parts {
			j.addPart(part)
		}
		for _, part := range source.counted {
			j.calls.AddCounted(part, j.source)
			j.writeCalls(j.calls.MakeRoom())
		}
		for _, block := range source.blocks {
			j.addBlock(block.part, block.open)
		}
		for _, line := range source.calls {
			j.addCall(line)
		}
	}
	j.resource = plog.ResourceLogs{}
}

func (j *Joiner) setResource(resource plog.ResourceLogs, now time.Time) {
	attributes := resource.Resource().Attributes()
	cluster := describe.TextOf(attributes, string(semconv.K8SClusterUIDKey)) + describe.TextOf(attributes, string(semconv.K8SClusterNameKey))
	j.resource = resource
	j.source = etcdcall.Source{Cluster: cluster, Arrived: now}
	j.member = nil
}

func (j *Joiner) addCall(line etcd.Call) {
	if j.member == nil {
		j.member = newMember(j.resource)
	}
	isNew := j.calls.AddCall(etcdcall.New(line, j.member.key), j.source)
	if !isNew {
		return
	}
	if j.members[j.member.key] == nil {
		j.members[j.member.key] = &waitingMember{member: j.member}
	}
	j.members[j.member.key].calls++
	j.writeCalls(j.calls.MakeRoom())
}

// addPart takes a part as evidence, and makes no span of it.
func (j *Joiner) addPart(part *request.Part) {
	_, root := j.options.idsOf(part)
	j.calls.AddPart(part, root, j.source)
	j.writeCalls(j.calls.MakeRoom())
	event, isSlowEvent := part.AuditedLayers()
	if isSlowEvent {
		j.blocks.addEvent(event, j.ready)
	}
}

// addBlock takes over the spans of a block that has open ends.
func (j *Joiner) addBlock(part *request.Part, open request.OpenEnds) {
	w := NewWriter(j.options)
	w.SetResource(j.resource)
	w.Write(part)
	j.blocks.add(part.RootID, open, w.Traces(), j.source.Arrived, j.ready)
}

// MarkSent says that the spans with these roots have reached the next consumer, so that others can name them as parents.
func (j *Joiner) MarkSent(roots []Root) {
	for _, root := range roots {
		j.calls.MarkSent(root.id, root.end)
	}
}

// Ready returns the spans that no longer wait, in batches, and forgets them.
func (j *Joiner) Ready() []ptrace.Traces {
	ready := split(j.ready)
	j.ready = ptrace.NewTraces()
	return ready
}

// Expire makes ready what has waited long enough.
func (j *Joiner) Expire(now time.Time) {
	j.blocks.expire(now, j.ready)
	j.writeCalls(j.calls.Due(now))
}

// FlushBlocks makes all blocks ready. At the end they are sent before FlushCalls is called, so that calls can go under them.
func (j *Joiner) FlushBlocks() { j.blocks.flush(j.ready) }

// FlushCalls makes all calls ready.
func (j *Joiner) FlushCalls() { j.writeCalls(j.calls.Rest()) }

func (j *Joiner) writeCalls(calls []etcdcall.Placed) {
	if len(calls) == 0 {
		return
	}
	w := newCallWriter(j.ready)
	for i := range calls {
		call := &calls[i]
		of := j.members[call.Member]
		s := w.write(&call.Call, of.member)
		if call.HasParent() {
			s.SetParentSpanID(id.Below(call.Parent.SpanID, call.Parent.Index))
		}
		of.calls--
		if of.calls == 0 {
			delete(j.members, call.Member)
		}
	}
}

// Root identifies the root span of a part.
type Root struct {
	id  [8]byte
	end int64
}

// RootsOf lists the roots in a batch. That must be done before it is sent, because the next consumer may change it.
func RootsOf(traces ptrace.Traces) (roots []Root) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, s := range scope.Spans().All() {
				spanType := describe.TextOf(s.Attributes(), attr.SpanType)
				if spanType == attr.SpanBlock || spanType == attr.SpanRequest {
					roots = append(roots, Root{s.SpanID(), int64(s.EndTimestamp())})
				}
			}
		}
	}
	return roots
}
