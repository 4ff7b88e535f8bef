package span

import (
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/readback"
	"github.com/apiserverlog/apiserverlog/internal/otlp/summary"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/etcdcall"
)

// Reading is what a batch of records gives: the spans that need not wait, and all that a Joiner must be told.
// Making one is most of the work, and needs no Joiner, so several batches can be read at once.
type Reading struct {
	// Traces has the spans that need not wait.
	Traces ptrace.Traces
	// HeldBlocks counts the blocks whose spans are left to the Joiner.
	HeldBlocks int
	sources    []readSource
}

// readSource is the entries of one resource that matter to a Joiner.
type readSource struct {
	resource plog.ResourceLogs
	calls    []etcd.Call
	parts    []*request.Part
	counted  []*request.Part
	blocks   []openBlock
}

type openBlock struct {
	part *request.Part
	open request.OpenEnds
}

// Reader makes a Reading from parsed entries or from records.
type Reader struct {
	writer      *Writer
	holdsBlocks bool
	reading     Reading
	spans       []request.Span
}

// NewReader returns a Reader of one batch. holdsBlocks says that audit events can come, for which a block may wait.
func NewReader(options Options, holdsBlocks bool) *Reader {
	w := NewWriter(options)
	return &Reader{writer: w, holdsBlocks: holdsBlocks, reading: Reading{Traces: w.Traces()}}
}

// Reading returns all that has been read. It shares memory with the batch.
func (r *Reader) Reading() *Reading { return &r.reading }

// SetResource says whose entries come next.
func (r *Reader) SetResource(resource plog.ResourceLogs) {
	r.writer.SetResource(resource)
	r.reading.sources = append(r.reading.sources, readSource{resource: resource})
}

func (r *Reader) source() *readSource { return &r.reading.sources[len(r.reading.sources)-1] }

// AddCall takes a line of etcd's log.
func (r *Reader) AddCall(line etcd.Call) {
	r.source().calls = append(r.source().calls, line)
}

// AddPart takes a part, which must not be changed afterwards.
func (r *Reader) AddPart(part *request.Part) {
	if etcdcall.CanHoldCall(part) {
		r.source().parts = append(r.source().parts, part)
	}
	if r.holdsBlocks && part.Kind == request.HandlerBlock && part.IsTimed() {
		r.spans = part.Spans(r.spans)
		open, hasOpenEnds := part.OpenEnds(r.spans)
		if hasOpenEnds {
			r.source().blocks = append(r.source().blocks, openBlock{part, open})
			r.reading.HeldBlocks++
			return
		}
	}
	r.writer.Write(part)
}

// ReadLogs reads a batch of parsed records for a Joiner.
func (o Options) ReadLogs(logs plog.Logs) *Reading {
	reader := NewReader(o, true)
	for _, resource := range logs.ResourceLogs().All() {
		reader.SetResource(resource)
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				reader.addRecord(r)
			}
		}
	}
	return reader.Reading()
}

func (r *Reader) addRecord(record plog.LogRecord) {
	switch record.EventName() {
	case attr.EventTrace:
		var part request.Part
		if readback.Block(record, &part) {
			r.AddPart(&part)
		}
	case attr.EventAudit:
		r.addOutcome(record, request.AuditEvent)
	case attr.EventRequest:
		r.addOutcome(record, request.HTTPLine)
	case attr.EventSummary:
		r.addSummary(record)
	default:
		line, isCall := readback.EtcdCall(record)
		if isCall {
			r.AddCall(line)
		}
	}
}

// addOutcome reads the details only of the few requests that get a span or can have made a logged call.
func (r *Reader) addOutcome(record plog.LogRecord, kind request.Kind) {
	var outcome request.Part
	if !readback.Outcome(record, kind, &outcome) {
		return
	}
	if etcdcall.CanHoldCall(&outcome) || r.writer.options.wants(&outcome) {
		part := new(outcome)
		readback.Details(record, part)
		r.AddPart(part)
	}
}

func (r *Reader) addSummary(record plog.LogRecord) {
	for part := range summary.Expand(record) {
		if etcdcall.CanHoldCall(part) {
			r.source().counted = append(r.source().counted, new(*part))
		}
	}
}
