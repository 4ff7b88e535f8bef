package apiserverlogreceiver

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/refusal"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadata"
)

// minTooLargeBytes keeps one odd refusal from making all later batches tiny.
const minTooLargeBytes = 8 << 10

// sender hands batches to the pipeline, and counts what becomes of them.
type sender struct {
	next      consumer.Logs
	resource  map[string]string
	retry     configretry.BackOffConfig
	logger    *zap.Logger
	obsReport *receiverhelper.ObsReport
	telemetry *metadata.TelemetryBuilder

	omitAuditObjects bool
	lastDrop         atomic.Pointer[dropped]
	// tooLargeBytes is the text from which a batch is halved before it is sent, or 0. It is learnt from
	// a backend's refusals, because other exporters and connectors get a refused batch twice.
	tooLargeBytes atomic.Int64
}

// dropped says when and why a batch was given up.
type dropped struct {
	at    time.Time
	cause error
}

func newSender(settings receiver.Settings, config *Config, next consumer.Logs) (*sender, error) {
	obsReport, err := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{
		ReceiverID:             settings.ID,
		ReceiverCreateSettings: settings,
	})
	if err != nil {
		return nil, err
	}
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return &sender{
		next:      next,
		resource:  config.Resource,
		retry:     config.retry(),
		logger:    settings.Logger,
		obsReport: obsReport,
		telemetry: telemetry,

		omitAuditObjects: config.OmitAuditObjects,
	}, nil
}

// deliver returns true once the batch has been accepted or dropped, or false if ctx is done before.
func (s *sender) deliver(ctx context.Context, batch read.Batch) (done bool) {
	if s.omitAuditObjects {
		batch = batch.WithoutAuditObjects()
	}
	return batch.Len() == 0 || s.sendOrDrop(ctx, batch)
}

func (s *sender) sendOrDrop(ctx context.Context, batch read.Batch) (done bool) {
	tooLarge := s.tooLargeBytes.Load()
	if tooLarge > 0 && int64(batch.Bytes()) >= tooLarge && batch.Len() > 1 {
		return s.sendInHalves(ctx, batch)
	}
	err := s.sendWithRetry(ctx, batch)
	switch {
	case err == nil:
		s.countPieces(ctx, batch)
	case ctx.Err() != nil:
		return false // The batch will be read again, and is counted then.
	case refusal.IsTooLarge(err) && batch.Len() > 1:
		// Batches differ in how much they grow when they are parsed, so the next ones get a margin.
		s.tooLargeBytes.Store(max(int64(batch.Bytes())*3/4, minTooLargeBytes))
		return s.sendInHalves(ctx, batch)
	case consumererror.IsPermanent(err):
		s.drop(ctx, batch, "The pipeline refused entries for good; reading goes on", err)
	default:
		s.drop(ctx, batch, "The pipeline refused entries, and retry_on_failure allows no more tries; they are dropped", err)
	}
	return true
}

func (s *sender) sendInHalves(ctx context.Context, batch read.Batch) (done bool) {
	first, second := batch.Halves()
	return s.sendOrDrop(ctx, first) && s.sendOrDrop(ctx, second)
}

func (s *sender) sendWithRetry(ctx context.Context, batch read.Batch) error {
	if !s.retry.Enabled {
		return s.send(ctx, batch)
	}
	try := func() (struct{}, error) {
		err := s.send(ctx, batch)
		if consumererror.IsPermanent(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	warned := false
	warnOnce := func(err error, _ time.Duration) {
		if !warned {
			s.warnOfRetry(batch, err)
			warned = true
		}
	}
	waits := &backoff.ExponentialBackOff{
		InitialInterval:     s.retry.InitialInterval,
		RandomizationFactor: s.retry.RandomizationFactor,
		Multiplier:          s.retry.Multiplier,
		MaxInterval:         s.retry.MaxInterval,
	}
	_, err := backoff.Retry(ctx, try,
		backoff.WithBackOff(waits),
		backoff.WithMaxElapsedTime(s.retry.MaxElapsedTime),
		backoff.WithNotify(warnOnce))
	return err
}

// send builds the records anew for each try, because a consumer may change them before it refuses them.
func (s *sender) send(ctx context.Context, batch read.Batch) error {
	logs := record.Entries(batch, time.Now())
	for _, resourceLogs := range logs.ResourceLogs().All() {
		for key, value := range s.resource {
			describe.Text(resourceLogs.Resource().Attributes(), key, value)
		}
	}
	ctx = s.obsReport.StartLogsOp(ctx)
	err := s.next.ConsumeLogs(ctx, logs)
	s.obsReport.EndLogsOp(ctx, metadata.Type.String(), batch.Len(), err)
	return err
}

func (s *sender) warnOfRetry(batch read.Batch, err error) {
	message := "The pipeline refused entries; retrying until it takes them"
	if s.retry.MaxElapsedTime > 0 {
		message = "The pipeline refused entries; retrying until max_elapsed_time has passed"
	}
	s.logger.Warn(message, zap.String("path", batch.Path), zap.Error(err))
}

func (s *sender) drop(ctx context.Context, batch read.Batch, message string, err error) {
	s.telemetry.ReceiverApiserverLogDroppedEntries.Add(ctx, int64(batch.Len()))
	s.lastDrop.Store(&dropped{at: time.Now(), cause: err})
	s.logger.Error(message, zap.Int("entries", batch.Len()), zap.String("path", batch.Path), zap.Error(err))
}

func (s *sender) countPieces(ctx context.Context, batch read.Batch) {
	var pieces int64
	for _, group := range batch.Groups {
		for i := range group.Entries {
			if group.Entries[i].Incomplete {
				pieces++
			}
		}
	}
	if pieces > 0 {
		s.telemetry.ReceiverApiserverLogPieces.Add(ctx, pieces)
	}
}
