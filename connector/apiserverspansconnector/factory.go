package apiserverspansconnector

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/apiserverlog/apiserverlog/connector/apiserverspansconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/etcdcall"
)

// NewFactory returns the factory of the apiserver_spans connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, defaultConfig, connector.WithLogsToTraces(createLogsToTraces, metadata.LogsToTracesStability))
}

func defaultConfig() component.Config {
	return &Config{
		RequestSpans: RequestSpansConfig{Source: sourceAudit, MinDuration: request.Slow},
		Join:         JoinConfig{Wait: etcdcall.DefaultWait, MaxWait: etcdcall.DefaultMaxWait, MaxHeld: etcdcall.DefaultMaxHeld},
	}
}

func createLogsToTraces(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Traces) (connector.Logs, error) {
	return newConnector(set, cfg.(*Config), next)
}
