package apiservermetricsconnector

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/otlp/metric"
)

// lastFlushTimeout keeps a pipeline that takes nothing from stalling shutdown.
const lastFlushTimeout = 5 * time.Second

// metricsConnector sends totals on a timer, so a metrics pipeline that fails never holds up the records.
type metricsConnector struct {
	totals   *metric.Totals
	interval time.Duration
	next     consumer.Metrics
	logger   *zap.Logger

	stop     context.CancelFunc
	flushing sync.WaitGroup
}

func (*metricsConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *metricsConnector) ConsumeLogs(_ context.Context, logs plog.Logs) error {
	c.totals.Add(logs, time.Now())
	return nil
}

func (c *metricsConnector) Start(context.Context, component.Host) error {
	// The context that Start is given may end as soon as Start returns.
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	c.flushing.Go(func() { c.flushRegularly(ctx) })
	return nil
}

// flushRegularly warns once for each run of failures. The totals are cumulative, so the next flush makes up for them.
func (c *metricsConnector) flushRegularly(ctx context.Context) {
	ticker := time.NewTicker(c.interval)
	defer ticker.Stop()
	wasFailing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := c.send(ctx, c.totals.Collect(time.Now()))
		if err != nil && !wasFailing && ctx.Err() == nil {
			c.logger.Warn("The metrics pipeline refused the totals; the next flush sends them again", zap.Error(err))
		}
		wasFailing = err != nil
	}
}

func (c *metricsConnector) Shutdown(ctx context.Context) error {
	c.stop()
	c.flushing.Wait()
	ctx, cancel := context.WithTimeout(ctx, lastFlushTimeout)
	defer cancel()
	return c.send(ctx, c.totals.CollectLast(time.Now()))
}

func (c *metricsConnector) send(ctx context.Context, metrics pmetric.Metrics) error {
	if metrics.DataPointCount() == 0 {
		return nil
	}
	return c.next.ConsumeMetrics(ctx, metrics)
}
