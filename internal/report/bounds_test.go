package report

import (
	"encoding/binary"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// addRequest feeds the nth of a series of slow requests, which overlap in pairs and grow ever longer.
// Every name in it is name, and it comes with an error and a webhook's failure.
func addRequest(g *Gatherer, n int, spanType, name string) {
	var trace pcommon.TraceID
	binary.BigEndian.PutUint64(trace[:], uint64(n+1))
	start := noon.Add(time.Duration(n/2) * 10 * time.Second)

	traces := ptrace.NewTraces()
	s := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	s.SetTraceID(trace)
	s.SetSpanID(pcommon.SpanID{1})
	s.SetName(name)
	s.SetStartTimestamp(pcommon.NewTimestampFromTime(start))
	s.SetEndTimestamp(pcommon.NewTimestampFromTime(start.Add(time.Second + time.Duration(n))))
	s.Attributes().PutStr(attr.SpanType, spanType)
	s.Attributes().PutStr(attr.Cause, "webhook")
	s.Attributes().PutInt(attr.StatusCode, 500)
	for _, key := range []string{attr.UserName, attr.UserAgent, attr.Resource, attr.Verb, attr.WebhookName, attr.AuditID} {
		s.Attributes().PutStr(key, name)
	}

	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr(attr.PodName, name)
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for _, event := range []string{"", eventFailedOpen, eventVersion} {
		r := records.AppendEmpty()
		r.SetEventName(event)
		r.SetTimestamp(s.EndTimestamp())
		r.SetSeverityNumber(plog.SeverityNumberError)
		r.Body().SetStr(name)
		r.Attributes().PutStr(attr.WebhookName, name)
		r.Attributes().PutStr("apiserver.version", name)
		r.SetTraceID(trace)
		trace[15]++ // The next record's trace has no span.
	}
	g.Add(logs, traces)
}

func liveBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryDoesNotGrowWithDistinctNames(t *testing.T) {
	before, g, padding := liveBytes(), NewGatherer(Options{KeepEntries: true}), strings.Repeat("x", 300)
	var held []int64
	for n := range 5 * maxOpen {
		addRequest(g, n, attr.SpanRequest, strconv.Itoa(n)+padding)
		if n+1 == 2*maxOpen || n+1 == 5*maxOpen {
			held = append(held, liveBytes()-before)
		}
	}
	t.Logf("bytes held: %v", held)
	assert.Less(t, held[1], int64(45<<20))
	assert.Less(t, held[1], held[0]*115/100)

	r := g.Finish()
	assert.EqualValues(t, 5*maxOpen, r.SlowRequests)
	assert.EqualValues(t, 5*maxOpen/2, r.StallCount)
	assert.Subset(t, r.Approximate, []string{"slow_requests", "clients", "resources", "problems", "webhooks", "restarts"})
	assert.True(t, strings.HasPrefix(r.Slowest[0].Resource, strconv.Itoa(5*maxOpen-1)))
	assert.Contains(t, text(t, r, 120, false), "Approximate")
}

func TestNoBatchIsPinned(t *testing.T) {
	before, g, padding := liveBytes(), NewGatherer(Options{KeepEntries: true}), strings.Repeat("x", 1<<20)
	for n := range 50 {
		large := strconv.Itoa(n) + padding
		addRequest(g, 2*n, attr.SpanRequest, large)
		addRequest(g, 2*n+1, attr.SpanRequest, large[:9])
	}
	assert.Less(t, liveBytes()-before, int64(4<<20))
	assert.EqualValues(t, 100, g.Finish().SlowRequests)
}

func TestRequestsAreCountedOncePastTheTable(t *testing.T) {
	const requests = 2 * maxOpen
	for _, order := range [][]string{{attr.SpanBlock, attr.SpanRequest}, {attr.SpanRequest, attr.SpanBlock}} {
		g := NewGatherer(Options{})
		for _, spanType := range order {
			for n := range requests {
				addRequest(g, n, spanType, "get")
			}
		}
		r := g.Finish()
		assert.EqualValues(t, requests, r.SlowRequests)
		assert.Len(t, r.Slowest[0].Spans, 2)
	}
}

func TestAHeavyNameIsFoundLate(t *testing.T) {
	c := newCounter(100)
	for n := range 10_000 {
		if c.add(strconv.Itoa(n), 1); n >= 9000 && n%10 == 0 {
			c.add("heavy", 1)
		}
	}
	require.LessOrEqual(t, len(c.rows), 100)
	assert.Equal(t, "heavy", c.counts(1)[0].Name)
}

func ordinaryRecords() plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for n := range 500 {
		r := records.AppendEmpty()
		r.SetTimestamp(pcommon.NewTimestampFromTime(at(n)))
		r.SetSeverityNumber(plog.SeverityNumberInfo)
		r.SetEventName("apiserver.api_group.added")
	}
	return logs
}

func TestOrdinaryRecordsAllocateNothing(t *testing.T) {
	g, logs, traces := NewGatherer(Options{KeepEntries: true}), ordinaryRecords(), ptrace.NewTraces()
	assert.Zero(t, testing.AllocsPerRun(10, func() { g.Add(logs, traces) }))
}

func BenchmarkOrdinaryRecord(b *testing.B) {
	g, logs, traces := NewGatherer(Options{KeepEntries: true}), ordinaryRecords(), ptrace.NewTraces()
	for b.Loop() {
		g.Add(logs, traces)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*logs.LogRecordCount()), "ns/record")
}
