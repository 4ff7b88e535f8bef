package apiserverlogprocessor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/summary"
	"github.com/apiserverlog/apiserverlog/processor/apiserverlogprocessor/internal/metadata"
)

// auditLine is the last event of a request of 4 ms.
func auditLine(number int, user, verb string) string {
	at := time.Date(2026, 4, 7, 0, 0, 0, 0, time.UTC).Add(time.Duration(number) * time.Millisecond)
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"request-%d","stage":"ResponseComplete",`+
		`"requestURI":"/api/v1/namespaces/a/pods/b","verb":%q,"user":{"username":%q,"groups":["system:authenticated"]},`+
		`"sourceIPs":["10.0.0.1"],"userAgent":"operator/v1","responseStatus":{"code":200},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`,
		number, verb, user, at.Format(time.RFC3339Nano), at.Add(4*time.Millisecond).Format(time.RFC3339Nano))
}

// mixedLog has, in every ten requests, eight that are routine, one write and one by a person.
func mixedLog(requests int) string {
	var log strings.Builder
	for i := range requests {
		switch i % 10 {
		case 0:
			log.WriteString(auditLine(i, "alice", "get"))
		case 1:
			log.WriteString(auditLine(i, "system:kube-scheduler", "patch"))
		case 2, 3:
			log.WriteString(auditLine(i, "system:kube-scheduler", "get"))
		default:
			log.WriteString(auditLine(i, fmt.Sprint("system:node:n", i), "get"))
		}
		log.WriteString("\n")
	}
	return log.String()
}

// sortedOutput returns what has reached the sink: the audit events' records, the summaries, and when each request ended.
func (f *fixture) sortedOutput() (kept, summaries []plog.LogRecord, ends []int64) {
	for _, logs := range f.sink.AllLogs() {
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, r := range scope.LogRecords().All() {
					if r.EventName() == attr.EventSummary {
						summaries = append(summaries, r)
					} else {
						kept = append(kept, r)
						ends = append(ends, int64(r.Timestamp()))
					}
				}
			}
		}
	}
	for _, r := range summaries {
		for part := range summary.Expand(r) {
			ends = append(ends, part.End)
		}
	}
	slices.Sort(ends)
	return kept, summaries, ends
}

var receivers = map[string]func(string, func(plog.Logs)){
	"entries": asEntries,
	"lines":   func(log string, emit func(plog.Logs)) { asLines(strings.TrimSpace(log), emit) },
}

func TestCountKeepsEveryRequestInTheTotals(t *testing.T) {
	for name, receive := range receivers {
		t.Run(name, func(t *testing.T) {
			keeping := start(t, Config{})
			receive(mixedLog(100), keeping.send)
			all, _, wantEnds := keeping.sortedOutput()
			require.Len(t, all, 100)

			counting := start(t, Config{RoutineRequests: "count"})
			receive(mixedLog(100), counting.send)
			kept, summaries, ends := counting.sortedOutput()
			assert.Equal(t, wantEnds, ends)
			require.Len(t, kept, 20)
			for i, r := range kept {
				want := all[i/2*10+i%2]
				r.SetObservedTimestamp(want.ObservedTimestamp())
				assert.Equal(t, want, r, "a record that is kept is the same in both modes")
			}
			counts := map[string]int64{}
			for _, r := range summaries {
				counts[describe.TextOf(r.Attributes(), attr.UserName)+" "+r.Body().Str()] = describe.IntOf(r.Attributes(), attr.Count)
			}
			assert.Equal(t, map[string]int64{"system:kube-scheduler get pods": 20, "system:nodes get pods": 60}, counts)
		})
	}
}

func TestCountWithConcurrentAndRefusedBatches(t *testing.T) {
	const requests = 5000
	for name, receive := range receivers {
		t.Run(name, func(t *testing.T) {
			f := start(t, Config{RoutineRequests: "count"})
			var mutex sync.Mutex
			calls := 0
			f.refuse = func(logs plog.Logs) error {
				mutex.Lock()
				defer mutex.Unlock()
				calls++
				if calls%3 != 0 {
					return errors.New("the queue is full")
				}
				return f.sink.ConsumeLogs(t.Context(), logs)
			}
			var senders sync.WaitGroup
			receive(mixedLog(requests), func(logs plog.Logs) {
				senders.Go(func() {
					for err := errors.New("not sent"); err != nil; {
						err = f.ConsumeLogs(t.Context(), logs)
					}
				})
			})
			senders.Wait()
			kept, _, ends := f.sortedOutput()
			assert.Len(t, kept, requests/5)
			assert.Len(t, ends, requests)
			assert.Len(t, slices.Compact(ends), requests)
		})
	}
}

func TestASummaryNamesItsSourceAndNothingElseOfTheShippers(t *testing.T) {
	f := start(t, Config{RoutineRequests: "count"})
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for i, host := range []string{"a", "b", "a"} {
		line := auditLine(i, "system:kube-scheduler", "get")
		r := records.AppendEmpty()
		r.Body().SetStr(line)
		require.NoError(t, r.Attributes().FromRaw(has{"host": host, "offset": i, attr.Original: line, "responseObject.data.path": "hunter2"}))
	}
	f.send(logs)
	_, summaries, _ := f.sortedOutput()
	require.Len(t, summaries, 2)
	for i, want := range []has{{"host": "a", attr.Count: int64(2)}, {"host": "b", attr.Count: int64(1)}} {
		want[attr.UserName] = "system:kube-scheduler"
		want[attr.Verb] = "get"
		want[attr.Resource] = "pods"
		summaries[i].Attributes().Remove(attr.SummaryRows)
		assert.Equal(t, want, summaries[i].Attributes().AsRaw())
	}
}

func TestSlowAfterKeepsRecords(t *testing.T) {
	f := start(t, Config{RoutineRequests: "count", SlowAfter: 4 * time.Millisecond})
	asEntries(mixedLog(10), f.send)
	kept, _, _ := f.sortedOutput()
	assert.Len(t, kept, 10)
}

func TestRoutineSettingsAreChecked(t *testing.T) {
	err := (&Config{ForceFlushPeriod: time.Second, RoutineRequests: "drop", SlowAfter: -1}).Validate()
	require.ErrorContains(t, err, `routine_requests: want keep or count, not "drop"`)
	require.ErrorContains(t, err, "slow_after")
}

func BenchmarkRoutineRequests(b *testing.B) {
	log := mixedLog(10_000)
	for _, mode := range []string{"keep", "count"} {
		b.Run(mode, func(b *testing.B) {
			p, err := newProcessor(processortest.NewNopSettings(metadata.Type), &Config{RoutineRequests: mode}, consumertest.NewNop())
			require.NoError(b, err)
			b.SetBytes(int64(len(log)))
			b.ReportAllocs()
			for b.Loop() {
				asEntries(log, func(logs plog.Logs) { require.NoError(b, p.ConsumeLogs(b.Context(), logs)) })
			}
		})
	}
}
