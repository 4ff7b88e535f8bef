package readback_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/readback"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const auditEvent = `{"kind":"Event","auditID":"a","stage":"ResponseComplete","verb":"list","requestURI":"/api/v1/pods",` +
	`"user":{"username":"alice"},"responseStatus":{"code":504},"annotations":{"apiserver.latency.k8s.io/etcd":"1.9s"},` +
	`"requestReceivedTimestamp":"2026-04-07T00:52:12Z","stageTimestamp":"2026-04-07T00:52:14Z"}`

var start = time.Date(2026, time.April, 7, 0, 52, 12, 0, time.UTC)

func recordOf(t *testing.T, text string) plog.LogRecord {
	t.Helper()
	records := logtest.Convert(t, text+"\n").Records
	require.Len(t, records, 1)
	return records[0].LogRecord
}

func TestARequestIsReadBackFromItsAttributes(t *testing.T) {
	r := recordOf(t, auditEvent)
	r.Attributes().PutStr(attr.UserName, "masked")
	r.Attributes().Remove(attr.URLPath)

	var part request.Part
	require.True(t, readback.Outcome(r, request.AuditEvent, &part))
	assert.Equal(t, start.UnixNano(), part.Start)
	assert.Equal(t, start.Add(2*time.Second).UnixNano(), part.End)
	assert.Equal(t, 504, part.Status)

	readback.Details(r, &part)
	assert.Equal(t, "pods", part.Resource)
	assert.Equal(t, cause.Etcd, part.Cause)
	assert.Equal(t, []audit.Latency{{Layer: "etcd", Duration: 1900 * time.Millisecond}}, part.Latencies)
	assert.Equal(t, "masked", part.User)
	assert.Empty(t, part.Path, "it must not come back from the body")
}

func TestARecordWithNoDurationHasNoOutcome(t *testing.T) {
	r := recordOf(t, auditEvent)
	r.Attributes().Remove(attr.Duration)
	assert.False(t, readback.Outcome(r, request.AuditEvent, new(request.Part)))
}

func TestABlockIsReadBackFromItsBody(t *testing.T) {
	r := recordOf(t, `I0407 00:52:14.000000       1 trace.go:236] Trace[7]: "List etcd3" key:/pods (07-Apr-2026 00:52:12.000) (total time: 2000ms):
Trace[7]: [2s] [2s] END`)
	var part request.Part
	require.True(t, readback.Block(r, &part))
	assert.Equal(t, start.UnixNano(), part.Start)
	assert.Equal(t, cause.Etcd, part.Cause)
	assert.EqualValues(t, r.TraceID(), part.TraceID)

	r.Attributes().Remove(attr.Cause)
	var analyzed request.Part
	require.True(t, readback.Block(r, &analyzed))
	assert.Equal(t, cause.Etcd, analyzed.Cause)
	assert.Equal(t, part.RootID, analyzed.RootID)

	r.Body().SetStr("redacted")
	assert.False(t, readback.Block(r, &part))
}
