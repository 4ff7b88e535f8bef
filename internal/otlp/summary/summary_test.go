package summary

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	operator = "system:serviceaccount:team:operator"
	podPath  = "/api/v1/namespaces/a/pods/b"
	getPod   = `{"kind":"Event","auditID":"ef6d134a-0000-4000-8000-000000000001","stage":"ResponseComplete","requestURI":"` + podPath +
		`","verb":"get","user":{"username":"` + operator + `"},"sourceIPs":["10.0.0.1"],"userAgent":"operator/v1","responseStatus":{"code":200},` +
		`"requestReceivedTimestamp":"2026-04-07T00:00:00.000000Z","stageTimestamp":"2026-04-07T00:00:00.004000Z",` +
		`"annotations":{"authorization.k8s.io/decision":"allow"}}`
	leasePath = "/apis/coordination.k8s.io/v1/namespaces/a/leases/b"
)

// event parses getPod with some of its text replaced.
func event(replacements ...string) *format.Parsed {
	return parse(strings.NewReplacer(replacements...).Replace(getPod))
}

func parse(text string) *format.Parsed {
	var parser format.Parser
	now := time.Date(2026, 4, 8, 0, 0, 0, 0, time.UTC)
	return parser.Parse(text, &clock.Clock{Evidence: clock.Guess(now), Now: now}, clock.Stamp{})
}

func TestRule(t *testing.T) {
	rule := Rule{SlowAfter: request.Slow}
	f := func(want bool, replacements ...string) {
		t.Helper()
		parsed := event(replacements...)
		require.NotNil(t, parsed.Audit)
		assert.Equal(t, want, rule.IsRoutine(parsed), "%q", replacements)
	}
	const decision = `"authorization.k8s.io/decision":"allow"`
	f(true)
	f(true, operator, "system:node:a")
	f(true, operator, "system:kube-scheduler")
	f(true, `"get"`, `"list"`)
	f(true, `"get"`, `"watch"`, "00:00:00.004", "00:07:00.004")
	f(true, `"get"`, `"watch"`, "ResponseComplete", "ResponseStarted")
	f(true, "ResponseComplete", "RequestReceived", `"code":200`, "")
	f(true, `"get"`, `"update"`, podPath, leasePath)
	f(true, podPath, "/openapi/v2", ":200", ":304")
	f(true, "00.004000Z", "00.499999Z")
	f(true, decision, `"mutation.webhook.admission.k8s.io/round_0_index_0":"{\"mutated\":false}"`)

	for _, user := range []string{"alice", "", "system:anonymous", "system:admin", "system:unsecured", "system:bootstrap:abcdef", "system:nodes"} {
		f(false, operator, user)
	}
	for _, verb := range []string{`"create"`, `"update"`, `"patch"`, `"delete"`, `"deletecollection"`} {
		f(false, `"get"`, verb)
	}
	for _, subresource := range []string{"/exec", "/attach", "/log", "/portforward", "/proxy"} {
		f(false, podPath, podPath+subresource)
	}
	for _, status := range []string{":101", ":403", ":404", ":429", ":500"} {
		f(false, ":200", status)
	}
	f(false, "operator/v1", "kubectl/v1.34.3")
	f(false, `"sourceIPs"`, `"impersonatedUser":{"username":"alice"},"sourceIPs"`)
	f(false, "/pods/", "/secrets/")
	f(false, podPath, "/logs/syslog")
	f(false, `"get"`, `"delete"`, podPath, leasePath)
	f(false, `"get"`, `"update"`, podPath, "/apis/example.com/v1/leases/b")
	f(false, `"get"`, `"watch"`, podPath, "/api/v1/pods?watch=true&sendInitialEvents=true")
	f(false, `"get"`, `"watch"`, "ResponseComplete", "ResponseStarted", ":200", ":410")
	f(false, "00.004000Z", "00.500000Z")
	f(false, "ResponseComplete", "Panic")
	f(false, "2026-04-07T00:00:00.000000Z", "never")
	f(false, decision, `"k8s.io/deprecated":"true"`)
	f(false, decision, `"failed-open.mutation.webhook.admission.k8s.io/round_0_index_0":"a.example.com"`)
	f(false, decision, `"mutation.webhook.admission.k8s.io/round_0_index_0":"{\"mutated\":true}"`)

	withObject := []string{`"sourceIPs"`, `"responseObject":{"kind":"Pod"},"sourceIPs"`}
	f(true, withObject...)
	rule = Rule{SlowAfter: time.Hour, KeepsObjects: true}
	f(false, withObject...)
	f(false, "00.004000Z", "00.500000Z")
	rule = Rule{SlowAfter: 4 * time.Millisecond}
	f(false)
}

func summarize(entries ...*format.Parsed) plog.LogRecordSlice {
	var table Table
	for _, parsed := range entries {
		table.Add(parsed)
	}
	records := plog.NewLogRecordSlice()
	table.Flush(records, 1)
	return records
}

// settled gathers what a request.Joiner makes of its parts.
type settled []request.Request

func (*settled) Joined(*request.Request, *request.Part, []request.Span) {}
func (*settled) Merged(_, _ *request.Request)                           {}
func (s *settled) Settled(r *request.Request)                           { *s = append(*s, *r) }

func join(parts ...request.Part) settled {
	var requests settled
	joiner := request.NewJoiner(&requests)
	joiner.ExpectBothOutcomes()
	for _, part := range parts {
		Link(&part)
		joiner.Add(&part)
	}
	joiner.Finish()
	return requests
}

func partOf(parsed *format.Parsed) (part request.Part) {
	part.Read(parsed)
	return part
}

func expandAll(records plog.LogRecordSlice) (parts []request.Part) {
	for _, r := range records.All() {
		for part := range Expand(r) {
			parts = append(parts, *part)
		}
	}
	return parts
}

func TestExpandGivesBackTheRequests(t *testing.T) {
	entries := []*format.Parsed{
		event(`"get"`, `"list"`, podPath, "/api/v1/pods"),
		event(`"get"`, `"list"`, podPath, "/api/v1/pods?limit=500", "10.0.0.1", "10.0.0.2", "00.004000Z", "00.001234567Z"),
		event(`"get"`, `"list"`, podPath, "/api/v1/namespaces/a/pods", "07T", "06T"),
		event(`"get"`, `"list"`, podPath, "/api/v1/pods", operator, "system:node:a"),
		event(`"get"`, `"list"`, podPath, "/api/v1/pods", operator, "system:node:b"),
		event(`"get"`, `"watch"`, "00:00:00.004", "00:07:00.004"),
		event(podPath, "/apis/apps/v1/namespaces/a/deployments/b/scale"),
		event(podPath, "/openapi/v2", ":200", ":304"),
	}
	records := summarize(entries...)
	require.Equal(t, 5, records.Len())
	parts := expandAll(records)
	require.Len(t, parts, len(entries))
	// The summaries are sorted by verb, resource and user.
	for i, position := range []int{7, 6, 3, 4, 0, 1, 2, 5} {
		want := join(partOf(entries[position]))[0]
		got := join(parts[i])[0]
		assert.Equal(t, want.Interval, got.Interval)
		assert.Equal(t, want.TraceID, got.TraceID)
		assert.Equal(t, want.LongRunning, got.LongRunning)
		kept := request.Details{Verb: want.Verb, Resource: want.Resource, Group: want.Group, ListsAll: want.ListsAll, User: want.User, Status: want.Status}
		if want.Verb == "list" && want.User == operator {
			kept.Address = want.Address
		}
		if want.Verb == "list" && !want.ListsAll {
			kept.Query = limitedQuery
		}
		if strings.HasPrefix(want.Resource, "/") {
			kept.Path = want.Path
		}
		kept.AuditID = want.AuditID
		assert.Equal(t, kept, got.Details)
	}
}

func TestEarlierStagesAreNotRequests(t *testing.T) {
	started := event(`"get"`, `"watch"`, "ResponseComplete", "ResponseStarted")
	records := summarize(started, started, event(`"get"`, `"watch"`))
	require.Equal(t, 1, records.Len())
	finished, unfinished := Counts(records.At(0))
	assert.EqualValues(t, 1, finished)
	assert.EqualValues(t, 2, unfinished)
	parts := expandAll(records)
	require.Len(t, parts, 3)
	assert.False(t, parts[0].Finished)
	assert.Equal(t, started.Time, parts[0].End)
}

func TestAnExpandedRequestJoinsItsHTTPLine(t *testing.T) {
	line := func(number int) request.Part {
		return partOf(parse(fmt.Sprintf(`I0407 00:00:00.004100       1 httplog.go:132] "HTTP" verb="GET" URI=%q latency="4ms" `+
			`userAgent="operator/v1" audit-ID="ef6d134a-0000-4000-8000-00000000000%d" srcIP="10.0.0.1:1" resp=200`, podPath, number)))
	}
	expanded := expandAll(summarize(event()))[0]
	requests := join(line(1), expanded)
	require.Len(t, requests, 1)
	assert.Equal(t, operator, requests[0].User)
	assert.Len(t, join(line(2), expanded), 2)
}

func TestALargeGroupIsSplit(t *testing.T) {
	var table Table
	parsed := event()
	for range 2 { // The second round uses the buffers of the first.
		for range maxRows + 1 {
			table.Add(parsed)
		}
		records := plog.NewLogRecordSlice()
		table.Flush(records, 1)
		assert.Equal(t, 2, records.Len())
		assert.Len(t, expandAll(records), maxRows+1)
	}
}

func TestCountingAllocatesNothing(t *testing.T) {
	var table Table
	parsed := event()
	rule := Rule{SlowAfter: request.Slow}
	assert.Zero(t, testing.AllocsPerRun(1000, func() {
		if rule.IsRoutine(parsed) {
			table.Add(parsed)
		}
	}))
}

func FuzzExpand(f *testing.F) {
	r := summarize(event(`"get"`, `"list"`), event(`"get"`, `"list"`, ":200", ":206", "10.0.0.1", "10.0.0.2")).At(0)
	rows := rowsOf(r)
	for size := range len(rows) + 1 {
		f.Add(rows[:size])
	}
	f.Add([]byte{flagSender, 0, 0, 1, 2, 3, 4, 99})
	f.Add([]byte(strings.Repeat("\xfe", 40)))
	f.Fuzz(func(t *testing.T, rows []byte) {
		r.Attributes().PutEmptyBytes(attr.SummaryRows).FromRaw(append([]byte{rowsVersion}, rows...))
		count := 0
		for part := range Expand(r) {
			count++
			assert.GreaterOrEqual(t, part.End-part.Start, int64(0))
		}
		assert.LessOrEqual(t, count, len(rows)/2, "a row has at least two bytes")
	})
}
