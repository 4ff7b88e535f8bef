package apiserverlogreceiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"

	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadata"
)

type logsReceiver struct {
	set       receiver.Settings
	storageID *component.ID
	resource  map[string]string
	next      consumer.Logs
	report    *receiverhelper.ObsReport
	telemetry *metadata.TelemetryBuilder

	files       *follower
	checkpoints storage.Client
	started     time.Time
}

func newReceiver(set receiver.Settings, cfg *Config, next consumer.Logs) (*logsReceiver, error) {
	r := &logsReceiver{set: set, storageID: cfg.StorageID, resource: cfg.Resource, next: next}
	var err error
	r.report, err = receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: set.ID, ReceiverCreateSettings: set})
	if err != nil {
		return nil, err
	}
	if r.telemetry, err = metadata.NewTelemetryBuilder(set.TelemetrySettings); err != nil {
		return nil, err
	}
	r.files = newFollower(cfg.files(), set.TelemetrySettings, r.read)
	return r, nil
}

func (r *logsReceiver) Start(ctx context.Context, host component.Host) error {
	checkpoints, err := r.openStorage(ctx, host)
	if err != nil {
		return fmt.Errorf("storage: %w", err)
	}
	r.checkpoints, r.started = checkpoints, time.Now()
	return r.files.start(host, checkpoints)
}

func (r *logsReceiver) openStorage(ctx context.Context, host component.Host) (storage.Client, error) {
	if r.storageID == nil {
		return &memoryStorage{Client: storage.NewNopClient()}, nil
	}
	extension, ok := host.GetExtensions()[*r.storageID].(storage.Extension)
	if !ok {
		return nil, fmt.Errorf("%q is not a storage extension listed under service::extensions", r.storageID)
	}
	return extension.GetClient(ctx, component.KindReceiver, r.set.ID, "")
}

func (r *logsReceiver) Shutdown(ctx context.Context) error {
	defer r.telemetry.Shutdown()
	if r.checkpoints == nil {
		return nil
	}
	checkpoints := r.checkpoints
	r.checkpoints = nil
	return errors.Join(r.files.stop(), checkpoints.Close(ctx))
}
