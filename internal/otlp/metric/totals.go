// Package metric counts the requests and events in parsed records, and writes the totals as cumulative metrics.
package metric

import (
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/readback"
	"github.com/apiserverlog/apiserverlog/internal/otlp/summary"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// maxEventNames is several times the catalogue. Only another program's records can reach it.
	maxEventNames = 1000
	// repeatedEvent repeats a failure that another entry reports.
	repeatedEvent = "apiserver.webhook.error"
)

// Options are the user's settings. With both sources, HTTP lines count only on a node that shows no audit events.
type Options struct {
	FromAudit   bool
	FromHTTPLog bool
	// MaxCalls bounds the combinations of client, verb and resource that have series of their own.
	MaxCalls int
	// SlowAfter is the length from which a request becomes an exemplar.
	SlowAfter time.Duration
}

// Totals holds the counts since its start. It is safe for concurrent use, and keeps nothing of a batch.
type Totals struct {
	options Options

	mutex  sync.Mutex
	calls  *callTable
	lines  *heldLines
	events map[string]*eventCount
	// part is reused from record to record.
	part request.Part
}

type eventCount struct {
	since time.Time
	count int64
}

// NewTotals returns totals that have counted nothing.
func NewTotals(options Options) *Totals {
	return &Totals{options: options, calls: newCallTable(options.MaxCalls), lines: newHeldLines(), events: map[string]*eventCount{}}
}

// Add counts a batch.
func (t *Totals) Add(logs plog.Logs, now time.Time) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, resource := range logs.ResourceLogs().All() {
		from := nodeOf(resource.Resource())
		for _, scope := range resource.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				t.addRecord(r, from, now)
			}
		}
	}
	t.part = request.Part{}
}

func (t *Totals) addRecord(r plog.LogRecord, from node, now time.Time) {
	switch r.EventName() {
	case "", repeatedEvent:
		return
	case attr.EventSummary:
		t.addSummary(r, from, now)
		return
	case attr.EventAudit:
		t.addAuditEvent(r, from, now)
	case attr.EventRequest:
		t.addHTTPLine(r, from, now)
	}
	t.addEvents(r.EventName(), 1, now)
}

func (t *Totals) addAuditEvent(r plog.LogRecord, from node, now time.Time) {
	if !t.options.FromAudit {
		return
	}
	t.lines.seeAuditEvent(from)
	if t.read(r, request.AuditEvent) {
		added := t.sampleOf(&t.part)
		t.calls.tallyOf(callOf(&t.part), added.demand(), now).add(added)
	}
}

func (t *Totals) addHTTPLine(r plog.LogRecord, from node, now time.Time) {
	if !t.options.FromHTTPLog || t.lines.hasAuditLog(from) || !t.read(r, request.HTTPLine) {
		return
	}
	added := t.sampleOf(&t.part)
	if t.options.FromAudit {
		t.lines.hold(from, callOf(&t.part), added)
		return
	}
	t.calls.tallyOf(callOf(&t.part), added.demand(), now).add(added)
}

// read fills t.part, and reports whether the record is that of a finished request.
func (t *Totals) read(r plog.LogRecord, kind request.Kind) bool {
	if !readback.Outcome(r, kind, &t.part) {
		return false
	}
	readback.Details(r, &t.part)
	t.part.TraceID = r.TraceID()
	return true
}

func (t *Totals) sampleOf(part *request.Part) sample {
	s := sample{outcome: outcomeOf(part.Status), isTimed: !part.LongRunning, length: max(part.Length(), 0), end: part.End}
	if s.isTimed && s.length >= t.options.SlowAfter {
		s.trace = part.TraceID
	}
	return s
}

// addSummary counts the audit events that a summary stands for, as if each had its record.
func (t *Totals) addSummary(r plog.LogRecord, from node, now time.Time) {
	finished, unfinished := summary.Counts(r)
	t.addEvents(attr.EventAudit, finished+unfinished, now)
	if !t.options.FromAudit {
		return
	}
	t.lines.seeAuditEvent(from)
	if finished == 0 {
		return
	}
	// The count is right even if a processor has removed the rows. Only the lengths are lost then.
	var added tally
	for part := range summary.Expand(r) {
		if part.Finished && !part.LongRunning {
			added.addLength(part.Length())
		}
	}
	added.counts[succeeded] = finished
	t.part = summary.Call(r)
	t.calls.tallyOf(callOf(&t.part), added.demand(), now).merge(&added)
}

func (t *Totals) addEvents(name string, count int64, now time.Time) {
	if t.events[name] == nil {
		name = strings.ToValidUTF8(clip.Copy(name, clip.Name), "\uFFFD")
		if len(t.events) >= maxEventNames {
			name = other
		}
	}
	if t.events[name] == nil {
		t.events[name] = &eventCount{since: now}
	}
	t.events[name].count += count
}

// Collect returns all the totals. Call it every few seconds, because it also gives new heavy calls their series.
func (t *Totals) Collect(now time.Time) pmetric.Metrics {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.lines.releaseOld(t.calls, now)
	t.calls.rebalance(now)
	return t.write(now)
}

// CollectLast is Collect at shutdown, when HTTP lines can no longer wait for an audit event.
func (t *Totals) CollectLast(now time.Time) pmetric.Metrics {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.lines.releaseAll(t.calls, now)
	return t.write(now)
}
