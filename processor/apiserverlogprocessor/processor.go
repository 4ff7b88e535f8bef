package apiserverlogprocessor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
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
	// lateFlushTimeout takes its place if the context has ended before shutdown begins.
	lateFlushTimeout = time.Second
	// lastFlushInterval is the wait between the tries of the last flush.
	lastFlushInterval = 100 * time.Millisecond
)

// logsProcessor runs a shipped.Joiner. It does not use processorhelper,
// which cannot act on what the next consumer answers.
type logsProcessor struct {
	joiner        *shipped.Joiner
	logger        *zap.Logger
	telemetry     *telemetry
	checkInterval time.Duration

	// stopTimer lets no further timed flush begin, and cancelFlush ends the one that is under way.
	stopTimer   context.CancelFunc
	cancelFlush context.CancelFunc
	flushing    sync.WaitGroup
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
		Routine:     cfg.routineRule(),
		FlushPeriod: cfg.ForceFlushPeriod,
	}
	return &logsProcessor{
		joiner:        shipped.NewJoiner(options, flushGuard{next}, telemetry),
		logger:        set.Logger,
		telemetry:     telemetry,
		checkInterval: max(cfg.ForceFlushPeriod/checksPerPeriod, time.Millisecond),
		stopTimer:     func() {},
		cancelFlush:   func() {},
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
	ctx, cancelFlush := context.WithCancel(context.Background())
	timer, stopTimer := context.WithCancel(ctx)
	p.cancelFlush = cancelFlush
	p.stopTimer = stopTimer
	p.flushing.Go(func() { p.flushRegularly(ctx, timer) })
	return nil
}

// flushRegularly flushes idle entries with ctx, until timer ends. It warns once for each run of failures.
func (p *logsProcessor) flushRegularly(ctx, timer context.Context) {
	ticker := time.NewTicker(p.checkInterval)
	defer ticker.Stop()
	wasFailing := false
	for timer.Err() == nil {
		select {
		case <-timer.Done():
			return
		case <-ticker.C:
		}
		err := p.joiner.FlushIdle(asFlush(ctx))
		failing := err != nil
		stopping := timer.Err() != nil
		if failing && !wasFailing && !stopping {
			p.logger.Warn("The pipeline refused held entries; retrying until it takes them", zap.Error(err))
		}
		wasFailing = failing
	}
}

// Shutdown hands on the held entries. It drops and counts those that the pipeline does not take in time.
func (p *logsProcessor) Shutdown(ctx context.Context) error {
	defer p.telemetry.shutdown()
	ctx, cancel := lastFlushContext(ctx)
	defer cancel()

	p.finishTimedFlush(ctx)
	err := p.flushUntilTaken(ctx)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("handing on held entries at shutdown: %w", err)
	return errors.Join(err, p.joiner.FlushAll(asDrop(ctx, err)))
}

// lastFlushContext bounds the time that shutdown takes.
func lastFlushContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		// Held entries exist nowhere else, so they get a short chance even now.
		return context.WithTimeout(context.WithoutCancel(ctx), lateFlushTimeout)
	}
	return context.WithTimeout(ctx, lastFlushTimeout)
}

// finishTimedFlush stops the timer. A flush that is under way may go on until ctx ends,
// because the pipeline could get its entries twice if it were cancelled and tried again.
func (p *logsProcessor) finishTimedFlush(ctx context.Context) {
	p.stopTimer()
	context.AfterFunc(ctx, p.cancelFlush)
	p.flushing.Wait()
}

// flushUntilTaken offers the held entries again and again, until none is left or ctx ends.
func (p *logsProcessor) flushUntilTaken(ctx context.Context) error {
	try := func() (struct{}, error) {
		return struct{}{}, p.joiner.FlushAll(asFlush(ctx))
	}
	_, err := backoff.Retry(ctx, try, backoff.WithBackOff(backoff.NewConstantBackOff(lastFlushInterval)))
	return err
}
