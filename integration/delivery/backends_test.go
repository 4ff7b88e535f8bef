package delivery

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/apiserverlog/apiserverlog/integration/harness"
	"github.com/apiserverlog/apiserverlog/integration/rig"
)

const headers = "OTLP_HEADERS={authorization: Bearer abc, X-Scope-OrgID: '42'}"

func TestABackendOfOneSignalIsSentNoOther(t *testing.T) {
	t.Parallel()
	f := func(setting string, unwanted func(*rig.Backend) *rig.Signal, wanted func(rig.Tally) rig.Count) func(*testing.T) {
		return func(t *testing.T) {
			n := newNode(t, setting, "PROMETHEUS_ENDPOINT="+harness.Address(t))
			// The metrics replace a list of exporters, and must keep to the switch.
			n.collector.Flags = []string{"--config", harness.Path("config", "metrics.yaml")}
			unwanted(n.backend).Set(rig.Reject)
			n.collector.Start(t)
			n.log.Write(1_000)
			n.ledger.Await(t, "the signal", func(now rig.Tally) bool { return wanted(now).Missing == 0 })
			n.collector.Stop(t)
			assert.Zero(t, unwanted(n.backend).Failed())
			assert.NotRegexp(t, "\t(warn|error)\t", n.collector.Log())
		}
	}
	together(t, map[string]func(*testing.T){
		"traces": f("LOGS_EXPORTER=nop", func(b *rig.Backend) *rig.Signal { return &b.Records }, func(now rig.Tally) rig.Count { return now.Spans }),
		"logs":   f("TRACES_EXPORTER=nop", func(b *rig.Backend) *rig.Signal { return &b.Spans }, func(now rig.Tally) rig.Count { return now.Records }),
	})
}

func TestHeadersOverGRPC(t *testing.T) {
	t.Parallel()
	n := newNode(t, headers)
	n.backend.Stop()
	n.backend.Start(t, grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		if !slices.Equal(metadata.ValueFromIncomingContext(ctx, "authorization"), []string{"Bearer abc"}) {
			return nil, status.Error(codes.Unauthenticated, "no token")
		}
		return handle(ctx, request)
	}))
	n.start(t).settleWithoutDuplicates(t)
}

// serveHTTP takes OTLP/HTTP under /otlp for a ledger, with the test's headers, unless expired is set.
func serveHTTP(t *testing.T, ledger *rig.Ledger, expired *atomic.Bool) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if expired.Load() || r.Header.Get("Authorization") != "Bearer abc" || r.Header.Get("X-Scope-Orgid") != "42" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		unpacked, err := gzip.NewReader(r.Body)
		if !assert.NoError(t, err) {
			return
		}
		body, err := io.ReadAll(unpacked)
		assert.NoError(t, err)
		if r.URL.Path == "/otlp/v1/logs" {
			logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
			assert.NoError(t, err)
			assert.NoError(t, ledger.AddLogs(r.Context(), logs))
			return
		}
		assert.Equal(t, "/otlp/v1/traces", r.URL.Path)
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		assert.NoError(t, err)
		assert.NoError(t, ledger.AddTraces(r.Context(), traces))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestHTTPWithAPathAndHeadersOutlastsAnExpiredToken(t *testing.T) {
	t.Parallel()
	n := newNode(t, headers, "OTLP_PROTOCOL=http", "OTLP_PATH=/otlp")
	var expired atomic.Bool
	n.collector.Env = append(n.collector.Env, "OTLP_ENDPOINT="+serveHTTP(t, n.ledger, &expired))
	n.start(t)

	expired.Store(true)
	n.log.Write(1_000)
	n.collector.AwaitLog(t, "401 Unauthorized")
	expired.Store(false)
	n.settleWithoutDuplicates(t)
	assert.NotContains(t, n.collector.Log(), "Bearer abc")
}
