package apiserverlogprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/processor/apiserverlogprocessor/internal/metadata"
)

// telemetry is the shipped.Observer that writes the Collector's own metrics and log.
type telemetry struct {
	metrics *metadata.TelemetryBuilder
	logger  *zap.Logger
	// formLabels are built once, because every batch needs them.
	formLabels [format.FormCount]metric.AddOption
}

func newTelemetry(set component.TelemetrySettings) (*telemetry, error) {
	metrics, err := metadata.NewTelemetryBuilder(set)
	if err != nil {
		return nil, err
	}
	t := &telemetry{metrics: metrics, logger: set.Logger}
	for form := range format.FormCount {
		labels := attribute.NewSet(attribute.String("form", form.String()))
		t.formLabels[form] = metric.WithAttributeSet(labels)
	}
	return t, nil
}

func (t *telemetry) Parsed(ctx context.Context, stats *format.Stats) {
	for form, count := range stats.Entries {
		if count > 0 {
			t.metrics.ProcessorApiserverLogEntries.Add(ctx, count, t.formLabels[form])
		}
	}
	if stats.IncompleteBlocks > 0 {
		t.metrics.ProcessorApiserverLogIncompleteBlocks.Add(ctx, stats.IncompleteBlocks)
	}
	for name, count := range stats.Limits {
		label := metric.WithAttributes(attribute.String("limit", string(name)))
		t.metrics.ProcessorApiserverLogLimitsReached.Add(ctx, count, label)
	}
}

func (t *telemetry) HeldChanged(ctx context.Context, bytes int) {
	t.metrics.ProcessorApiserverLogHeld.Add(ctx, int64(bytes))
}

func (t *telemetry) Dropped(ctx context.Context, entries int, cause error) {
	t.metrics.ProcessorApiserverLogDroppedEntries.Add(ctx, int64(entries))
	t.logger.Error("The pipeline did not take held entries; they are dropped", zap.Int("entries", entries), zap.Error(cause))
}

func (t *telemetry) shutdown() {
	t.metrics.Shutdown()
}
