package delivery

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// These tests measure, so none of them runs beside another.

// eventCounter is a backend that counts the audit events that have been parsed.
type eventCounter struct{ events atomic.Int64 }

func (c *eventCounter) AddLogs(_ context.Context, logs plog.Logs) error {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if !record.TraceID().IsEmpty() {
					c.events.Add(1)
				}
			}
		}
	}
	return nil
}

func (*eventCounter) AddTraces(context.Context, ptrace.Traces) error { return nil }

// slowEvery is for how many events there is one of a slow request, so that each batch waits for its spans too.
const slowEvery = 40

// writeAuditLog writes events of about 1 kB, and gives one in largeEvery a body of 0.1 to 3 MB. It returns their number.
func writeAuditLog(t *testing.T, path string, number, bytes, largeEvery int) (events int64) {
	file, err := os.Create(path)
	require.NoError(t, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	random := rand.New(rand.NewPCG(uint64(number), 0))
	start := time.Date(2026, time.April, 7, number, 0, 0, 0, time.UTC)
	const stamp = "2006-01-02T15:04:05.000000Z"

	for written := 0; written < bytes; events++ {
		bodyBytes := 400
		if random.IntN(largeEvery) == 0 {
			bodyBytes = 100_000 + random.IntN(2_900_000)
		}
		received := start.Add(time.Duration(events) * 10 * time.Millisecond)
		took := 3 * time.Millisecond
		if events%slowEvery == 0 {
			took = time.Second
		}
		n, err := fmt.Fprintf(out, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Request","auditID":"%08x-0000-4000-8000-%012x",`+
			`"stage":"ResponseComplete","requestURI":"/api/v1/namespaces/a/configmaps/c%[2]d","verb":"update","user":{"username":"writer",`+
			`"groups":["system:authenticated"]},"sourceIPs":["10.0.0.1"],"userAgent":"rig/v1","objectRef":{"resource":"configmaps","namespace":"a",`+
			`"name":"c%[2]d","apiVersion":"v1"},"responseStatus":{"metadata":{},"code":200},"requestObject":{"data":{"text":"%s"}},`+
			`"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
			number+1, events, strings.Repeat("x", bodyBytes), received.Format(stamp), received.Add(took).Format(stamp))
		require.NoError(t, err)
		written += n
	}
	require.NoError(t, out.Flush())
	return events
}

// newAuditNode returns a collector of the audit logs in a new folder, and its backend.
func newAuditNode(t *testing.T) (folder string, collector *rig.Collector, backend *rig.Backend, counter *eventCounter) {
	folder = t.TempDir()
	counter = &eventCounter{}
	backend = rig.NewBackend(t, counter)
	collector = rig.NewCollector(t, "node.yaml", "OTLP_ENDPOINT="+backend.Address,
		"APISERVER_LOGS="+filepath.Join(folder, "absent", "*"), "AUDIT_LOGS="+filepath.Join(folder, "audit*.log*"))
	return folder, collector, backend, counter
}

func TestAFirstStartBesideLargeAuditLogsTakesLittleMemory(t *testing.T) {
	folder, collector, backend, counter := newAuditNode(t)
	var events int64
	for i := range 11 {
		events += writeAuditLog(t, filepath.Join(folder, fmt.Sprintf("audit-%d.log", i)), i, auditLogBytes, 2_000)
	}
	// The outage fills all the memory that reading can take.
	backend.Set(rig.Refuse)
	collector.Start(t)
	collector.AwaitLog(t, "try again later")
	time.Sleep(time.Second)
	backend.Set(rig.Accept)
	rig.Eventually(t, "every event", func() bool { return counter.events.Load() >= events })
	collector.AwaitEmptyQueue(t)

	peak := peakMemory(t, collector)
	t.Logf("%d events in %d MiB", events, peak>>20)
	assert.Less(t, peak, 256<<20)
	assert.Equal(t, events, counter.events.Load())
}

func TestASlowBackendDoesNotLimitTheRate(t *testing.T) {
	const delay = 50 * time.Millisecond
	folder, collector, backend, counter := newAuditNode(t)
	events := writeAuditLog(t, filepath.Join(folder, "audit.log"), 0, auditLogBytes, 1<<30)
	backend.Records.SetDelay(delay)
	backend.Spans.SetDelay(delay)

	// A batch waits twice, for its records and its spans. The rate follows from how many entries
	// wait at once, and that can be asserted on a machine of any speed.
	backend.Set(rig.Hold)
	collector.Start(t)
	wantAtOnce := int(15_000 * (2 * delay).Seconds())
	rig.Eventually(t, "enough entries on their way", func() bool {
		return backend.Records.Held()+slowEvery*backend.Spans.Held() > wantAtOnce*3/2
	})

	started := time.Now()
	backend.Set(rig.Accept)
	rig.Eventually(t, "every event", func() bool { return counter.events.Load() >= events })
	t.Logf("%.0f events a second", float64(events)/time.Since(started).Seconds())
}

func TestOldFilesCostAlmostNothing(t *testing.T) {
	n := newNode(t)
	lastWeek := time.Now().Add(-7 * 24 * time.Hour)
	for i := range 1_000 {
		old := rig.NewLogNamed(t, n.ledger, fmt.Sprint(n.log.Path, ".", i))
		old.Write(20)
		require.NoError(t, os.Chtimes(old.Path, lastWeek, lastWeek))
	}
	n.start(t)
	time.Sleep(2 * time.Second) // The last checkpoints are saved.

	usedBefore := cpuTime(t, n.collector)
	writtenBefore := bytesWritten(t, n.collector)
	time.Sleep(idleTime)
	cores := (cpuTime(t, n.collector) - usedBefore).Seconds() / idleTime.Seconds()
	bytesPerSecond := float64(bytesWritten(t, n.collector)-writtenBefore) / idleTime.Seconds()

	t.Logf("%.3f cores, %.0f bytes written a second, %d MiB", cores, bytesPerSecond, peakMemory(t, n.collector)>>20)
	assert.Less(t, cores, 0.03)
	assert.Less(t, bytesPerSecond, 10_000.0)
	n.settleWithoutDuplicates(t)
}
