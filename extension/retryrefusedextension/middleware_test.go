package retryrefusedextension

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/apiserverlog/apiserverlog/extension/retryrefusedextension/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/otlp/refusal"
)

// fixture is a started extension, and the host to which it reports.
type fixture struct {
	component.Host
	middleware *middleware
	logged     *observer.ObservedLogs
	statuses   []componentstatus.Status
}

func (f *fixture) Report(event *componentstatus.Event) {
	f.statuses = append(f.statuses, event.Status())
}

func newFixture(t *testing.T) *fixture {
	core, logged := observer.New(zap.WarnLevel)
	settings := extensiontest.NewNopSettings(metadata.Type)
	settings.Logger = zap.New(core)
	created, err := NewFactory().Create(t.Context(), settings, defaultConfig())
	require.NoError(t, err)
	f := &fixture{Host: componenttest.NewNopHost(), middleware: created.(*middleware), logged: logged}
	require.NoError(t, created.Start(t.Context(), f))
	return f
}

type backend struct {
	plogotlp.UnimplementedGRPCServer
	answer atomic.Pointer[status.Status]
}

func (b *backend) Export(context.Context, plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	return plogotlp.NewExportResponse(), b.answer.Load().Err()
}

// dial returns a function that exports one record through the extension, to a real server that gives an answer.
func (f *fixture) dial(t *testing.T, serverOptions ...grpc.ServerOption) (export func(answer *status.Status) error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer(serverOptions...)
	answering := &backend{}
	plogotlp.RegisterGRPCServer(server, answering)
	go func() { _ = server.Serve(listener) }() // It fails only once stopped.
	t.Cleanup(server.Stop)

	send := f.exporterTo(t, listener.Addr().String())
	return func(answer *status.Status) error {
		answering.answer.Store(answer)
		return send()
	}
}

func (f *fixture) exporterTo(t *testing.T, address string) (export func() error) {
	options, err := f.middleware.GetGRPCClientOptions(t.Context())
	require.NoError(t, err)
	connection, err := grpc.NewClient(address, append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	require.NoError(t, err)
	t.Cleanup(func() { connection.Close() })

	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr("an entry of some length")
	return func() error {
		_, err := plogotlp.NewGRPCClient(connection).Export(t.Context(), plogotlp.NewExportRequestFromLogs(logs))
		return err
	}
}

func TestOnlyRefusalsThatCanPassBecomeRetryable(t *testing.T) {
	export := newFixture(t).dial(t)
	f := func(code codes.Code, message string, want codes.Code) {
		t.Helper()
		err := export(status.New(code, message))
		assert.Equal(t, want, status.Code(err), message)
		require.ErrorContains(t, err, message)
	}
	f(codes.Unauthenticated, "expired", codes.Unavailable)
	f(codes.PermissionDenied, "suspended", codes.Unavailable)
	f(codes.ResourceExhausted, "over quota", codes.Unavailable)
	f(codes.InvalidArgument, "malformed", codes.InvalidArgument)
	f(codes.Unimplemented, "no logs here", codes.Unimplemented)
	f(codes.ResourceExhausted, "gRPC message exceeds maximum size 4194304: 5000000", codes.ResourceExhausted)
	f(codes.OutOfRange, "Error, decoded message length too large: found 5000000 bytes", codes.ResourceExhausted)
}

func TestAProxysAnswerOverGRPCIsRetried(t *testing.T) {
	for answer, want := range map[int]codes.Code{
		http.StatusOK: codes.Unavailable, http.StatusNotFound: codes.Unavailable, http.StatusInternalServerError: codes.Unavailable,
		http.StatusRequestEntityTooLarge: codes.ResourceExhausted,
	} {
		proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "a page", answer) }))
		proxy.Config.Protocols = new(http.Protocols)
		proxy.Config.Protocols.SetUnencryptedHTTP2(true)
		proxy.Start()
		t.Cleanup(proxy.Close)
		err := newFixture(t).exporterTo(t, proxy.Listener.Addr().String())()
		assert.Equal(t, want, status.Code(err), "%d: %v", answer, err)
	}
}

func TestAServersLimitOnSizeIsNotRetried(t *testing.T) {
	err := newFixture(t).dial(t, grpc.MaxRecvMsgSize(10))(nil)
	assert.Equal(t, codes.ResourceExhausted, status.Code(err))
	assert.True(t, refusal.IsTooLarge(err))
}

func TestTheDelayThatABackendAsksForIsKept(t *testing.T) {
	answer, err := status.New(codes.ResourceExhausted, "slow down").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Minute)})
	require.NoError(t, err)
	details := status.Convert(newFixture(t).dial(t)(answer)).Details()
	require.Len(t, details, 1)
	assert.Equal(t, time.Minute, details[0].(*errdetails.RetryInfo).GetRetryDelay().AsDuration())
}

func TestARunOfFailuresIsShownOnce(t *testing.T) {
	f := newFixture(t)
	export := f.dial(t)
	require.NoError(t, export(nil))
	for range 3 {
		require.Error(t, export(status.New(codes.Unauthenticated, "expired")))
	}
	require.NoError(t, export(nil))

	assert.Equal(t, []componentstatus.Status{componentstatus.StatusRecoverableError, componentstatus.StatusOK}, f.statuses)
	require.Equal(t, 1, f.logged.Len())
	assert.Contains(t, f.logged.All()[0].ContextMap()["error"], "expired")
}

func TestAnHTTPAnswerThatIsNotAboutTheBatchBecomesAnError(t *testing.T) {
	cases := []struct {
		status                 int
		contentType            string
		wantError, wantWarning bool
	}{
		{status: http.StatusOK},
		{status: http.StatusBadRequest},
		{status: http.StatusUnauthorized, wantError: true, wantWarning: true},
		{status: http.StatusForbidden, wantError: true, wantWarning: true},
		{status: http.StatusNotFound, wantError: true, wantWarning: true},
		{status: http.StatusFound, wantError: true, wantWarning: true},
		{status: http.StatusOK, contentType: "text/html; charset=utf-8", wantError: true, wantWarning: true},
		{status: http.StatusInternalServerError, contentType: "text/html", wantError: true, wantWarning: true},
		{status: http.StatusInternalServerError, contentType: "application/x-protobuf"},
		{status: http.StatusTooManyRequests, wantWarning: true},
	}
	for _, c := range cases {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			w.WriteHeader(c.status)
		}))
		t.Cleanup(server.Close)
		f := newFixture(t)
		wrap, err := f.middleware.GetHTTPRoundTripper(t.Context())
		require.NoError(t, err)
		transport, err := wrap(t.Context(), server.Client().Transport)
		require.NoError(t, err)

		response, err := (&http.Client{Transport: transport}).Post(server.URL, "application/x-protobuf", nil)
		assert.Equal(t, c.wantError, err != nil, "error for %d", c.status)
		assert.Equal(t, c.wantWarning, f.logged.Len() > 0, "warning for %d", c.status)
		if err == nil {
			assert.Equal(t, c.status, response.StatusCode)
			response.Body.Close()
		}
	}
}
