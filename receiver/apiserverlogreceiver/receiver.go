package apiserverlogreceiver

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/input/follow"
)

// logsReceiver connects a Follower of files to a sender.
type logsReceiver struct {
	settings receiver.Settings
	config   *Config
	sender   *sender

	// follower and checkpoints are nil unless the receiver has been started.
	follower    *follow.Follower
	checkpoints storage.Client
}

func newReceiver(settings receiver.Settings, config *Config, next consumer.Logs) (*logsReceiver, error) {
	sender, err := newSender(settings, config, next)
	if err != nil {
		return nil, err
	}
	return &logsReceiver{settings: settings, config: config, sender: sender}, nil
}

func (r *logsReceiver) Start(ctx context.Context, host component.Host) error {
	checkpoints, err := r.openStorage(ctx, host)
	if err != nil {
		return fmt.Errorf("storage: %w", err)
	}
	r.checkpoints = checkpoints
	r.follower = follow.New(r.config.files(), r.settings.TelemetrySettings, r.sender.deliver)
	return r.follower.Start(checkpoints, func(err error) {
		r.settings.Logger.Error("Files are no longer followed", zap.Error(err))
		componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
	})
}

func (r *logsReceiver) openStorage(ctx context.Context, host component.Host) (storage.Client, error) {
	id := r.config.StorageID
	if id == nil {
		return follow.NewMemoryStorage(), nil
	}
	extension, ok := host.GetExtensions()[*id].(storage.Extension)
	if !ok {
		return nil, fmt.Errorf("%q is not a storage extension listed under service::extensions", id)
	}
	return extension.GetClient(ctx, component.KindReceiver, r.settings.ID, "")
}

func (r *logsReceiver) Shutdown(ctx context.Context) error {
	defer r.sender.telemetry.Shutdown()
	if r.follower == nil {
		return nil
	}
	// Stopping saves the checkpoints, so the storage is closed after it.
	stopErr := r.follower.Stop()
	closeErr := r.checkpoints.Close(ctx)
	r.follower = nil
	r.checkpoints = nil
	return errors.Join(stopErr, closeErr)
}
