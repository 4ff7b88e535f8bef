package apiservermetricsconnector

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/connector/apiservermetricsconnector/internal/metadata"
)

func TestTotalsOutliveARefusingPipeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refusesUntil := time.Now().Add(time.Minute)
		var lastTotal int64
		next, err := consumer.NewMetrics(func(_ context.Context, metrics pmetric.Metrics) error {
			if time.Now().Before(refusesUntil) {
				return errors.New("the queue is full")
			}
			lastTotal = metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0).Sum().DataPoints().At(0).IntValue()
			return nil
		})
		require.NoError(t, err)
		core, logged := observer.New(zap.WarnLevel)
		settings := connectortest.NewNopSettings(metadata.Type)
		settings.Logger = zap.New(core)
		c, err := NewFactory().CreateLogsToMetrics(t.Context(), settings, defaultConfig(), next)
		require.NoError(t, err)
		require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))

		logs := plog.NewLogs()
		logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().SetEventName("apiserver.crash")
		var senders sync.WaitGroup
		for range 16 {
			senders.Go(func() { assert.NoError(t, c.ConsumeLogs(t.Context(), logs)) })
		}
		senders.Wait()
		time.Sleep(61 * time.Second)
		synctest.Wait()
		assert.EqualValues(t, 16, lastTotal)
		assert.Equal(t, 1, logged.Len(), "a run of failures gives one warning")

		require.NoError(t, c.ConsumeLogs(t.Context(), logs))
		require.NoError(t, c.Shutdown(t.Context()))
		assert.EqualValues(t, 17, lastTotal, "shutdown sends the last totals")
	})
}

func TestSettingsAreChecked(t *testing.T) {
	require.NoError(t, defaultConfig().(*Config).Validate())
	err := (&Config{Source: "both", MaxCalls: 9, SlowAfter: -1}).Validate()
	for _, setting := range []string{"source", "max_calls", "slow_after", "flush_interval"} {
		assert.ErrorContains(t, err, setting+":")
	}
}
