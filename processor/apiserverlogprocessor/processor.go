package apiserverlogprocessor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/pipeline/shipped"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// checksPerPeriod is how often in each force_flush_period the held entries are looked at.
	checksPerPeriod = 10
	// lastFlushTimeout keeps a pipeline that takes nothing from stalling shutdown.
	lastFlushTimeout = 10 * time.Second
)

// logsProcessor runs a shipped.Joiner. It does not use processorhelper,
// which cannot act on what the next consumer answers.
type logsProcessor struct {
	joiner        *shipped.Joiner
	logger        *zap.Logger
	telemetry     *telemetry
	checkInterval time.Duration

	stopFlushing context.CancelFunc
	flushing     sync.WaitGroup
}

func newProcessor(set processor.Settings, cfg *Config, next consumer.Logs) (*logsProcessor, error) {
	zone, err := clock.ParseZone(cfg.Timezone)
	if err != nil {
		return nil, fmt.Errorf("timezone: %w", err)
	}
	telemetry, err := newTelemetry(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	options := shipped.Options{
		Clock:       clock.Settings{Year: cfg.Year, Zone: zone},
		Record:      record.Options{KeepOriginal: cfg.KeepOriginal, KeepAuditObjects: cfg.KeepAuditObjects},
		FlushPeriod: cfg.ForceFlushPeriod,
	}
	return &logsProcessor{
		joiner:        shipped.NewJoiner(options, next, telemetry),
		logger:        set.Logger,
		telemetry:     telemetry,
		checkInterval: max(cfg.ForceFlushPeriod/checksPerPeriod, time.Millisecond),
	}, nil
}

func (*logsProcessor) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: true}
}

func (p *logsProcessor) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	return p.joiner.Consume(ctx, logs)
}

func (p *logsProcessor) Start(context.Context, component.Host) error {
	// The context that Start is given may end as soon as Start returns.
	ctx, cancel := context.WithCancel(context.Background())
	p.stopFlushing = cancel
	p.flushing.Go(func() { p.flushRegularly(ctx) })
	return nil
}

// flushRegularly flushes idle entries until ctx ends. It warns once for each run of failures.
func (p *logsProcessor) flushRegularly(ctx context.Context) {
	ticker := time.NewTicker(p.checkInterval)
	defer ticker.Stop()
	wasFailing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := p.joiner.FlushIdle(ctx)
		failing := err != nil
		stopping := ctx.Err() != nil
		if failing && !wasFailing && !stopping {
			p.logger.Warn("The pipeline refused held entries; retrying until it takes them", zap.Error(err))
		}
		wasFailing = failing
	}
}

func (p *logsProcessor) Shutdown(ctx context.Context) error {
	if p.stopFlushing != nil {
		p.stopFlushing()
	}
	p.flushing.Wait()
	defer p.telemetry.shutdown()

	// Held entries exist nowhere else, so they get their chance even if ctx has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastFlushTimeout)
	defer cancel()
	err := p.joiner.FlushAll(ctx)
	if err != nil {
		return fmt.Errorf("handing on held entries: %w", err)
	}
	return nil
}
