package metric

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/summary"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	auditID = "ef6d134a-0000-4000-8000-000000000001"
	pod     = "/api/v1/namespaces/a/pods/b"
)

var (
	epoch    = time.Date(2026, 4, 7, 0, 0, 0, 0, time.UTC)
	defaults = Options{FromAudit: true, FromHTTPLog: true, MaxCalls: 100, SlowAfter: request.Slow}
)

func auditEvent(user, verb, uri string, status int, length time.Duration) string {
	return fmt.Sprintf(`{"kind":"Event","auditID":%q,"stage":"ResponseComplete","requestURI":%q,"verb":%q,"user":{"username":%q},`+
		`"userAgent":"agent/v1","responseStatus":{"code":%d},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`,
		auditID, uri, verb, user, status, epoch.Format(time.RFC3339Nano), epoch.Add(length).Format(time.RFC3339Nano))
}

func httpLine(agent, verb, uri string, status int) string {
	return fmt.Sprintf(`I0407 00:00:00.004100       1 httplog.go:132] "HTTP" verb=%q URI=%q latency="4ms" userAgent=%q audit-ID=%q srcIP="10.0.0.1:1" resp=%d`,
		verb, uri, agent, auditID, status)
}

// fixture is totals with a clock of its own, and the series that an exporter would hold of them.
type fixture struct {
	*Totals
	now      time.Time
	parser   record.Parser
	exported map[string]int64
}

func newFixture(options Options) *fixture {
	return &fixture{Totals: NewTotals(options), now: epoch, exported: map[string]int64{}}
}

func (f *fixture) parse(from string, entries ...string) plog.Logs {
	logs := plog.NewLogs()
	resource, scope := record.AddSource(logs, "", envelope.Origin{})
	describe.Text(resource.Resource().Attributes(), "k8s.node.name", from)
	for _, text := range entries {
		record.AddEntry(scope.LogRecords(), &entry.Entry{Text: text}, f.now)
	}
	f.parser.ParseEntries(resource.Resource(), scope, clock.Settings{}, f.now)
	return logs
}

func (f *fixture) add(entries ...string) { f.Add(f.parse("", entries...), f.now) }

func metricNamed(metrics pmetric.Metrics, name string) (pmetric.Metric, bool) {
	for _, m := range metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
		if m.Name() == name {
			return m, true
		}
	}
	return pmetric.Metric{}, false
}

// wait collects every five seconds for some time, and returns the requests by "client verb resource error".
func (f *fixture) wait(d time.Duration) map[string]int64 {
	for end := f.now.Add(d); f.now.Before(end); {
		f.now = f.now.Add(5 * time.Second)
		requests, found := metricNamed(f.Collect(f.now), attr.MetricRequests)
		if !found {
			continue
		}
		for _, point := range requests.Sum().DataPoints().All() {
			var labels []string
			for _, value := range point.Attributes().All() {
				labels = append(labels, value.Str())
			}
			key := strings.Join(labels, " ")
			f.exported[key] = point.IntValue()
			if point.Flags().NoRecordedValue() {
				delete(f.exported, key)
			}
		}
	}
	return f.exported
}

func TestLabels(t *testing.T) {
	check := func(text, want string) {
		t.Helper()
		f := newFixture(defaults)
		f.add(text)
		assert.Equal(t, map[string]int64{want: 1}, f.wait(15*time.Second))
	}
	check(auditEvent("alice", "get", pod, 200, 0), "alice get pods")
	check(auditEvent("system:node:n1", "patch", pod+"/status", 409, 0), "kubelet patch pods/status 409")
	check(auditEvent("alice", "list", "/apis/metrics.k8s.io/v1beta1/pods", 503, 0), "alice list pods.metrics.k8s.io 503")
	check(auditEvent("alice", "get", "/apis/apps/v1/deployments/a", 410, 0), "alice get deployments 4xx")
	check(auditEvent("", "get", "/healthz", 401, 0), "agent get none 401")
	check(auditEvent("alice", "brew", "/api/v1/Tea%20Pots", 599, 0), "alice _OTHER _OTHER 5xx")
	check(auditEvent(strings.Repeat("é", 500), "get", pod, 200, 0), strings.Repeat("é", 64)+" get pods")
	check(httpLine("kubectl/v1.34.3 (linux/amd64)", "APPLY", pod, 200), "kubectl patch pods")
	check(httpLine("", "POST", "/api/v1/namespaces/a/pods", 201), "unknown create pods")
	check(httpLine("system:kube-scheduler", "GET", "/api/v1/pods", 403), "_OTHER list pods 403")
	check(httpLine("a b", "GET", "/api/v1/pods?watch=true", 200), "a watch pods")
}

func TestARequestCountsOnce(t *testing.T) {
	event := auditEvent("alice", "get", pod, 200, 4*time.Millisecond)
	line := httpLine("agent/v1", "GET", pod, 200)
	want := map[string]int64{"alice get pods": 1}

	f := newFixture(defaults)
	f.add(strings.Replace(event, "ResponseComplete", "RequestReceived", 1), event, line)
	assert.Equal(t, want, f.wait(time.Minute), "the event comes first")

	f = newFixture(defaults)
	f.add(line)
	f.wait(5 * time.Second)
	f.add(event)
	assert.Equal(t, want, f.wait(time.Minute), "the line comes first")

	f = newFixture(defaults)
	f.Add(f.parse("a", line, event), f.now)
	f.Add(f.parse("b", line), f.now)
	assert.Equal(t, map[string]int64{"alice get pods": 1, "agent get pods": 1}, f.wait(time.Minute), "one node has no audit log")

	f = newFixture(Options{FromHTTPLog: true, MaxCalls: 10})
	f.add(event, line)
	assert.Equal(t, map[string]int64{"agent get pods": 1}, f.wait(time.Minute))

	f = newFixture(Options{FromAudit: true, MaxCalls: 10})
	f.add(line)
	assert.Empty(t, f.wait(time.Minute))

	f = newFixture(defaults)
	f.add(line)
	_, found := metricNamed(f.CollectLast(f.now), attr.MetricRequests)
	assert.True(t, found, "held lines are counted at shutdown")
}

func TestHistogramAndExemplars(t *testing.T) {
	f := newFixture(defaults)
	f.add(auditEvent("alice", "list", pod, 200, 5*time.Millisecond), auditEvent("alice", "list", pod, 200, 1500*time.Millisecond),
		auditEvent("alice", "watch", pod, 200, time.Hour))
	lengths, _ := metricNamed(f.Collect(f.now), attr.MetricRequestDuration)
	require.Equal(t, 1, lengths.Histogram().DataPoints().Len(), "a watch has no length")
	point := lengths.Histogram().DataPoints().At(0)
	assert.Equal(t, []uint64{1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0}, point.BucketCounts().AsRaw())
	assert.InDelta(t, 1.505, point.Sum(), 1e-12)
	require.Equal(t, 1, point.Exemplars().Len())
	assert.Equal(t, strings.ReplaceAll(auditID, "-", ""), point.Exemplars().At(0).TraceID().String())
	assert.InDelta(t, 1.5, point.Exemplars().At(0).DoubleValue(), 0)
}

func TestASummaryCountsWithoutItsRows(t *testing.T) {
	f := newFixture(defaults)
	f.parser.Routine = &summary.Rule{SlowAfter: request.Slow}
	event := auditEvent("system:node:n1", "get", pod, 200, time.Millisecond)
	logs := f.parse("", event, event)
	require.True(t, logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Attributes().Remove(attr.SummaryRows))
	f.Add(logs, f.now)
	assert.Equal(t, map[string]int64{"kubelet get pods": 2}, f.wait(time.Second))
}

func TestRefusedRequestsCannotFillTheTable(t *testing.T) {
	f := newFixture(defaults)
	for i := range 1000 {
		f.add(strings.Replace(auditEvent("", "get", pod, 401, 0), "agent/", fmt.Sprintf("agent%d/", i), 1))
	}
	f.add(auditEvent("alice", "get", pod, 200, 0))
	got := f.wait(time.Minute)
	assert.Len(t, got, 25+2)
	assert.EqualValues(t, 975, got["_OTHER get _OTHER 401"])
	assert.EqualValues(t, 1, got["alice get pods"])
}

func TestANewHeavyClientGetsASeriesInAFullTable(t *testing.T) {
	f := newFixture(defaults)
	for i := range defaults.MaxCalls {
		f.add(auditEvent(fmt.Sprint("old", i), "get", pod, 200, 0))
	}
	f.wait(time.Hour)
	for round := range 36 {
		for i := range 300 {
			f.add(auditEvent(fmt.Sprint("passer-by", round, "-", i), "get", pod, 200, 0))
		}
		f.add(auditEvent("old0", "get", pod, 200, 0), auditEvent("heavy", "list", pod, 200, 2*time.Second))
		f.wait(5 * time.Second)
	}
	assert.EqualValues(t, 35, f.exported["heavy list pods"], "it has its series from the first flush on")
	assert.EqualValues(t, 1, f.exported["_OTHER list _OTHER"])
	assert.EqualValues(t, 37, f.exported["old0 get pods"], "a client that is still at work keeps its series")
	assert.Len(t, f.exported, defaults.MaxCalls+2, "the series that it replaced has ended")
}

func TestSeriesStayBoundedWhileHeavyClientsComeAndGo(t *testing.T) {
	f := newFixture(defaults)
	// The last total of each series, whether or not it has ended since, must add up to all the requests.
	lastTotals := map[string]int64{}
	for round := range 200 {
		for i := range 20 {
			event := auditEvent(fmt.Sprint("client", round, "-", i), "get", pod, 200+i%2*203, time.Second)
			f.add(event, event)
		}
		for key, total := range f.wait(5 * time.Second) {
			lastTotals[key] = total
		}
		require.LessOrEqual(t, len(f.exported), 110+2)
		require.LessOrEqual(t, f.calls.refused, 25)
	}
	var sum int64
	for _, total := range lastTotals {
		sum += total
	}
	assert.EqualValues(t, 200*20*2, sum)
}

func TestEventNamesAreBounded(t *testing.T) {
	f := newFixture(defaults)
	logs := f.parse("")
	for i := range 2 * maxEventNames {
		logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().AppendEmpty().SetEventName(fmt.Sprint("event", i))
	}
	f.Add(logs, f.now)
	assert.Equal(t, maxEventNames+1, f.Collect(f.now).DataPointCount())
}

func TestCountingAKnownCallAllocatesNothing(t *testing.T) {
	f := newFixture(defaults)
	logs := f.parse("a", auditEvent("alice", "get", "/apis/example.com/v1/widgets/a/status", 200, time.Millisecond))
	assert.Zero(t, testing.AllocsPerRun(100, func() { f.Add(logs, f.now) }))
}
