package apiserverincidentsconnector

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/diagnose/live"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

func heapInUse() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryIsBoundedWithAnyNumberOfSources(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		feed := func(from, to int) {
			for i := from; i < to; i++ {
				name := fmt.Sprint(i, strings.Repeat("x", 100))
				now := time.Now().Add(time.Duration(i) * time.Microsecond)
				failure := batchOf(serverLog+name, webhookFailure(now, name), klogLine("I", now, "Version: v1.34.3"))
				status := []int{http.StatusForbidden, http.StatusInternalServerError}[i%2]
				c.consume(with(failure, attr.PodName, name), inFile(auditEvents(now, 3, time.Second, name, status), auditLog+name))
				if i%5000 == 0 {
					wait(live.Period)
				}
			}
		}
		before := heapInUse()
		feed(0, 10_000)
		full := heapInUse()
		feed(10_000, 20_000)
		after := heapInUse()
		t.Logf("%d MiB after 20,000 sources, and %d MiB after 40,000", (full-before)>>20, (after-before)>>20)
		assert.Less(t, after-before, int64(64<<20))
		assert.Less(t, after-full, int64(8<<20))
	})
}

// shift moves records in time, so that they are no repeats.
func shift(records []logtest.Record, by time.Duration) {
	for _, r := range records {
		r.SetTimestamp(r.Timestamp() + pcommon.Timestamp(by))
	}
}

// BenchmarkRecord gives the cost of a record of a real audit log.
func BenchmarkRecord(b *testing.B) {
	r := readRecording(b, logtest.Testdata("incidents/v1.34.3/calm-startup"))
	batches := r.files[1]
	records := logtest.Gather(batches, nil).Records
	require.Equal(b, attr.EventAudit, records[0].EventName())
	c := start(b)
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		shift(records, time.Second)
		b.StartTimer()
		c.consume(batches...)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/record")
}

// BenchmarkDiagnosis gives the cost of each period, after an hour in which 200 clients each called every second.
func BenchmarkDiagnosis(b *testing.B) {
	now := time.Now()
	var lines []string
	for i := range 200 {
		lines = append(lines, auditEvent(now, fmt.Sprint("client-", i), http.StatusOK))
	}
	batch := batchOf(auditLog, lines...)
	records := logtest.Gather([]plog.Logs{batch}, nil).Records
	resource := batch.ResourceLogs().At(0)
	c := newCluster(resource.Resource().Attributes())
	addSecond := func() {
		shift(records, time.Second)
		c.add(resource.Resource().Attributes(), resource.ScopeLogs().At(0).LogRecords())
	}
	for range 3600 {
		addSecond()
	}
	b.ReportAllocs()
	for b.Loop() {
		addSecond()
		c.step((*live.Monitor).Advance)
	}
}
