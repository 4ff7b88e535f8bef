package apiservermetricsconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/apiserverlog/apiserverlog/connector/apiservermetricsconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/otlp/metric"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// NewFactory returns the factory of the apiserver_metrics connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, defaultConfig, connector.WithLogsToMetrics(createLogsToMetrics, metadata.LogsToMetricsStability))
}

func defaultConfig() component.Config {
	return &Config{Source: sourceAuto, MaxCalls: 2000, SlowAfter: request.Slow, FlushInterval: 5 * time.Second}
}

func createLogsToMetrics(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Metrics) (connector.Logs, error) {
	config := cfg.(*Config)
	options := metric.Options{
		FromAudit:   config.Source != sourceHTTPLog,
		FromHTTPLog: config.Source != sourceAudit,
		MaxCalls:    config.MaxCalls,
		SlowAfter:   config.SlowAfter,
	}
	return &metricsConnector{
		totals:   metric.NewTotals(options),
		interval: config.FlushInterval,
		next:     next,
		logger:   set.Logger,
		stop:     func() {},
	}, nil
}
