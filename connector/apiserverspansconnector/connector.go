package apiserverspansconnector

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/connector/apiserverspansconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
)

type spansConnector struct {
	options        span.Options
	next           consumer.Traces
	logger         *zap.Logger
	telemetry      *metadata.TelemetryBuilder
	checkedInput   sync.Once
	warnedOfBlocks sync.Once
	// join is nil unless it is enabled. Without it the connector keeps no state.
	join *join
}

func newConnector(set connector.Settings, cfg *Config, next consumer.Traces) (*spansConnector, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	requests := cfg.RequestSpans
	options := span.Options{
		FromAudit: requests.Source == sourceAudit, FromHTTPLog: requests.Source == sourceHTTPLog,
		MinDuration: requests.MinDuration, ParentBlocks: requests.ParentBlocks,
	}
	c := &spansConnector{options: options, next: next, logger: set.Logger, telemetry: telemetry}
	if cfg.Join.Enabled {
		c.join = newJoin(options, cfg.Join, c.send)
	}
	return c, err
}

func (*spansConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *spansConnector) Start(context.Context, component.Host) error {
	if c.join != nil {
		c.join.start()
	}
	return nil
}

func (c *spansConnector) Shutdown(ctx context.Context) error {
	defer c.telemetry.Shutdown()
	if c.join == nil {
		return nil
	}
	lost, err := c.join.shutdown(ctx)
	if lost > 0 {
		c.telemetry.ConnectorApiserverSpansDroppedSpans.Add(ctx, int64(lost))
	}
	return err
}

func (c *spansConnector) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	c.checkedInput.Do(func() { c.warnIfUnparsed(logs) })
	convert := c.convertAlone
	if c.join != nil {
		convert = c.convertJoined
	}
	blocks, err := convert(ctx, logs)
	if err != nil {
		// The batch will be sent again, and its blocks are counted then.
		return err
	}
	unreadable := countBlockRecords(logs) - blocks
	if unreadable > 0 {
		c.reportUnreadable(ctx, unreadable)
	}
	return nil
}

// convertAlone sends all spans of a batch, and returns how many blocks have some.
func (c *spansConnector) convertAlone(ctx context.Context, logs plog.Logs) (blocks int, err error) {
	traces := c.options.FromLogs(logs)
	// The spans are counted first, because the next consumer may change them.
	blocks = countBlockSpans(traces)
	_, err = c.send(ctx, traces)
	return blocks, err
}

// convertJoined is like convertAlone, but leaves to the join the spans that wait for other logs.
func (c *spansConnector) convertJoined(ctx context.Context, logs plog.Logs) (blocks int, err error) {
	reading := c.options.ReadLogs(logs)
	err = c.join.add(reading)
	if err != nil {
		return 0, err
	}
	blocks = countBlockSpans(reading.Traces) + reading.HeldBlocks
	roots := span.RootsOf(reading.Traces)
	accepted, err := c.send(ctx, reading.Traces)
	if accepted {
		c.join.markSent(roots)
	}
	return blocks, err
}

// send hands spans to the traces pipeline. It returns only an error that is worth a retry.
func (c *spansConnector) send(ctx context.Context, traces ptrace.Traces) (accepted bool, err error) {
	count := traces.SpanCount()
	if count == 0 {
		return true, nil
	}
	err = c.next.ConsumeTraces(ctx, traces)
	if err == nil {
		c.telemetry.ConnectorApiserverSpansSentSpans.Add(ctx, int64(count))
	}
	if !consumererror.IsPermanent(err) {
		return err == nil, err
	}
	// Returned, it would make the whole fan-out's result permanent, and cost the logs their retry.
	c.telemetry.ConnectorApiserverSpansDroppedSpans.Add(ctx, int64(count))
	c.logger.Error("The traces pipeline refused spans for good", zap.Int("spans", count), zap.Error(err))
	return false, nil
}

// reportUnreadable counts blocks that gave no spans. It warns only once, because the cause is in the configuration.
func (c *spansConnector) reportUnreadable(ctx context.Context, blocks int) {
	c.telemetry.ConnectorApiserverSpansUnreadableBlocks.Add(ctx, int64(blocks))
	c.warnedOfBlocks.Do(func() {
		c.logger.Warn("Trace blocks gave no spans: see whether a processor changes their body or removes "+attr.TraceStart,
			zap.Int("blocks", blocks))
	})
}

func (c *spansConnector) warnIfUnparsed(logs plog.Logs) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			if record.Stage(scope) == record.StageParsed {
				return
			}
		}
	}
	if logs.LogRecordCount() > 0 {
		c.logger.Warn("These records will give no spans: put the apiserver_log processor before this connector")
	}
}
