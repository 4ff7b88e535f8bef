package retryrefusedextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/apiserverlog/apiserverlog/extension/retryrefusedextension/internal/metadata"
)

// config is empty, because the extension has no settings.
type config struct{}

// NewFactory returns the factory of the retry_refused extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, defaultConfig, create, metadata.ExtensionStability)
}

func defaultConfig() component.Config { return &config{} }

func create(_ context.Context, settings extension.Settings, _ component.Config) (extension.Extension, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return &middleware{logger: settings.Logger, telemetry: telemetry, failing: map[string]failure{}}, nil
}
