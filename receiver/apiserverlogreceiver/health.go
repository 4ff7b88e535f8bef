package apiserverlogreceiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/input/follow"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadata"
)

const (
	// reminderInterval is how often a problem that lasts is logged again.
	reminderInterval = 5 * time.Minute
	// dropping is the problem for droppingPeriod after a batch has been given up.
	dropping       follow.Problem = "dropping"
	droppingPeriod                = 30 * time.Second
)

var problems = []follow.Problem{follow.NoFiles, follow.Unreadable, follow.Stuck, follow.CheckpointsFail, dropping}

// consequences says what each problem means for the user.
var consequences = map[follow.Problem]string{
	follow.NoFiles:         "There is nothing to read",
	follow.Unreadable:      "A file or folder cannot be read",
	follow.Stuck:           "The pipeline is stuck, so reading is paused",
	follow.CheckpointsFail: "Checkpoints cannot be saved, so a restart will repeat entries",
	dropping:               "Entries are being given up",
}

// health shows how the following goes in three places: the log, the metrics and the component's status.
type health struct {
	host      component.Host
	logger    *zap.Logger
	telemetry *metadata.TelemetryBuilder
	sender    *sender

	// warnedAt holds the problems that there are, and when each was last logged.
	warnedAt map[follow.Problem]time.Time
	// matches is what each glob matched in the last poll.
	matches map[string]int
}

func newHealth(host component.Host, logger *zap.Logger, sender *sender) *health {
	return &health{host: host, logger: logger, telemetry: sender.telemetry, sender: sender, warnedAt: map[follow.Problem]time.Time{}}
}

func (h *health) Polled(status follow.Status) {
	ctx := context.Background()
	h.telemetry.ReceiverApiserverLogUnreadBytes.Record(ctx, status.UnreadBytes)
	h.recordMatches(ctx, status.Matches)

	drop := h.sender.lastDrop.Load()
	if drop != nil && time.Since(drop.at) < droppingPeriod {
		status.Problems[dropping] = drop.cause
	}
	changed := false
	for _, problem := range problems {
		cause := status.Problems[problem]
		_, wasKnown := h.warnedAt[problem]
		changed = changed || wasKnown != (cause != nil)
		h.recordProblem(ctx, problem, cause)
	}
	// Each report starts the health check's time for recovery anew, so only changes are reported.
	if changed {
		componentstatus.ReportStatus(h.host, statusEvent(status))
	}
}

func (h *health) recordMatches(ctx context.Context, matches map[string]int) {
	for glob, count := range matches {
		before, wasPolled := h.matches[glob]
		// One glob without a file is no problem, since many clusters write no audit log.
		if count == 0 && (before > 0 || !wasPolled) {
			h.logger.Info("A glob matches no file", zap.String("glob", glob))
		}
		h.telemetry.ReceiverApiserverLogFiles.Record(ctx, int64(count), metric.WithAttributes(attribute.String("glob", glob)))
	}
	h.matches = matches
}

func (h *health) recordProblem(ctx context.Context, problem follow.Problem, cause error) {
	kind := metric.WithAttributes(attribute.String("problem", string(problem)))
	warnedAt, wasKnown := h.warnedAt[problem]
	if cause == nil {
		h.telemetry.ReceiverApiserverLogProblem.Record(ctx, 0, kind)
		if wasKnown {
			h.logger.Info("A problem has ended", zap.String("problem", string(problem)))
			delete(h.warnedAt, problem)
		}
		return
	}
	h.telemetry.ReceiverApiserverLogProblem.Record(ctx, 1, kind)
	if !wasKnown || time.Since(warnedAt) >= reminderInterval {
		h.logger.Warn(consequences[problem], zap.String("problem", string(problem)), zap.Error(cause))
		h.warnedAt[problem] = time.Now()
	}
}

func statusEvent(status follow.Status) *componentstatus.Event {
	var errs []error
	for _, problem := range problems {
		if cause := status.Problems[problem]; cause != nil {
			errs = append(errs, fmt.Errorf("%s: %w", consequences[problem], cause))
		}
	}
	if len(errs) == 0 {
		return componentstatus.NewEvent(componentstatus.StatusOK)
	}
	return componentstatus.NewRecoverableErrorEvent(errors.Join(errs...))
}

func (h *health) Lost(path string, bytes int64) {
	h.telemetry.ReceiverApiserverLogLostBytes.Add(context.Background(), bytes)
	h.logger.Warn("A file was removed or truncated before it had been read, and no glob matches a copy of it",
		zap.String("path", path), zap.Int64("lost_bytes", bytes))
}
