package apiserverincidentsconnector

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/connector/apiserverincidentsconnector/internal/metadata"
)

// NewFactory returns the factory of the apiserver_incidents connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, func() component.Config { return &Config{} },
		connector.WithLogsToLogs(createLogsToLogs, metadata.LogsToLogsStability),
		connector.WithLogsToMetrics(createLogsToMetrics, metadata.LogsToMetricsStability))
}

func createLogsToLogs(context.Context, connector.Settings, component.Config, consumer.Logs) (connector.Logs, error) {
	return &incidentsConnector{}, nil
}

func createLogsToMetrics(context.Context, connector.Settings, component.Config, consumer.Metrics) (connector.Logs, error) {
	return &incidentsConnector{}, nil
}

type incidentsConnector struct {
	component.StartFunc
	component.ShutdownFunc
}

func (*incidentsConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (*incidentsConnector) ConsumeLogs(context.Context, plog.Logs) error { return nil }
