//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const jaegerConfig = `
receivers:
  otlp: {protocols: {grpc: {endpoint: %q}}}
exporters:
  jaeger_storage_exporter: {trace_storage: memory}
extensions:
  jaeger_storage: {backends: {memory: {memory: {max_traces: 10000}}}}
  jaeger_query:
    storage: {traces: memory}
    enable_tracing: false
    http: {endpoint: %q}
    grpc: {endpoint: %q}
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}
  telemetry: {metrics: {level: none}}
`

type jaeger struct{ otlp, query string }

func startJaeger(t *testing.T) jaeger {
	j := jaeger{otlp: harness.Address(t), query: harness.Address(t)}
	harness.Start(t, nil, program(t, "jaeger"), "--config", tempFile(t, fmt.Sprintf(jaegerConfig, j.otlp, j.query, harness.Address(t))))
	awaitOK(t, "http://"+j.query+"/api/services")
	return j
}

type jaegerSpan struct {
	SpanID              string
	OperationName       string
	StartTime, Duration int64 // microseconds
	References          []struct{ SpanID string }
	Tags                []struct {
		Key   string
		Value json.RawMessage
	}
}

func (s jaegerSpan) start() time.Time { return time.UnixMicro(s.StartTime) }
func (s jaegerSpan) end() time.Time   { return time.UnixMicro(s.StartTime + s.Duration) }

func (s jaegerSpan) tag(key string) string {
	for _, tag := range s.Tags {
		if tag.Key == key {
			return strings.Trim(string(tag.Value), `"`)
		}
	}
	return ""
}

// trace returns a trace's spans by their apiserver.span.type.
func (j jaeger) trace(t require.TestingT, id string) map[string][]jaegerSpan {
	status, body := get(t, "http://"+j.query+"/api/traces/"+id)
	require.Contains(t, []int{http.StatusOK, http.StatusNotFound}, status, "%s", body)
	var answer struct {
		Data []struct{ Spans []jaegerSpan }
	}
	require.NoError(t, json.Unmarshal(body, &answer))
	spans := map[string][]jaegerSpan{}
	for _, trace := range answer.Data {
		for _, span := range trace.Spans {
			spanType := span.tag("apiserver.span.type")
			spans[spanType] = append(spans[spanType], span)
		}
	}
	return spans
}

type victoriaLogs struct{ url string }

func startVictoriaLogs(t *testing.T) victoriaLogs {
	address := harness.Address(t)
	harness.Start(t, nil, program(t, "victoria-logs"), "-httpListenAddr", address, "-storageDataPath", t.TempDir())
	awaitOK(t, "http://"+address+"/health")
	return victoriaLogs{url: "http://" + address}
}

// search returns the fields of the records that a LogsQL query finds.
func (v victoriaLogs) search(t require.TestingT, query string) (records []map[string]string) {
	status, body := get(t, v.url+"/select/logsql/query?query="+url.QueryEscape(query))
	require.Equal(t, http.StatusOK, status, "%s", body)
	for line := range bytes.Lines(body) {
		var record map[string]string
		require.NoError(t, json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}
