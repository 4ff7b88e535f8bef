//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// joinOverlay has a short wait, so that the collector decides on many calls while the logs are still being written.
const joinOverlay = `
connectors:
  apiserver_spans:
    join: {enabled: true, wait: 5s}
`

// TestEtcdSpansAgreeWithEtcdsOwnTracing has etcd and the apiserver trace every call, which says for certain whose each was.
func TestEtcdSpansAgreeWithEtcdsOwnTracing(t *testing.T) {
	s, etcdSpans := startTracedStage(t)
	backend := harness.Address(t)
	collected := &harness.Output{}
	harness.Serve(t, backend, collected)
	collector := harness.Start(t, []string{
		"APISERVER_LOGS=" + s.log, "AUDIT_LOGS=" + s.auditLog, "ETCD_LOGS=" + s.etcdLog, "STATE_DIR=" + t.TempDir(),
		"OTLP_ENDPOINT=" + backend, "OTLP_INSECURE=true",
		"HEALTH_ENDPOINT=" + harness.Address(t), "METRICS_PORT=" + harness.Port(harness.Address(t)),
	}, harness.Collector, "--config", harness.Path("config", "node.yaml"), "--config", tempFile(t, joinOverlay))

	t.Run("a slow disk", s.contendForKeys)

	// Once this request has come out everywhere, so have those before it.
	last := s.call(t, http.MethodPost, configMaps, configMap("last", "", ""), http.StatusCreated)
	var truth tracedRequests
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		truth = readTracedRequests(c, readFile(t, s.auditLog), s.ownSpans.Spans(), etcdSpans.Spans())
		assert.NotEmpty(c, truth[last.traceID()].calls)
		assert.True(c, slices.ContainsFunc(collected.Records(), func(r plog.LogRecord) bool {
			return r.TraceID().String() == last.traceID()
		}))
	}, patience, time.Second)

	t.Run("convert", func(t *testing.T) {
		output, err := exec.Command(harness.Command, "convert", "--only=traces", s.log, s.auditLog, s.etcdLog).Output()
		require.NoError(t, err)
		truth.check(t, harness.ReadJSON(t, output).Spans())
	})
	t.Run("collector", func(t *testing.T) {
		assert.True(t, slices.ContainsFunc(collected.Spans(), isEtcdSpan), "some spans come before the collector stops")
		collector.Stop(t)
		truth.check(t, collected.Spans())
	})
}

// startTracedStage returns a stage whose apiserver prints Trace blocks, and the spans that its etcd exports.
func startTracedStage(t *testing.T) (*stage, *harness.Output) {
	dataDir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s := &stage{
		cluster: newCluster(t),
		etcdLog: filepath.Join(t.TempDir(), "etcd.log"),
		wal:     filepath.Join(dataDir, "member", "wal", "0000000000000000-0000000000000000.wal"),
	}
	s.tokenByUser = map[string]string{reader: s.token}
	s.ownSpans = &harness.Output{}
	apiserverSink := harness.Address(t)
	harness.Serve(t, apiserverSink, s.ownSpans)
	etcdSpans := &harness.Output{}
	etcdSink := harness.Address(t)
	harness.Serve(t, etcdSink, etcdSpans)

	etcd, etcdFlags := etcdOnLoopback(t, dataDir)
	s.etcd = startLogging(t, s.etcdLog, nil, append([]string{
		program(t, "strace"), "-D", "--follow-forks", "--seccomp-bpf", "--output=" + os.DevNull, "--trace=fdatasync",
		"--trace-path=" + s.wal + slowSuffix, "--inject=fdatasync:delay_enter=900ms", program(t, "etcd-3.6"),
		"--enable-distributed-tracing", "--distributed-tracing-address=" + etcdSink, "--distributed-tracing-sampling-rate=1000000",
	}, etcdFlags...)...)
	awaitOK(t, etcd+"/health")
	s.startAPIServer(t, etcd, nil, "-v=2", "--tracing-config-file="+tempFile(t, fmt.Sprintf(tracingConfig, apiserverSink)))
	return s, etcdSpans
}

// contendForKeys has several clients read and write the same few keys while the disk is slow, so that their calls overlap.
func (s *stage) contendForKeys(t *testing.T) {
	for _, name := range []string{"settings", "shared"} {
		s.call(t, http.MethodPost, configMaps, configMap(name, "", ""), http.StatusCreated)
	}
	s.slowDisk(t)
	update := func() string { return configMap("shared", "", rand.Text()) }
	for _, pause := range []time.Duration{50 * time.Millisecond, 200 * time.Millisecond, 350 * time.Millisecond} {
		s.repeat(t, reader, pause, http.MethodGet, configMaps+"/settings", nil)
		s.repeat(t, reader, pause+50*time.Millisecond, http.MethodGet, configMaps+"?limit=500", nil)
		// Clients that start in the same millisecond cannot be told apart.
		time.Sleep(100 * time.Millisecond)
	}
	s.repeat(t, reader, 300*time.Millisecond, http.MethodGet, configMaps+"/shared", nil)
	s.repeat(t, reader, 100*time.Millisecond, http.MethodPut, configMaps+"/shared", update)
	s.repeat(t, reader, 150*time.Millisecond, http.MethodPost, configMaps, func() string { return `{"metadata": {"generateName": "job-"}}` })
	time.Sleep(time.Second)
	s.repeat(t, reader, 2*time.Second, http.MethodPut, configMaps+"/shared", update)
	time.Sleep(20 * time.Second)
}

// tracedRequest is a request with the calls that etcd's own tracing shows for it.
type tracedRequest struct {
	path   string
	isSlow bool
	calls  []ptrace.Span
}

// tracedRequests holds requests by their audit ids without the dashes.
type tracedRequests map[string]tracedRequest

func readTracedRequests(t require.TestingT, auditLog string, apiserverSpans, etcdSpans []ptrace.Span) tracedRequests {
	requests := tracedRequests{}
	for line := range strings.Lines(auditLog[:strings.LastIndexByte(auditLog, '\n')+1]) {
		var event struct {
			AuditID, RequestURI, Verb                string
			RequestReceivedTimestamp, StageTimestamp time.Time
		}
		require.NoError(t, json.Unmarshal([]byte(line), &event))
		path, _, _ := strings.Cut(event.RequestURI, "?")
		isSlow := event.Verb != "watch" && event.StageTimestamp.Sub(event.RequestReceivedTimestamp) >= 500*time.Millisecond
		requests[strings.ReplaceAll(event.AuditID, "-", "")] = tracedRequest{path: path, isSlow: isSlow}
	}
	// One trace can hold several requests, because the apiserver calls itself. So a call belongs to the nearest above it.
	byID := map[pcommon.SpanID]ptrace.Span{}
	for _, span := range apiserverSpans {
		byID[span.SpanID()] = span
	}
	for _, call := range etcdSpans {
		above, found := byID[call.ParentSpanID()]
		for found && textOf(above, "audit-id") == "" {
			above, found = byID[above.ParentSpanID()]
		}
		if found && strings.HasPrefix(call.Name(), "etcdserverpb.KV/") {
			id := strings.ReplaceAll(textOf(above, "audit-id"), "-", "")
			request := requests[id]
			request.calls = append(request.calls, call)
			requests[id] = request
		}
	}
	return requests
}

func (requests tracedRequests) check(t *testing.T, spans []ptrace.Span) {
	byID := map[pcommon.SpanID]ptrace.Span{}
	for _, span := range spans {
		byID[span.SpanID()] = span
	}
	joined := map[string]bool{}
	underStorage := 0
	for _, span := range spans {
		request, isJoined := requests[span.TraceID().String()]
		if !isEtcdSpan(span) || !isJoined {
			continue
		}
		joined[span.TraceID().String()] = true
		requests.checkOwner(t, span, request)
		if span.ParentSpanID().IsEmpty() {
			continue
		}
		parent, wasSent := byID[span.ParentSpanID()]
		require.True(t, wasSent, "the parent of a call in trace %s", span.TraceID())
		assert.Equal(t, span.TraceID(), parent.TraceID())
		if textOf(parent, "apiserver.storage.key") == textOf(span, "apiserver.storage.key") {
			underStorage++
		}
	}

	logged, found := 0, 0
	for id, request := range requests {
		// From this length etcd logs a call with its key.
		isLogged := func(call ptrace.Span) bool { return lengthOf(call) > 310*time.Millisecond }
		if request.isSlow && slices.ContainsFunc(request.calls, isLogged) {
			logged++
			if joined[id] {
				found++
			}
		}
	}
	t.Logf("%d of %d slow requests have etcd's span; %d spans are under a storage span", found, logged, underStorage)
	assert.Greater(t, logged, 30)
	assert.GreaterOrEqual(t, 100*found, 80*logged)
	assert.Positive(t, underStorage)
}

// checkOwner requires that the request made a call around the span, and that no other for its path made one that fits more tightly.
func (requests tracedRequests) checkOwner(t *testing.T, span ptrace.Span, request tracedRequest) {
	own := request.tightestFit(span)
	assert.Less(t, own, time.Second, "trace %s has a call on %s that it did not make", span.TraceID(), textOf(span, "etcd.key"))
	for id, other := range requests {
		if other.path == request.path {
			assert.LessOrEqual(t, own, other.tightestFit(span), "trace %s has the call of %s", span.TraceID(), id)
		}
	}
}

// tightestFit returns how soon before a span one of the request's calls around it started.
func (r tracedRequest) tightestFit(span ptrace.Span) time.Duration {
	method := map[string]string{"etcd range": "etcdserverpb.KV/Range", "etcd transaction": "etcdserverpb.KV/Txn"}[span.Name()]
	// etcd prints microseconds, and measures lengths by another clock.
	const slack = pcommon.Timestamp(time.Millisecond)
	tightest := time.Duration(math.MaxInt64)
	for _, call := range r.calls {
		isAround := call.StartTimestamp() <= span.StartTimestamp()+slack && span.EndTimestamp() <= call.EndTimestamp()+slack
		if call.Name() == method && isAround {
			tightest = min(tightest, span.StartTimestamp().AsTime().Sub(call.StartTimestamp().AsTime()).Abs())
		}
	}
	return tightest
}

func isEtcdSpan(span ptrace.Span) bool { return textOf(span, "apiserver.span.type") == "etcd" }

func lengthOf(span ptrace.Span) time.Duration {
	return time.Duration(span.EndTimestamp() - span.StartTimestamp())
}

func textOf(span ptrace.Span, key string) string {
	value, found := span.Attributes().Get(key)
	if !found {
		return ""
	}
	return value.AsString()
}
