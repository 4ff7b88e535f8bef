package apiserverlogprocessor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// lastFlushTimeout keeps a pipeline that takes nothing from stalling shutdown.
const lastFlushTimeout = 10 * time.Second

// logsProcessor does without processorhelper, which cannot act on what the next consumer answers.
type logsProcessor struct {
	next        consumer.Logs
	logger      *zap.Logger
	telemetry   *telemetry
	settings    clock.Settings
	flushPeriod time.Duration
	parsers     sync.Pool
	sources     *sourceTable

	stopFlushing context.CancelFunc
	flushing     sync.WaitGroup
}

func newProcessor(set processor.Settings, cfg *Config, next consumer.Logs) (*logsProcessor, error) {
	zone, err := clock.ParseZone(cfg.Timezone)
	if err != nil {
		return nil, fmt.Errorf("timezone: %w", err)
	}
	p := &logsProcessor{
		next: next, logger: set.Logger, flushPeriod: cfg.ForceFlushPeriod,
		settings: clock.Settings{Year: cfg.Year, Zone: zone},
		sources:  newSourceTable(),
	}
	options := record.Options{KeepOriginal: cfg.KeepOriginal, KeepAuditObjects: cfg.KeepAuditObjects}
	p.parsers.New = func() any { return &record.Parser{Options: options} }
	p.telemetry, err = newTelemetry(set.TelemetrySettings)
	return p, err
}

func (*logsProcessor) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: true}
}

func (p *logsProcessor) Start(context.Context, component.Host) error {
	ctx, cancel := context.WithCancel(context.Background())
	p.stopFlushing = cancel
	p.flushing.Go(func() {
		ticker := time.NewTicker(max(p.flushPeriod/10, time.Millisecond))
		defer ticker.Stop()
		for failing := false; ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				err := p.flush(ctx, p.flushPeriod)
				if err != nil && !failing && ctx.Err() == nil {
					p.logger.Warn("The pipeline refused held entries; retrying until it takes them", zap.Error(err))
				}
				failing = err != nil
			}
		}
	})
	return nil
}

func (p *logsProcessor) Shutdown(ctx context.Context) error {
	if p.stopFlushing != nil {
		p.stopFlushing()
	}
	p.flushing.Wait()
	defer p.telemetry.Shutdown()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastFlushTimeout)
	defer cancel()
	if err := p.flush(ctx, 0); err != nil {
		return fmt.Errorf("handing on held entries: %w", err)
	}
	return nil
}

func (p *logsProcessor) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	if hasRawLines(logs) {
		return p.consumeLines(ctx, logs)
	}
	parser, now := p.parser(), time.Now()
	parseEntries(parser, logs, p.settings, now)
	p.telemetry.count(ctx, &parser.Stats)
	p.parsers.Put(parser)
	return p.next.ConsumeLogs(ctx, logs)
}

func (p *logsProcessor) parser() *record.Parser {
	parser := p.parsers.Get().(*record.Parser)
	parser.Stats = format.Stats{}
	return parser
}

func hasRawLines(logs plog.Logs) bool {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			if record.Stage(scope) == "" && scope.LogRecords().Len() > 0 {
				return true
			}
		}
	}
	return false
}

// parseEntries parses, in place, the whole entries that the apiserver_log receiver framed.
func parseEntries(parser *record.Parser, logs plog.Logs, settings clock.Settings, now time.Time) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			if record.Stage(scope) == record.StageEntry {
				parser.ParseEntries(resource.Resource(), scope, settings, now, nil)
			}
		}
	}
}

// consumeLines leaves the batch as it came and keeps what it holds only once the
// rest is accepted, so that a retry of the batch neither loses nor doubles a line.
func (p *logsProcessor) consumeLines(ctx context.Context, logs plog.Logs) error {
	r := newRound(p.settings)
	defer r.recycle()
	r.collect(logs)
	if err := p.sources.acquire(ctx, r.drafts); err != nil {
		return err
	}
	r.frame(p.sources.reserveMarks(len(r.lines)))
	_, err := p.send(ctx, r, p.flushPeriod)
	p.settle(ctx, r, err == nil)
	// A sender that retried only the records named in the error would skip the held lines.
	if partial, ok := errors.AsType[consumererror.Logs](err); ok && !consumererror.IsPermanent(err) {
		return partial.Unwrap()
	}
	return err
}

// flush hands on the entries that have waited idle for their next line.
func (p *logsProcessor) flush(ctx context.Context, idle time.Duration) error {
	r := newRound(p.settings)
	defer r.recycle()
	if r.drafts = p.sources.acquireHolding(r.now); len(r.drafts) == 0 {
		return nil
	}
	r.frame(p.sources.reserveMarks(0))
	count, err := p.send(ctx, r, idle)
	if consumererror.IsPermanent(err) {
		p.telemetry.ProcessorApiserverLogDroppedEntries.Add(ctx, int64(count))
		p.logger.Error("The pipeline refused held entries for good", zap.Int("entries", count), zap.Error(err))
		err = nil
	}
	p.settle(ctx, r, err == nil)
	return err
}

func (p *logsProcessor) send(ctx context.Context, r *round, idle time.Duration) (count int, err error) {
	r.hold(idle, p.sources)
	parser := p.parser()
	logs := r.build(parser)
	r.stats = parser.Stats
	p.parsers.Put(parser)
	if count = logs.LogRecordCount(); count == 0 {
		return 0, nil
	}
	return count, p.next.ConsumeLogs(ctx, logs)
}

func (p *logsProcessor) settle(ctx context.Context, r *round, accepted bool) {
	if grown := p.sources.release(r.drafts, accepted); grown != 0 {
		p.telemetry.ProcessorApiserverLogHeld.Add(ctx, int64(grown))
	}
	if accepted {
		p.telemetry.count(ctx, &r.stats)
	}
}
