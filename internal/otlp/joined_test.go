package otlp_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

func joinedLogs() []string {
	folder := logtest.Testdata("etcd/joined")
	return []string{filepath.Join(folder, "etcd.log"), filepath.Join(folder, "apiserver.log"), filepath.Join(folder, "audit.log")}
}

func TestEtcdsCallGoesUnderTheStorageSpanInAnyOrder(t *testing.T) {
	paths := joinedLogs()
	out := logtest.Run(t, logtest.Options{}, paths...)
	calls := out.SpansOfType("etcd")
	require.Len(t, calls, 1)
	call := calls[0]
	storage := out.SpansOfType("nested")[0]
	assert.Equal(t, "GuaranteedUpdate etcd3", storage.Name())
	assert.Equal(t, storage.TraceID(), call.TraceID())
	assert.Equal(t, storage.SpanID(), call.ParentSpanID())
	assert.Equal(t, "etcd transaction", call.Name())
	assert.Equal(t, logtest.Attributes{
		"apiserver.span.type": "etcd", "apiserver.storage.key": "/configmaps/shop/settings", "apiserver.trace.number": int64(77),
		"etcd.operation": "transaction", "etcd.key": "/registry/configmaps/shop/settings",
		"etcd.response.count": int64(0), "etcd.response.size": int64(39),
		"etcd.step": "process raft request", "etcd.step.duration": 0.9,
	}, call.Attributes().AsRaw())
	assert.Equal(t, "7b58e379327ce9a7", call.SpanID().String(), "ids are a contract")

	slices.Reverse(paths)
	assert.Equal(t, out.SpanLines(), logtest.Run(t, logtest.Options{}, paths...).SpanLines())
	piped := logtest.Convert(t, logtest.Read(t, paths[0])+logtest.Read(t, paths[1])+logtest.Read(t, paths[2]))
	assert.Equal(t, out.SpanLines(), piped.SpanLines())

	alone := logtest.Run(t, logtest.Options{}, paths[2]).Spans
	require.Len(t, alone, 1)
	assert.Equal(t, call.SpanID(), alone[0].SpanID())
	assert.True(t, alone[0].ParentSpanID().IsEmpty())
}

type auditedRequest struct {
	AuditID, Stage, Verb                     string
	ObjectRef                                struct{ Resource, Name string }
	RequestReceivedTimestamp, StageTimestamp time.Time
}

// lastToArrive reads the logs in another way than the join does: a call is that of the last request for its key that arrived before it.
func lastToArrive(events []auditedRequest, call ptrace.Span) (last *auditedRequest) {
	key := strings.Split(logtest.Get(call.Attributes(), "etcd.key"), "/")
	start := call.StartTimestamp().AsTime()
	for i, e := range events {
		isRead := e.Verb == "get" || e.Verb == "list" || e.Verb == "watch"
		name := e.ObjectRef.Name
		if e.Verb == "list" || e.Verb == "watch" {
			name = e.ObjectRef.Resource
		}
		hasKey := slices.Contains(key, e.ObjectRef.Resource) && key[len(key)-1] == name
		canMake := hasKey && (call.Name() == "etcd range" || !isRead)
		isRunning := !start.Before(e.RequestReceivedTimestamp) && start.Before(e.StageTimestamp)
		if canMake && isRunning && (last == nil || e.RequestReceivedTimestamp.After(last.RequestReceivedTimestamp)) {
			last = &events[i]
		}
	}
	return last
}

// checkRecording returns how many slow requests have a call in etcd's log, and how many of them got its span.
func checkRecording(t *testing.T, paths []string) (logged, joined int) {
	out := logtest.Run(t, logtest.Options{}, paths...)
	var events []auditedRequest
	audited := map[string]bool{}
	for _, r := range logtest.Run(t, logtest.Options{Record: record.Options{KeepOriginal: true}}, paths...).Records {
		var e auditedRequest
		if r.EventName() == "apiserver.audit" {
			require.NoError(t, json.Unmarshal([]byte(logtest.Get(r.Attributes(), "log.record.original")), &e))
			e.AuditID = strings.ReplaceAll(e.AuditID, "-", "")
			events = append(events, e)
			audited[e.AuditID] = true
		}
	}
	hasSpan := map[string]bool{}
	for _, call := range out.SpansOfType("etcd") {
		trace := call.TraceID().String()
		owner := lastToArrive(events, call)
		if audited[trace] {
			require.NotNil(t, owner)
			assert.Equal(t, owner.AuditID, trace)
		}
		if owner != nil && owner.Verb != "watch" && owner.StageTimestamp.Sub(owner.RequestReceivedTimestamp) >= 500*time.Millisecond {
			hasSpan[owner.AuditID] = hasSpan[owner.AuditID] || audited[trace]
		}
	}
	for _, has := range hasSpan {
		if has {
			joined++
		}
	}
	return len(hasSpan), joined
}

func TestMostSlowRequestsGetEtcdsSpanAndNoneAWrongOne(t *testing.T) {
	f := func(t *testing.T, folders ...string) {
		allLogged, allJoined := 0, 0
		for _, folder := range folders {
			paths, err := filepath.Glob(filepath.Join(folder, "*.log*"))
			require.NoError(t, err)
			logged, joined := checkRecording(t, paths)
			allLogged += logged
			allJoined += joined
		}
		t.Logf("%d of %d", allJoined, allLogged)
		assert.Greater(t, allLogged, 50)
		assert.GreaterOrEqual(t, 100*allJoined, 80*allLogged)
	}
	t.Run("testdata", func(t *testing.T) { f(t, logtest.Testdata("incidents/v1.37.2/etcd-slow-disk-busy")) })
	t.Run("corpus", func(t *testing.T) { f(t, logtest.Corpus(t, "incidents/v1.37.2/etcd-*")...) })
}

func TestTheSchemeIsSetOnlyWhereItIsKnown(t *testing.T) {
	f := func(log, want string) {
		t.Helper()
		spans := logtest.Convert(t, log).SpansOfType("request")
		require.Len(t, spans, 1)
		assert.Equal(t, want, logtest.Get(spans[0].Attributes(), "url.scheme"))
	}
	event := logtest.Read(t, joinedLogs()[2])
	f(event, "https")
	f(strings.Replace(event, `"username":"alice"`, `"username":"system:unsecured"`, 1), "http")
	f(strings.Replace(event, `"username":"alice"`, "", 1), "")

	const line = `I0407 00:52:14.000000       1 httplog.go:132] "HTTP" verb="GET" URI="/api/v1/pods" latency="2s" userAgent="x" audit-ID="a" srcIP="10.0.0.1:2" resp=200` + "\n"
	f(line, "https")
	f(strings.Replace(line, ` audit-ID="a"`, "", 1), "")
}
