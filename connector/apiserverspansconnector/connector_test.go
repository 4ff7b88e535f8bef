package apiserverspansconnector

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"

	"github.com/apiserverlog/apiserverlog/connector/apiserverspansconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/connector/apiserverspansconnector/internal/metadatatest"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

// oracle returns the parsed log and audit log of one run.
func oracle(t *testing.T) plog.Logs {
	base := logtest.Testdata("recorded/v1.29.4-oracle")
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "kube-apiserver")
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for _, r := range logtest.Run(t, logtest.Options{}, base+".log", base+".audit.jsonl").Records {
		r.CopyTo(records.AppendEmpty())
	}
	logs.MarkReadOnly()
	return logs
}

func consume(t *testing.T, set connector.Settings, requests RequestSpansConfig, next consumer.Traces) error {
	require.NoError(t, requests.Validate())
	c, err := NewFactory().CreateLogsToTraces(t.Context(), set, &Config{RequestSpans: requests}, next)
	require.NoError(t, err)
	return c.ConsumeLogs(t.Context(), oracle(t))
}

func spansOf(t *testing.T, requests RequestSpansConfig) logtest.Output {
	var sink consumertest.TracesSink
	require.NoError(t, consume(t, connectortest.NewNopSettings(metadata.Type), requests, &sink))
	assert.Equal(t, "kube-apiserver", logtest.Get(sink.AllTraces()[0].ResourceSpans().At(0).Resource().Attributes(), "service.name"))
	return logtest.Gather(nil, sink.AllTraces())
}

func TestSourceOfRequestSpans(t *testing.T) {
	defaults := defaultConfig().(*Config).RequestSpans
	audited := spansOf(t, defaults).SpansOfType("request")
	require.NotEmpty(t, audited)
	for _, s := range audited {
		assert.NotEmpty(t, logtest.Get(s.Attributes(), "user.name"))
	}
	logged := spansOf(t, RequestSpansConfig{Source: "httplog", MinDuration: time.Hour}).SpansOfType("request")
	require.NotEmpty(t, logged)
	for _, s := range logged {
		assert.Regexp(t, "^(429|5..)$", logtest.Get(s.Attributes(), "http.response.status_code"))
		assert.NotEmpty(t, logtest.Get(s.Attributes(), "client.port"))
	}
	none := spansOf(t, RequestSpansConfig{Source: "none"})
	assert.Empty(t, none.SpansOfType("request"))
	assert.NotEmpty(t, none.SpansOfType("block"))
}

func TestNoSpanNamesAParentThatIsNotSent(t *testing.T) {
	for _, c := range []struct {
		requests RequestSpansConfig
		parented bool
	}{
		{RequestSpansConfig{Source: "audit", MinDuration: 500 * time.Millisecond}, false},
		{RequestSpansConfig{Source: "httplog", MinDuration: 1200 * time.Millisecond, ParentBlocks: true}, true},
		{RequestSpansConfig{Source: "audit", MinDuration: time.Hour, ParentBlocks: true}, false},
	} {
		out := spansOf(t, c.requests)
		sent, parented := map[pcommon.SpanID]bool{{}: true}, false
		for _, s := range out.Spans {
			sent[s.SpanID()] = true
		}
		for _, s := range out.SpansOfType("block") {
			if !strings.HasPrefix(logtest.Get(s.Attributes(), "user_agent.original"), "kube-apiserver/") { // Its own requests were trimmed from the log.
				assert.True(t, sent[s.ParentSpanID()], s.Name())
			}
			parented = parented || !s.ParentSpanID().IsEmpty()
		}
		assert.Equal(t, c.parented, parented)
	}
}

func TestOnlyAnErrorWorthRetryingIsReturned(t *testing.T) {
	telemetry, busy := componenttest.NewTelemetry(), errors.New("busy")
	t.Cleanup(func() { require.NoError(t, telemetry.Shutdown(context.Background())) })
	set, requests := metadatatest.NewSettings(telemetry), RequestSpansConfig{Source: "none"}
	require.ErrorIs(t, consume(t, set, requests, consumertest.NewErr(busy)), busy)
	require.NoError(t, consume(t, set, requests, consumertest.NewErr(consumererror.NewPermanent(busy))))
	metadatatest.AssertEqualConnectorApiserverSpansDroppedSpans(t, telemetry,
		[]metricdata.DataPoint[int64]{{Value: int64(len(spansOf(t, requests).Spans))}}, metricdatatest.IgnoreTimestamp())
}

func TestABadSettingIsNamed(t *testing.T) {
	for key, config := range map[string]RequestSpansConfig{
		"source":        {Source: "both"},
		"min_duration":  {Source: "audit", MinDuration: -1},
		"parent_blocks": {Source: "none", ParentBlocks: true},
	} {
		require.ErrorContains(t, config.Validate(), key+": ")
	}
}
