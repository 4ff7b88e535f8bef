package apiserverlogprocessor

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/processor"

	"github.com/apiserverlog/apiserverlog/processor/apiserverlogprocessor/internal/metadata"
)

// NewFactory returns the factory of the apiserver_log processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, defaultConfig, processor.WithLogs(createLogs, metadata.LogsStability))
}

func defaultConfig() component.Config {
	return &Config{ForceFlushPeriod: 5 * time.Second, RoutineRequests: routineKeep}
}

func createLogs(_ context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
	return newProcessor(set, cfg.(*Config), next)
}
