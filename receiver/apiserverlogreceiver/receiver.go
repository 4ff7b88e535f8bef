package apiserverlogreceiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"

	"github.com/apiserverlog/apiserverlog/internal/entry"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadata"
)

type logsReceiver struct {
	set       receiver.Settings
	storageID *component.ID
	next      consumer.Logs
	report    *receiverhelper.ObsReport
	telemetry *metadata.TelemetryBuilder

	files       *fileconsumer.Manager
	checkpoints storage.Client
	started     time.Time
}

func newReceiver(set receiver.Settings, cfg *Config, next consumer.Logs) (*logsReceiver, error) {
	r := &logsReceiver{set: set, storageID: cfg.StorageID, next: next}
	var err error
	r.report, err = receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: set.ID, ReceiverCreateSettings: set})
	if err != nil {
		return nil, err
	}
	if r.telemetry, err = metadata.NewTelemetryBuilder(set.TelemetrySettings); err != nil {
		return nil, err
	}
	r.files, err = cfg.files().Build(set.TelemetrySettings, r.read, fileconsumer.WithSplitFunc(splitRuns))
	return r, err
}

// splitRuns makes each token a run of whole entries, so that no checkpoint falls inside one.
func splitRuns(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if n := entry.Cut(data, atEOF); n > 0 {
		return n, data[:n], nil
	}
	return 0, nil, nil
}

func (r *logsReceiver) Start(ctx context.Context, host component.Host) error {
	checkpoints, err := r.openStorage(ctx, host)
	if err != nil {
		return fmt.Errorf("storage: %w", err)
	}
	r.checkpoints, r.started = checkpoints, time.Now()
	return r.files.Start(checkpoints)
}

func (r *logsReceiver) openStorage(ctx context.Context, host component.Host) (storage.Client, error) {
	if r.storageID == nil {
		return storage.NewNopClient(), nil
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
	return errors.Join(r.files.Stop(), checkpoints.Close(ctx))
}
