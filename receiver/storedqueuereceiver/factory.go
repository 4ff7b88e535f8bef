package storedqueuereceiver

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata/request"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver"

	"github.com/apiserverlog/apiserverlog/receiver/storedqueuereceiver/internal/metadata"
)

// NewFactory returns the factory of the stored_queue receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, defaultConfig,
		receiver.WithLogs(createLogs, metadata.LogsStability),
		receiver.WithTraces(createTraces, metadata.TracesStability))
}

func defaultConfig() component.Config { return &Config{} }

func createLogs(_ context.Context, settings receiver.Settings, cfg component.Config, next consumer.Logs) (receiver.Logs, error) {
	send := func(ctx context.Context, item []byte) error {
		_, logs, err := request.UnmarshalLogs(item)
		if errors.Is(err, request.ErrInvalidFormat) {
			// Older exporters stored the data alone, without the request's context.
			logs, err = new(plog.ProtoUnmarshaler).UnmarshalLogs(item)
		}
		if err != nil {
			return consumererror.NewPermanent(err)
		}
		return next.ConsumeLogs(ctx, logs)
	}
	return newReceiver(settings, cfg.(*Config), pipeline.SignalLogs, send)
}

func createTraces(_ context.Context, settings receiver.Settings, cfg component.Config, next consumer.Traces) (receiver.Traces, error) {
	send := func(ctx context.Context, item []byte) error {
		_, traces, err := request.UnmarshalTraces(item)
		if errors.Is(err, request.ErrInvalidFormat) {
			traces, err = new(ptrace.ProtoUnmarshaler).UnmarshalTraces(item)
		}
		if err != nil {
			return consumererror.NewPermanent(err)
		}
		return next.ConsumeTraces(ctx, traces)
	}
	return newReceiver(settings, cfg.(*Config), pipeline.SignalTraces, send)
}
