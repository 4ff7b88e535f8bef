package apiserverlogreceiver

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"

	"github.com/apiserverlog/apiserverlog/internal/input/follow"
	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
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
	checkpoints, err := r.openCheckpoints(ctx, host)
	if err != nil {
		return err
	}
	r.checkpoints = checkpoints
	health := newHealth(host, r.settings.Logger, r.sender)
	r.follower = follow.New(r.config.files(), r.settings.Logger, r.sender.deliver, health)
	r.follower.Start(ctx, checkpoints)
	return nil
}

func (r *logsReceiver) openCheckpoints(ctx context.Context, host component.Host) (storage.Client, error) {
	switch {
	case r.config.CheckpointDirectory != "":
		directory, err := checkpoint.OpenDirectory(r.config.CheckpointDirectory, r.settings.ID, r.config.SyncCheckpoints)
		if err != nil {
			return nil, fmt.Errorf("checkpoint_directory: %w", err)
		}
		return directory, nil
	case r.config.StorageID != nil:
		client, err := r.openStorage(ctx, host, *r.config.StorageID)
		if err != nil {
			return nil, fmt.Errorf("storage: %w", err)
		}
		return client, nil
	}
	return storage.NewNopClient(), nil
}

func (r *logsReceiver) openStorage(ctx context.Context, host component.Host, id component.ID) (storage.Client, error) {
	extension, ok := host.GetExtensions()[id].(storage.Extension)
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
	r.follower.Stop(ctx)
	err := r.checkpoints.Close(ctx)
	r.follower = nil
	r.checkpoints = nil
	return err
}
