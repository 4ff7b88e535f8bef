package send

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/types/known/durationpb"
)

// client is a Sender that notes its waits in place of waiting, and that no slow machine makes time out.
type client struct {
	*Sender
	waits   []time.Duration
	notices []string
}

func newClient(t *testing.T, endpoint string) *client {
	c := &client{Sender: open(t, endpoint)}
	c.OnNotice(func(message string) { c.notices = append(c.notices, message) })
	c.logs.timeout = time.Hour
	c.logs.wait = func(_ context.Context, delay time.Duration) error {
		c.waits = append(c.waits, delay)
		return nil
	}
	return c
}

func (c *client) sendRecord(ctx context.Context) error { return c.Logs(ctx, records(1, 1)) }

// grpcBackend answers each request with a function of its number, from 1.
type grpcBackend struct {
	plogotlp.UnimplementedGRPCServer
	answer   func(ctx context.Context, number int64) error
	warning  string
	requests atomic.Int64
	// accepted is the latest connection.
	accepted atomic.Pointer[net.Conn]
}

func (b *grpcBackend) Export(ctx context.Context, _ plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	response := plogotlp.NewExportResponse()
	response.PartialSuccess().SetErrorMessage(b.warning)
	return response, b.answer(ctx, b.requests.Add(1))
}

type recordingListener struct {
	net.Listener
	accepted *atomic.Pointer[net.Conn]
}

func (l recordingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	l.accepted.Store(&conn)
	return conn, err
}

func (b *grpcBackend) serve(t *testing.T) (endpoint string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	plogotlp.RegisterGRPCServer(server, b)
	go func() { _ = server.Serve(recordingListener{Listener: listener, accepted: &b.accepted}) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func grpcFailingOnce(t *testing.T, code codes.Code, details ...protoadapt.MessageV1) (endpoint string) {
	failure, err := status.New(code, "failed").WithDetails(details...)
	require.NoError(t, err)
	backend := &grpcBackend{answer: func(_ context.Context, number int64) error {
		if number == 1 {
			return failure.Err()
		}
		return nil
	}}
	return backend.serve(t)
}

// serveHTTP answers each request with a function of its number, from 1.
func serveHTTP(t *testing.T, answer func(ctx context.Context, w http.ResponseWriter, number int64)) (endpoint string) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The server notices that a client has left only once the body is read.
		_, _ = io.Copy(io.Discard, r.Body)
		answer(r.Context(), w, requests.Add(1))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func httpFailingOnce(t *testing.T, fail func(http.ResponseWriter)) (endpoint string) {
	return serveHTTP(t, func(_ context.Context, w http.ResponseWriter, number int64) {
		if number == 1 {
			fail(w)
		}
	})
}

// serveBoth returns an endpoint for each transport. Each calls handle, and then accepts the request.
func serveBoth(t *testing.T, handle func(context.Context)) []string {
	backend := &grpcBackend{answer: func(ctx context.Context, _ int64) error {
		handle(ctx)
		return ctx.Err()
	}}
	overHTTP := serveHTTP(t, func(ctx context.Context, _ http.ResponseWriter, _ int64) { handle(ctx) })
	return []string{backend.serve(t), overHTTP}
}

// assertRetried sends to a backend that fails once, and checks whether a second try made up for it.
func assertRetried(t *testing.T, endpoint string, want bool) {
	c := newClient(t, endpoint)
	err := c.sendRecord(t.Context())
	if want {
		require.NoError(t, err)
		assert.Len(t, c.waits, 1)
	} else {
		require.Error(t, err)
		assert.Empty(t, c.waits)
	}
}

func TestGRPCCodesAreRetriedAsTheSpecificationSays(t *testing.T) {
	retryable := []codes.Code{codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss}
	for code := codes.Canceled; code <= codes.Unauthenticated; code++ {
		t.Run(code.String(), func(t *testing.T) {
			want := slices.Contains(retryable, code)
			assertRetried(t, grpcFailingOnce(t, code), want)
			assertRetried(t, grpcFailingOnce(t, code, &errdetails.QuotaFailure{}), want)
			assertRetried(t, grpcFailingOnce(t, code, &errdetails.RetryInfo{}), want || code == codes.ResourceExhausted)
		})
	}
}

func TestHTTPStatusesAreRetriedAsTheSpecificationSays(t *testing.T) {
	retryable := []int{429, 502, 503, 504}
	for _, code := range append([]int{400, 401, 403, 404, 408, 413, 500, 501}, retryable...) {
		t.Run(http.StatusText(code), func(t *testing.T) {
			endpoint := httpFailingOnce(t, func(w http.ResponseWriter) { w.WriteHeader(code) })
			assertRetried(t, endpoint, slices.Contains(retryable, code))
		})
	}
}

func TestAnHTTPDisconnectIsRetried(t *testing.T) {
	for name, sent := range map[string]string{
		"before the answer": "",
		"in the header":     "HTTP/1.1 200 OK\r\nContent-Le",
		"in the body":       "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{",
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := httpFailingOnce(t, func(w http.ResponseWriter) {
				conn, _, err := http.NewResponseController(w).Hijack()
				if assert.NoError(t, err) {
					_, _ = io.WriteString(conn, sent)
					_ = conn.Close()
				}
			})
			assertRetried(t, endpoint, true)
		})
	}
}

func TestAGRPCDisconnectIsRetried(t *testing.T) {
	backend := &grpcBackend{}
	backend.answer = func(_ context.Context, number int64) error {
		if number == 1 {
			return (*backend.accepted.Load()).Close()
		}
		return nil
	}
	require.NoError(t, newClient(t, backend.serve(t)).sendRecord(t.Context()))
	assert.EqualValues(t, 2, backend.requests.Load())
}

func TestWrongTLSSettingsAreNotRetried(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	assertRetried(t, untrusted.URL, false)
	assertRetried(t, "https://"+plain.Listener.Addr().String(), false)
}

func TestATimeoutIsRetried(t *testing.T) {
	var hangs atomic.Bool
	endpoints := serveBoth(t, func(ctx context.Context) {
		if hangs.Load() {
			<-ctx.Done()
		}
	})
	for _, endpoint := range endpoints {
		hangs.Store(true)
		c := newClient(t, endpoint)
		c.logs.timeout = 20 * time.Millisecond
		c.logs.wait = func(context.Context, time.Duration) error {
			hangs.Store(false)
			c.logs.timeout = time.Hour
			return nil
		}
		require.NoError(t, c.sendRecord(t.Context()))
		assert.False(t, hangs.Load(), "the first try must have timed out")
	}
}

func TestDelaysDoubleUntilTheTriesAreUsedUp(t *testing.T) {
	backend := &grpcBackend{answer: func(context.Context, int64) error { return status.Error(codes.Unavailable, "busy") }}
	c := newClient(t, backend.serve(t))
	require.ErrorContains(t, c.sendRecord(t.Context()), "gave up after 5 tries: rpc error: code = Unavailable desc = busy")
	assert.EqualValues(t, 5, backend.requests.Load())
	require.Len(t, c.waits, 4)
	for i, seconds := range []float64{0.25, 0.5, 1, 2} {
		assert.InEpsilon(t, seconds, c.waits[i].Seconds(), 0.21)
	}
	assert.Empty(t, c.notices)
}

func TestTheWaitThatABackendAsksForIsKept(t *testing.T) {
	withRetryInfo := func(code codes.Code, delay time.Duration) string {
		return grpcFailingOnce(t, code, &errdetails.QuotaFailure{}, &errdetails.RetryInfo{RetryDelay: durationpb.New(delay)})
	}
	withRetryAfter := func(value string) string {
		return httpFailingOnce(t, func(w http.ResponseWriter) {
			w.Header().Set("Date", "Sun, 07 Apr 2019 00:52:00 GMT")
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		})
	}
	for _, endpoint := range []string{
		withRetryInfo(codes.Unavailable, 90*time.Second),
		withRetryInfo(codes.ResourceExhausted, 90*time.Second),
		withRetryInfo(codes.Aborted, 90*time.Second),
		withRetryAfter("90"),
		withRetryAfter("Sun, 07 Apr 2019 00:53:30 GMT"),
	} {
		c := newClient(t, endpoint)
		require.NoError(t, c.sendRecord(t.Context()))
		assert.Equal(t, []time.Duration{90 * time.Second}, c.waits)
		require.Len(t, c.notices, 1)
		assert.Contains(t, c.notices[0], "waiting 1m30s to send the logs again")
	}
	for _, endpoint := range []string{withRetryInfo(codes.Unavailable, time.Hour), withRetryAfter("99999999999999999999")} {
		c := newClient(t, endpoint)
		require.ErrorContains(t, c.sendRecord(t.Context()), "which is too long")
		assert.Empty(t, c.waits)
	}
}

func TestRetryAfterWithoutTheServersDate(t *testing.T) {
	now := time.Date(2019, time.April, 7, 0, 52, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"Sun, 07 Apr 2019 00:52:30 GMT":  30 * time.Second,
		"Sunday, 07-Apr-19 00:52:30 GMT": 30 * time.Second,
		"Sun, 07 Apr 2019 00:51:00 GMT":  0,
		"-5":                             0,
		"soon":                           0,
		"":                               0,
	} {
		assert.Equal(t, want, retryAfter(http.Header{"Retry-After": {value}}, now), value)
	}
}

func TestCancellingEndsARequestWithNoRetry(t *testing.T) {
	cancels := make(chan context.CancelFunc, 1)
	endpoints := serveBoth(t, func(ctx context.Context) {
		cancel := <-cancels
		cancel()
		<-ctx.Done()
	})
	for _, endpoint := range endpoints {
		ctx, cancel := context.WithCancel(t.Context())
		cancels <- cancel
		c := newClient(t, endpoint)
		require.ErrorIs(t, c.sendRecord(ctx), context.Canceled)
		assert.Empty(t, c.waits)
	}
}

func TestCancellingEndsAWaitAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		began := time.Now()
		c := &channel{notify: func(string) {}, wait: sleep}
		err := c.retry(ctx, func() error { return retryableError{error: io.EOF, after: time.Minute} })
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestAWarningIsPassedOnOnceAndNotRetried(t *testing.T) {
	backend := &grpcBackend{warning: "deprecated", answer: func(context.Context, int64) error { return nil }}
	c := newClient(t, backend.serve(t))
	require.NoError(t, c.sendRecord(t.Context()))
	require.NoError(t, c.sendRecord(t.Context()))
	assert.Equal(t, []string{"the backend took the logs with a warning: deprecated"}, c.notices)
	assert.EqualValues(t, 2, backend.requests.Load())
}

func TestWarningsAreBounded(t *testing.T) {
	c := newClient(t, serveHTTP(t, func(_ context.Context, w http.ResponseWriter, number int64) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"partialSuccess":{"errorMessage":"warning %d"}}`, number)
	}))
	for range 2 * maxWarnings {
		require.NoError(t, c.sendRecord(t.Context()))
	}
	require.Len(t, c.notices, maxWarnings+1)
	assert.Contains(t, c.notices[maxWarnings-1], "warning 10")
	assert.Contains(t, c.notices[maxWarnings], "not shown")
}

func TestASignalThatWasTakenBeforeIsNotCalledUnsupported(t *testing.T) {
	backend := &grpcBackend{answer: func(_ context.Context, number int64) error {
		if number == 2 {
			return nil
		}
		return status.Error(codes.Unimplemented, "no such service")
	}}
	overHTTP := serveHTTP(t, func(_ context.Context, w http.ResponseWriter, number int64) {
		if number != 2 {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	for _, endpoint := range []string{backend.serve(t), overHTTP} {
		c := newClient(t, endpoint)
		require.ErrorIs(t, c.sendRecord(t.Context()), ErrUnsupported)
		require.NoError(t, c.sendRecord(t.Context()))
		err := c.sendRecord(t.Context())
		require.ErrorContains(t, err, "took earlier requests")
		require.NotErrorIs(t, err, ErrUnsupported)
	}
}
