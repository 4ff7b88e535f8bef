package apiserverincidentsconnector

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/apiserverlog/apiserverlog/connector/apiserverincidentsconnector/internal/metadata"
)

// NewFactory returns the factory of the apiserver_incidents connector.
func NewFactory() connector.Factory {
	shared := &sharedDiagnoses{byConfig: map[*Config]*diagnosis{}}
	return connector.NewFactory(metadata.Type, defaultConfig,
		connector.WithLogsToLogs(shared.createLogsToLogs, metadata.LogsToLogsStability),
		connector.WithLogsToMetrics(shared.createLogsToMetrics, metadata.LogsToMetricsStability))
}

func defaultConfig() component.Config { return &Config{} }

// sharedDiagnoses gives one diagnosis to the two instances that the collector makes of a connector with both outputs.
type sharedDiagnoses struct {
	mutex    sync.Mutex
	byConfig map[*Config]*diagnosis
}

func (s *sharedDiagnoses) createLogsToLogs(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Logs) (connector.Logs, error) {
	d, err := s.of(set, cfg.(*Config))
	if err != nil {
		return nil, err
	}
	records := newRecordSender(next, set.Logger, d.telemetry)
	d.onChanges(records.add)
	return &incidentsConnector{diagnosis: d, sender: records}, nil
}

func (s *sharedDiagnoses) createLogsToMetrics(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Metrics) (connector.Logs, error) {
	d, err := s.of(set, cfg.(*Config))
	if err != nil {
		return nil, err
	}
	return &incidentsConnector{diagnosis: d, sender: &gaugeSender{diagnosis: d, next: next, logger: set.Logger}}, nil
}

func (s *sharedDiagnoses) of(set connector.Settings, cfg *Config) (*diagnosis, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.byConfig[cfg]; known != nil {
		return known, nil
	}
	d, err := newDiagnosis(set, func() { s.remove(cfg) })
	if err != nil {
		return nil, err
	}
	s.byConfig[cfg] = d
	return d, nil
}

func (s *sharedDiagnoses) remove(cfg *Config) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.byConfig, cfg)
}
