package apiserverlogreceiver

import (
	"context"
	"sync"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/emit"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

// follower runs a fileconsumer, and can restart it from its checkpoint:
// that is the only way to make it give up a file in the middle of a poll.
type follower struct {
	config    *fileconsumer.Config
	telemetry component.TelemetrySettings
	read      emit.Callback

	restarts chan struct{}
	stopping chan struct{}
	running  sync.WaitGroup
	err      error
}

func newFollower(config *fileconsumer.Config, telemetry component.TelemetrySettings, read emit.Callback) *follower {
	return &follower{config: config, telemetry: telemetry, read: read, restarts: make(chan struct{}, 1)}
}

// splitRuns makes each token a run of whole entries, so that no checkpoint falls inside one.
func splitRuns(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if n := entry.Cut(data, atEOF); n > 0 {
		return n, data[:n], nil
	}
	return 0, nil, nil
}

func (f *follower) launch(checkpoints storage.Client) (*fileconsumer.Manager, error) {
	manager, err := f.config.Build(f.telemetry, f.read, fileconsumer.WithSplitFunc(splitRuns))
	if err != nil {
		return nil, err
	}
	return manager, manager.Start(checkpoints)
}

func (f *follower) start(host component.Host, checkpoints storage.Client) error {
	manager, err := f.launch(checkpoints)
	if err != nil {
		return err
	}
	f.stopping = make(chan struct{})
	f.running.Go(func() {
		for {
			select {
			case <-f.stopping:
				f.err = manager.Stop()
				return
			case <-f.restarts:
			}
			if f.err = manager.Stop(); f.err == nil {
				manager, f.err = f.launch(checkpoints)
			}
			if f.err != nil {
				f.telemetry.Logger.Error("Files are no longer followed", zap.Error(f.err))
				componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(f.err))
				return
			}
		}
	})
	return nil
}

// restart cancels the context of every read in progress, soon.
func (f *follower) restart() {
	select {
	case f.restarts <- struct{}{}:
	default:
	}
}

func (f *follower) stop() error {
	if f.stopping != nil {
		close(f.stopping)
	}
	f.running.Wait()
	return f.err
}

// memoryStorage carries checkpoints across a restart of the follower where no storage is configured.
type memoryStorage struct {
	storage.Client
	mu     sync.Mutex
	values map[string][]byte
}

func (m *memoryStorage) Get(ctx context.Context, key string) ([]byte, error) {
	get := storage.GetOperation(key)
	err := m.Batch(ctx, get)
	return get.Value, err
}

func (m *memoryStorage) Set(ctx context.Context, key string, value []byte) error {
	return m.Batch(ctx, storage.SetOperation(key, value))
}

func (m *memoryStorage) Batch(_ context.Context, operations ...*storage.Operation) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[string][]byte{}
	}
	for _, op := range operations {
		if op.Type == storage.Get {
			op.Value = m.values[op.Key]
		} else {
			m.values[op.Key] = op.Value
		}
	}
	return nil
}
