package storedqueuereceiver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/input/boltfile"
	"github.com/apiserverlog/apiserverlog/receiver/storedqueuereceiver/internal/metadata"
)

// retryInterval is the wait after the pipeline has refused an item, or the queue could not be opened.
const retryInterval = 2 * time.Second

// sendFunc decodes an item of a queue and hands it to the pipeline.
type sendFunc func(ctx context.Context, item []byte) error

// queueReceiver empties the queues of one signal.
type queueReceiver struct {
	logger    *zap.Logger
	telemetry *metadata.TelemetryBuilder
	directory string
	signal    pipeline.Signal
	send      sendFunc

	stop    context.CancelFunc
	sending sync.WaitGroup
}

func newReceiver(settings receiver.Settings, config *Config, signal pipeline.Signal, send sendFunc) (*queueReceiver, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return &queueReceiver{
		logger: settings.Logger, telemetry: telemetry, directory: config.Directory, signal: signal, send: send, stop: func() {},
	}, nil
}

func (r *queueReceiver) Start(context.Context, component.Host) error {
	files, err := os.ReadDir(r.directory)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	r.stop = stop
	for _, file := range files {
		// file_storage names a queue after its exporter and signal, as in exporter_otlp_grpc__logs.
		name := file.Name()
		if strings.HasPrefix(name, "exporter_") && strings.HasSuffix(name, "_"+r.signal.String()) {
			r.sending.Go(func() { r.emptyWithRetry(ctx, filepath.Join(r.directory, name)) })
		}
	}
	return nil
}

func (r *queueReceiver) Shutdown(context.Context) error {
	r.stop()
	r.sending.Wait()
	r.telemetry.Shutdown()
	return nil
}

func (r *queueReceiver) emptyWithRetry(ctx context.Context, path string) {
	logger := r.logger.With(zap.String("path", path))
	q := &queue{path: path}
	for tries := 0; ; tries++ {
		err := r.empty(ctx, q, logger)
		if err == nil || ctx.Err() != nil {
			return
		}
		if tries == 0 {
			logger.Warn("A stored queue cannot be sent yet; retrying until it can", zap.Error(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryInterval):
		}
	}
}

// empty sends the items that have not been sent, and then removes the queue. An error is worth a retry.
func (r *queueReceiver) empty(ctx context.Context, q *queue, logger *zap.Logger) error {
	indexes, damage := q.unsent()
	if damage != nil && !errors.Is(damage, boltfile.ErrDamaged) {
		return damage
	}
	if len(indexes) > 0 {
		logger.Info("Sending a queue that an exporter has left on disk", zap.Int("batches", len(indexes)))
	}
	for _, index := range indexes {
		item, err := q.item(index)
		if err == nil {
			err = r.send(ctx, item)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, boltfile.ErrDamaged):
			r.telemetry.ReceiverStoredQueueDroppedBatches.Add(ctx, 1)
			damage = err
		case consumererror.IsPermanent(err):
			r.telemetry.ReceiverStoredQueueDroppedBatches.Add(ctx, 1)
			logger.Error("A batch of a stored queue can never be sent, and is dropped", zap.Error(err))
		case err != nil:
			return err
		}
		q.markSent(index)
	}

	if damage != nil {
		logger.Error("A stored queue is damaged. What could be read has been sent, and the file is renamed to "+damagedSuffix, zap.Error(damage))
		return q.setAside()
	}
	logger.Info("A stored queue has been sent, and is removed")
	return q.remove()
}
