package harness

import (
	"bytes"
	"context"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // The Collector compresses by default.
)

// Output gathers records and spans. It is safe for concurrent use.
type Output struct {
	mu      sync.Mutex
	records []plog.LogRecord
	spans   []ptrace.Span
}

// Records returns the records gathered so far.
func (o *Output) Records() []plog.LogRecord {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.records[:len(o.records):len(o.records)]
}

// Spans returns the spans gathered so far.
func (o *Output) Spans() []ptrace.Span {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.spans[:len(o.spans):len(o.spans)]
}

// AddLogs gathers a batch of records.
func (o *Output) AddLogs(_ context.Context, logs plog.Logs) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				o.records = append(o.records, record)
			}
		}
	}
	return nil
}

// AddTraces gathers a batch of spans.
func (o *Output) AddTraces(_ context.Context, traces ptrace.Traces) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				o.spans = append(o.spans, span)
			}
		}
	}
	return nil
}

// ReadJSON reads what the command or the file exporter wrote. It leaves out an unfinished last line.
func ReadJSON(t testing.TB, lines []byte) *Output {
	t.Helper()
	o := &Output{}
	finished := lines[:bytes.LastIndexByte(lines, '\n')+1]
	for line := range bytes.Lines(finished) {
		logs, err := (&plog.JSONUnmarshaler{}).UnmarshalLogs(line)
		require.NoError(t, err)
		require.NoError(t, o.AddLogs(t.Context(), logs))
		traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(line)
		require.NoError(t, err)
		require.NoError(t, o.AddTraces(t.Context(), traces))
	}
	return o
}

// Backend is what an OTLP server hands its batches to. An error becomes the server's answer.
type Backend interface {
	AddLogs(context.Context, plog.Logs) error
	AddTraces(context.Context, ptrace.Traces) error
}

// Serve takes OTLP over gRPC at an address until stop is called or the test ends.
func Serve(t testing.TB, address string, backend Backend, options ...grpc.ServerOption) (stop func()) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	server := grpc.NewServer(options...)
	plogotlp.RegisterGRPCServer(server, &logsServer{backend: backend})
	ptraceotlp.RegisterGRPCServer(server, &tracesServer{backend: backend})
	go func() { _ = server.Serve(listener) }() // It fails only once stopped.
	stop = func() {
		server.Stop()
		listener.Close() // The server closes it only if it has begun to serve.
	}
	t.Cleanup(stop)
	return stop
}

type logsServer struct {
	plogotlp.UnimplementedGRPCServer
	backend Backend
}

func (s *logsServer) Export(ctx context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	return plogotlp.NewExportResponse(), s.backend.AddLogs(ctx, request.Logs())
}

type tracesServer struct {
	ptraceotlp.UnimplementedGRPCServer
	backend Backend
}

func (s *tracesServer) Export(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	return ptraceotlp.NewExportResponse(), s.backend.AddTraces(ctx, request.Traces())
}
