package apiserverspansconnector

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/connector/apiserverspansconnector/internal/metadatatest"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// observed is a connector with its telemetry and its warnings.
type observed struct {
	*spansConnector
	metrics *componenttest.Telemetry
	logged  *observer.ObservedLogs
}

func newObserved(t *testing.T, next consumer.Traces) observed {
	metrics := componenttest.NewTelemetry()
	t.Cleanup(func() { require.NoError(t, metrics.Shutdown(context.Background())) })
	core, logged := observer.New(zap.WarnLevel)
	settings := metadatatest.NewSettings(metrics)
	settings.Logger = zap.New(core)
	c, err := newConnector(settings, defaultConfig().(*Config), next)
	require.NoError(t, err)
	// The oracle's scope does not say that it is parsed, which would cause another warning.
	c.checkedInput.Do(func() {})
	return observed{spansConnector: c, metrics: metrics, logged: logged}
}

func (o observed) assertUnreadable(t *testing.T, blocks int) {
	metadatatest.AssertEqualConnectorApiserverSpansUnreadableBlocks(t, o.metrics,
		[]metricdata.DataPoint[int64]{{Value: int64(blocks)}}, metricdatatest.IgnoreTimestamp())
}

func (o observed) assertNoneUnreadable(t *testing.T) {
	_, err := o.metrics.GetMetric("otelcol_connector_apiserver_spans_unreadable_blocks")
	require.ErrorContains(t, err, "not found")
	assert.Zero(t, o.logged.Len())
}

// withChangedBlocks returns the oracle with its first two blocks changed.
func withChangedBlocks(t *testing.T, change func(plog.LogRecord)) plog.Logs {
	logs := plog.NewLogs()
	oracle(t).CopyTo(logs)
	changed := 0
	for _, r := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
		if r.EventName() == attr.EventTrace && changed < 2 {
			change(r)
			changed++
		}
	}
	require.Equal(t, 2, changed)
	return logs
}

func redact(r plog.LogRecord) { r.Body().SetStr("redacted") }

func TestAChangedBlockIsCountedAndWarnedOfOnce(t *testing.T) {
	var whole consumertest.TracesSink
	unchanged := newObserved(t, &whole)
	require.NoError(t, unchanged.ConsumeLogs(t.Context(), oracle(t)))
	unchanged.assertNoneUnreadable(t)
	blocks := len(logtest.Gather(nil, whole.AllTraces()).SpansOfType("block"))

	for name, change := range map[string]func(plog.LogRecord){
		"another body":     redact,
		"a truncated body": func(r plog.LogRecord) { r.Body().SetStr(r.Body().Str()[:30]) },
		"a map as body":    func(r plog.LogRecord) { r.Body().SetEmptyMap() },
		"no start":         func(r plog.LogRecord) { r.Attributes().Remove(attr.TraceStart) },
		"a masked start":   func(r plog.LogRecord) { r.Attributes().PutStr(attr.TraceStart, "****") },
	} {
		t.Run(name, func(t *testing.T) {
			var sink consumertest.TracesSink
			c := newObserved(t, &sink)
			logs := withChangedBlocks(t, change)
			require.NoError(t, c.ConsumeLogs(t.Context(), logs))
			assert.Len(t, logtest.Gather(nil, sink.AllTraces()).SpansOfType("block"), blocks-2)
			c.assertUnreadable(t, 2)

			require.NoError(t, c.ConsumeLogs(t.Context(), logs))
			c.assertUnreadable(t, 4)
			assert.Equal(t, 1, c.logged.Len())
		})
	}
}

func TestAChangedBlockIsCountedInABatchThatGivesNoSpans(t *testing.T) {
	logs := withChangedBlocks(t, redact)
	records := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
	records.RemoveIf(func(r plog.LogRecord) bool { return r.Body().Str() != "redacted" })
	c := newObserved(t, consumertest.NewNop())
	require.NoError(t, c.ConsumeLogs(t.Context(), logs))
	c.assertUnreadable(t, 2)
}

func TestAChangedBlockIsNotCountedInABatchThatWillBeSentAgain(t *testing.T) {
	busy := errors.New("busy")
	c := newObserved(t, consumertest.NewErr(busy))
	require.ErrorIs(t, c.ConsumeLogs(t.Context(), withChangedBlocks(t, redact)), busy)
	c.assertNoneUnreadable(t)
}
