package retryrefusedextension

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/extension/retryrefusedextension/internal/metadata"
)

// reminderInterval is how often a destination that keeps failing is logged again.
const reminderInterval = time.Minute

// middleware sees the answer to each export, and shows which destinations are failing.
type middleware struct {
	logger    *zap.Logger
	telemetry *metadata.TelemetryBuilder

	mu   sync.Mutex
	host component.Host
	// failing holds each address and signal whose last export failed.
	failing map[string]failure
}

type failure struct {
	cause    error
	answer   string
	warnedAt time.Time
}

func (m *middleware) Start(_ context.Context, host component.Host) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.host = host
	return nil
}

func (m *middleware) Shutdown(context.Context) error {
	m.telemetry.Shutdown()
	return nil
}

// noteFailure counts an export that the exporter will try again.
func (m *middleware) noteFailure(ctx context.Context, destination, answer string, cause error) {
	m.telemetry.ExtensionRetryRefusedFailedExports.Add(ctx, 1, metric.WithAttributes(attribute.String("answer", answer)))

	m.mu.Lock()
	defer m.mu.Unlock()
	last, wasFailing := m.failing[destination]
	isNews := !wasFailing || last.answer != answer
	if !isNews && time.Since(last.warnedAt) < reminderInterval {
		return
	}
	m.logger.Warn("The backend takes no data; the exporter keeps it and tries again", zap.String("destination", destination), zap.Error(cause))
	m.failing[destination] = failure{cause: cause, answer: answer, warnedAt: time.Now()}
	// Each report starts the health check's time for recovery anew, so only changes are reported.
	if isNews {
		m.reportStatus()
	}
}

// noteAnswer notes that a destination has taken an export, or has refused it for good.
func (m *middleware) noteAnswer(destination string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, wasFailing := m.failing[destination]; !wasFailing {
		return
	}
	m.logger.Info("The backend answers again", zap.String("destination", destination))
	delete(m.failing, destination)
	m.reportStatus()
}

func (m *middleware) reportStatus() {
	var errs []error
	for _, destination := range slices.Sorted(maps.Keys(m.failing)) {
		errs = append(errs, fmt.Errorf("%s: %w", destination, m.failing[destination].cause))
	}
	event := componentstatus.NewEvent(componentstatus.StatusOK)
	if len(errs) > 0 {
		event = componentstatus.NewRecoverableErrorEvent(errors.Join(errs...))
	}
	componentstatus.ReportStatus(m.host, event)
}
