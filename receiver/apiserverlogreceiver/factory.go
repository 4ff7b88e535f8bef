package apiserverlogreceiver

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadata"
)

// NewFactory returns the factory of the apiserver_log receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, defaultConfig, receiver.WithLogs(createLogs, metadata.LogsStability))
}

func defaultConfig() component.Config {
	return &Config{
		StartAt:           "end",
		PollInterval:      200 * time.Millisecond,
		ForceFlushPeriod:  2 * time.Second,
		ConcurrentBatches: 1,
		RetryOnFailure:    defaultRetry(),
	}
}

// defaultRetry never gives up, because the files hold the entries while reading is paused.
func defaultRetry() configretry.BackOffConfig {
	return configretry.BackOffConfig{
		Enabled:         true,
		InitialInterval: 50 * time.Millisecond,
		Multiplier:      2,
		MaxInterval:     5 * time.Second,
	}
}

func createLogs(_ context.Context, set receiver.Settings, cfg component.Config, next consumer.Logs) (receiver.Logs, error) {
	return newReceiver(set, cfg.(*Config), next)
}
