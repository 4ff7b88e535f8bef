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
	component.StartFunc
	options        span.Options
	next           consumer.Traces
	logger         *zap.Logger
	telemetry      *metadata.TelemetryBuilder
	checkedInput   sync.Once
	warnedOfBlocks sync.Once
}

func newConnector(set connector.Settings, cfg *Config, next consumer.Traces) (*spansConnector, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	requests := cfg.RequestSpans
	options := span.Options{
		FromAudit: requests.Source == sourceAudit, FromHTTPLog: requests.Source == sourceHTTPLog,
		MinDuration: requests.MinDuration, ParentBlocks: requests.ParentBlocks,
	}
	return &spansConnector{options: options, next: next, logger: set.Logger, telemetry: telemetry}, err
}

func (*spansConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *spansConnector) Shutdown(context.Context) error {
	c.telemetry.Shutdown()
	return nil
}

func (c *spansConnector) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	c.checkedInput.Do(func() { c.warnIfUnparsed(logs) })
	traces := c.options.FromLogs(logs)
	// The spans are counted first, because the next consumer may change them.
	unreadable := countBlockRecords(logs) - countBlockSpans(traces)
	err := c.send(ctx, traces)
	if err != nil {
		// The batch will be sent again, and its blocks are counted then.
		return err
	}
	if unreadable > 0 {
		c.reportUnreadable(ctx, unreadable)
	}
	return nil
}

// send hands spans to the traces pipeline. It returns only an error that is worth a retry.
func (c *spansConnector) send(ctx context.Context, traces ptrace.Traces) error {
	count := traces.SpanCount()
	if count == 0 {
		return nil
	}
	err := c.next.ConsumeTraces(ctx, traces)
	if err == nil {
		c.telemetry.ConnectorApiserverSpansSentSpans.Add(ctx, int64(count))
	}
	if !consumererror.IsPermanent(err) {
		return err
	}
	// Returned, it would make the whole fan-out's result permanent, and cost the logs their retry.
	c.telemetry.ConnectorApiserverSpansDroppedSpans.Add(ctx, int64(count))
	c.logger.Error("The traces pipeline refused spans for good", zap.Int("spans", count), zap.Error(err))
	return nil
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
