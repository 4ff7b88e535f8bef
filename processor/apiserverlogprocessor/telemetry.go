package apiserverlogprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/processor/apiserverlogprocessor/internal/metadata"
)

type telemetry struct {
	*metadata.TelemetryBuilder
	forms [format.FormCount]metric.AddOption
}

func newTelemetry(set component.TelemetrySettings) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set)
	t := &telemetry{TelemetryBuilder: builder}
	for form := range format.FormCount {
		t.forms[form] = metric.WithAttributeSet(attribute.NewSet(attribute.String("form", form.String())))
	}
	return t, err
}

func (t *telemetry) count(ctx context.Context, stats *format.Stats) {
	for form, n := range stats.Entries {
		if n > 0 {
			t.ProcessorApiserverLogEntries.Add(ctx, n, t.forms[form])
		}
	}
	if stats.IncompleteBlocks > 0 {
		t.ProcessorApiserverLogIncompleteBlocks.Add(ctx, stats.IncompleteBlocks)
	}
	for name, n := range stats.Limits {
		t.ProcessorApiserverLogLimitsReached.Add(ctx, n, metric.WithAttributes(attribute.String("limit", string(name))))
	}
}
