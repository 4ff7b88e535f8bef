package report_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// batchOf parses entries that one pod has logged.
func batchOf(pod string, texts ...string) *pipeline.Batch {
	group := read.Group{Origin: envelope.Origin{Pod: pod}, Evidence: clock.Guess(noon.AddDate(0, 0, 364))}
	for _, text := range texts {
		group.Entries = append(group.Entries, entry.Entry{Text: strings.TrimSuffix(text, "\n")})
	}
	return pipeline.Parse(read.Batch{Groups: []read.Group{group}}, new(format.Parser), clock.Settings{})
}

// nthRequest returns the times of one of a series of slow requests, which overlap in pairs and grow ever longer.
func nthRequest(n int) (start, length int) { return n / 2 * 300_000, 1000 + n }

// addRequest feeds the nth request. Every name in it is name, and it comes with
// a webhook's block, an error, a webhook's failure, a start and an entry of another request.
func addRequest(g *report.Gatherer, n int, name string) {
	start, length := nthRequest(n)
	end := start + length
	event := strings.NewReplacer("alice", name, "kubectl", name, "pods", name).Replace(finished(n, podPath, 500, start, length))
	g.Add(batchOf(name,
		event,
		block("Call mutating webhook", "audit-id:"+auditID(n)+",webhook:"+name, start, length),
		strings.Replace(logLine("E", end, name), "file.go", name[:min(len(name), 60)], 1),
		logLine("W", end, "Failed calling webhook, failing open "+name+": x"),
		logLine("I", end, "Version: v"+name),
		logLine("E", end, `"Timeout or abort while handling" auditID="`+name+`"`),
	))
}

func liveBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryDoesNotGrowWithDistinctNames(t *testing.T) {
	const requests = 5 * request.MaxOpen
	before := liveBytes()
	g := report.NewGatherer(report.Options{KeepEntries: true})
	padding := strings.Repeat("x", 300)
	var held []int64
	for n := range requests {
		addRequest(g, n, strconv.Itoa(n)+padding)
		if n+1 == 2*request.MaxOpen || n+1 == requests {
			held = append(held, liveBytes()-before)
		}
	}
	t.Logf("bytes held: %v", held)
	// With the garbage that the command allows on top of this, the process stays under 150 MB.
	assert.Less(t, held[1], int64(92<<20))
	assert.Less(t, held[1], held[0]*115/100)

	r := g.Finish()
	assert.EqualValues(t, requests, r.SlowRequests)
	assert.EqualValues(t, requests/2, r.StallCount)
	assert.Subset(t, r.Approximate, []string{"clients", "resources", "slow_webhooks", "problems", "webhooks", "restarts"})
	assert.NotContains(t, r.Approximate, "slow_requests", "the requests came in order, so none was lost")
	assert.True(t, strings.HasPrefix(r.Slowest[0].Resource, strconv.Itoa(requests-1)))
	assert.Contains(t, text(t, r, 120, false), "Approximate")
}

func TestNoBatchIsPinned(t *testing.T) {
	before := liveBytes()
	g := report.NewGatherer(report.Options{KeepEntries: true})
	padding := strings.Repeat("x", 1<<20)
	for n := range 50 {
		addRequest(g, 2*n, strconv.Itoa(n)+padding)
		// These names are short, but they are slices of a large entry.
		start, length := nthRequest(2*n + 1)
		g.Add(batchOf("", finished(2*n+1, podPath+"?"+padding, 500, start, length)))
	}
	assert.Less(t, liveBytes()-before, int64(4<<20))
	assert.EqualValues(t, 100, g.Finish().SlowRequests)
}

func TestRequestsAreCountedOncePastTheBound(t *testing.T) {
	const requests = 2 * request.MaxOpen
	asBlock := func(n, start, length int) string { return getBlock(n, podPath, start, length) }
	asEvent := func(n, start, length int) string { return finished(n, podPath, 200, start, length) }
	for _, order := range [][]func(n, start, length int) string{{asBlock, asEvent}, {asEvent, asBlock}} {
		g := report.NewGatherer(report.Options{})
		for _, write := range order {
			for n := range requests {
				start, length := nthRequest(n)
				g.Add(batchOf("", write(n, start, length)))
			}
		}
		r := g.Finish()
		assert.EqualValues(t, requests, r.SlowRequests)
		assert.Len(t, r.Slowest[0].Spans, 2)
		assert.Contains(t, r.Approximate, "causes")
	}
}

func ordinaryEntries() *pipeline.Batch {
	var texts []string
	for n := range 250 {
		texts = append(texts, logLine("I", n, "Adding GroupVersion apps v1 to ResourceManager"), finished(n, podPath, 200, n, 1))
	}
	return batchOf("", texts...)
}

func TestOrdinaryEntriesAndFastRequestsAllocateNothing(t *testing.T) {
	g := report.NewGatherer(report.Options{KeepEntries: true})
	batch := ordinaryEntries()
	assert.Zero(t, testing.AllocsPerRun(10, func() { g.Add(batch) }))

	g = report.NewGatherer(report.Options{KeepEntries: true})
	batch = batchOf("", httpLine(1, 200, 0, 1, ""), oldHTTPLine(podPath, 200, 5, 1))
	assert.Zero(t, testing.AllocsPerRun(10, func() { g.Add(batch) }))
}

func BenchmarkOrdinaryEntry(b *testing.B) {
	g := report.NewGatherer(report.Options{KeepEntries: true})
	batch := ordinaryEntries()
	for b.Loop() {
		g.Add(batch)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(batch.Groups[0].Entries)), "ns/entry")
}
