package rig

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	incomplete  = "apiserver.log.incomplete"
	maxProblems = 10
)

// Ledger is a backend that holds what arrives against what was written. Its zero value is ready.
type Ledger struct {
	mu       sync.Mutex
	accounts []account
	// arrived counts the accounts that have a copy.
	arrived int
	// blocks holds the spans of each block, in the order of spanNames.
	blocks   map[entry]*[len(spanNames)]arrival
	pieces   []string
	problems []string
}

type account struct {
	arrival
	excused bool
}

// arrival counts the copies of a record or span, which must all have one digest.
type arrival struct {
	digest uint64
	copies uint32
}

func (a *arrival) add(digest uint64) (same bool) {
	a.copies++
	if a.copies == 1 {
		a.digest = digest
	}
	return a.digest == digest
}

func (l *Ledger) issue(count int) (first entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.accounts = append(l.accounts, make([]account, count)...)
	return entry(len(l.accounts) - count)
}

// Written returns how many entries have been written.
func (l *Ledger) Written() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.accounts)
}

// backlog returns how many of the entries written have not arrived as records.
func (l *Ledger) backlog() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.accounts) - l.arrived
}

// Twin returns an empty ledger that expects the entries written so far.
func (l *Ledger) Twin() *Ledger { return &Ledger{accounts: make([]account, l.Written())} }

// Excuse says that the entries from one number up to another need not arrive whole.
func (l *Ledger) Excuse(from, to int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for n := from; n < to; n++ {
		l.accounts[n].excused = true
	}
}

// TakePieces returns the text of each record marked incomplete since the last call.
func (l *Ledger) TakePieces() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	pieces := l.pieces
	l.pieces = nil
	return pieces
}

// AddLogs checks and counts records.
func (l *Ledger) AddLogs(_ context.Context, logs plog.Logs) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				l.addRecord(record)
			}
		}
	}
	return nil
}

func (l *Ledger) addRecord(record plog.LogRecord) {
	if isIncident(record) {
		return
	}
	e, text := identify(record)
	_, isPiece := record.Attributes().Get(incomplete)
	switch {
	case isPiece:
		l.pieces = append(l.pieces, text)
	case !l.wrote(e):
		l.complain("a record was never written: %q", text)
	case text != e.text() || !record.Timestamp().AsTime().Equal(e.time()):
		l.complain("entry %d is not as written: %s %q", e, record.Timestamp(), text)
	default:
		if l.accounts[e].copies == 0 {
			l.arrived++
		}
		same := l.accounts[e].add(recordDigest(record))
		if !same {
			l.complain("a replay of entry %d differs from its first copy", e)
		}
	}
}

// isIncident matches what config/node.yaml may conclude from the slow requests among the entries.
func isIncident(record plog.LogRecord) bool {
	return strings.HasPrefix(record.EventName(), "apiserver.incident.")
}

// identify returns the entry that a record claims to be, or -1, and the text that it holds.
func identify(record plog.LogRecord) (entry, string) {
	body := record.Body().AsString()
	attributes := record.Attributes()
	if n, ok := attributes.Get("apiserver.trace.number"); ok {
		return entry(n.Int()), body
	}
	n, numbered := attributes.Get("klog.n")
	if text, ok := attributes.Get("klog.text"); ok && numbered && body == message {
		return entry(n.Int()), text.AsString()
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(body, stdoutPrefix)); err == nil {
		return entry(n), body
	}
	return -1, body
}

// AddTraces checks and counts spans.
func (l *Ledger) AddTraces(_ context.Context, traces ptrace.Traces) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				l.addSpan(resource.Resource(), span)
			}
		}
	}
	return nil
}

func (l *Ledger) addSpan(resource pcommon.Resource, span ptrace.Span) {
	id := span.TraceID()
	e := entry(binary.BigEndian.Uint32(id[12:]))
	place := slices.Index(spanNames[:], span.Name())
	if !l.wrote(e) || e.form() != Block || place < 0 {
		l.complain("span %q of trace %s was never written", span.Name(), id)
		return
	}
	same := l.spansOf(e)[place].add(spanDigest(resource, span))
	if !same {
		l.complain("a replay of span %q of entry %d differs from its first copy", span.Name(), e)
	}
}

func (l *Ledger) spansOf(e entry) *[len(spanNames)]arrival {
	if l.blocks == nil {
		l.blocks = map[entry]*[len(spanNames)]arrival{}
	}
	if l.blocks[e] == nil {
		l.blocks[e] = new([len(spanNames)]arrival)
	}
	return l.blocks[e]
}

func (l *Ledger) wrote(e entry) bool { return e >= 0 && int(e) < len(l.accounts) }

func (l *Ledger) complain(format string, arguments ...any) {
	if len(l.problems) < maxProblems {
		l.problems = append(l.problems, fmt.Sprintf(format, arguments...))
	}
}
