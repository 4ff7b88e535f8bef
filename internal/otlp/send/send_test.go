package send

import (
	"compress/gzip"
	"context"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

func records(count, size int) plog.Logs {
	logs := plog.NewLogs()
	slice := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for range count {
		slice.AppendEmpty().Body().SetStr(strings.Repeat("x", size))
	}
	return logs
}

func open(t *testing.T, endpoint string) *Sender {
	s, err := New(endpoint, "")
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestEndpoints(t *testing.T) {
	for endpoint, want := range map[string]string{
		"http://localhost:4318":             "http/protobuf http://localhost:4318/v1/logs",
		"https://a.example/otlp/v1/traces/": "http/protobuf https://a.example/otlp/v1/logs",
		"localhost:4318":                    "http/protobuf http://localhost:4318/v1/logs",
		"http://a.example:4317":             "grpc http://a.example:4317/v1/logs",
		"grpc://a.example:1":                "grpc http://a.example:1/v1/logs",
		"127.0.0.1:1":                       "grpc http://127.0.0.1:1/v1/logs",
		"a.example:443":                     "grpc https://a.example:443/v1/logs",
	} {
		s, err := readSettings("logs", endpoint, "")
		require.NoError(t, err)
		assert.Equal(t, want, s.protocol+" "+s.url.String())
	}
}

func TestABadVariableIsNamed(t *testing.T) {
	for _, name := range []string{"HEADERS", "LOGS_TIMEOUT", "COMPRESSION", "CERTIFICATE", "CLIENT_CERTIFICATE"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_"+name, "nonsense")
			_, err := readSettings("logs", "https://localhost:1", "")
			require.ErrorContains(t, err, "OTEL_EXPORTER_OTLP_"+name)
		})
	}
}

func TestHTTPWithTLSHeadersCompressionAndARetry(t *testing.T) {
	var got []string
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		unpacked, err := gzip.NewReader(r.Body)
		assert.NoError(t, err)
		body, _ := io.ReadAll(unpacked)
		request := plogotlp.NewExportRequest()
		assert.NoError(t, request.UnmarshalProto(body))
		assert.Equal(t, 2, request.Logs().LogRecordCount())
		got = append(got, r.URL.Path+" "+r.Header.Get("Authorization"))
		if len(got) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.ErrorContains(t, open(t, server.URL).Logs(t.Context(), records(2, 1)), "certificate")

	t.Setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", authority)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=general")
	t.Setenv("OTEL_EXPORTER_OTLP_LOGS_HEADERS", "a=b, authorization=Bearer%20x=")
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	require.NoError(t, open(t, server.URL).Logs(t.Context(), records(2, 1)))
	assert.Equal(t, []string{"/v1/logs Bearer x=", "/v1/logs Bearer x="}, got)
}

func TestEveryKindOfRefusalIsAnError(t *testing.T) {
	for _, c := range []struct {
		status                  int
		contentType, body, want string
	}{
		{401, "text/plain", "bad token", "401 Unauthorized: bad token"},
		{400, "application/x-protobuf", "\x12\x07too old", "400 Bad Request: too old"},
		{302, "text/html", "", "302 Found"},
		{200, "text/html", "<html>", "not an OTLP endpoint"},
		{200, "application/json", `{"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"too old"}}`, "rejected 1 of them: too old"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.Header().Set("Location", "/login")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		require.ErrorContains(t, open(t, server.URL).Logs(t.Context(), records(1, 1)), c.want)
		server.Close()
	}
}

type logsOnly struct {
	plogotlp.UnimplementedGRPCServer
	records int
	tenant  []string
}

func (s *logsOnly) Export(ctx context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	s.records += request.Logs().LogRecordCount()
	s.tenant = metadata.ValueFromIncomingContext(ctx, "tenant")
	return plogotlp.NewExportResponse(), nil
}

func TestGRPCSplitsWhatAServerWouldRefuse(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	backend := &logsOnly{}
	plogotlp.RegisterGRPCServer(server, backend)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Tenant=a")
	sender := open(t, listener.Addr().String())
	require.NoError(t, sender.Logs(t.Context(), records(9, 1<<20)))
	assert.Equal(t, 9, backend.records)
	assert.Equal(t, []string{"a"}, backend.tenant)

	traces := ptrace.NewTraces()
	traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	require.ErrorIs(t, sender.Traces(t.Context(), traces), ErrUnsupported)
}
