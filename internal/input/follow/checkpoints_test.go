package follow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/apiserverlog/apiserverlog/internal/read"
)

// meteredStorage counts the bytes that are written, and fails on demand.
type meteredStorage struct {
	storage.Client
	written atomic.Int64
	isFull  atomic.Bool
}

func (m *meteredStorage) wrap(client storage.Client) storage.Client {
	m.Client = client
	return m
}

func (m *meteredStorage) Batch(ctx context.Context, operations ...*storage.Operation) error {
	for _, operation := range operations {
		if operation.Type == storage.Set && m.isFull.Load() {
			return errors.New("no space left on device")
		}
		m.written.Add(int64(len(operation.Value)))
	}
	return m.Client.Batch(ctx, operations...)
}

func TestACrashInABacklogRepeatsFewLines(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.config.ConcurrentBatches = 1000
		f.write("0.log", 100_000)
		// One batch in the middle hangs, while those after it are taken. No time passes, so no timer saves a mark.
		var batches atomic.Int64
		f.setIntercept(func(ctx context.Context, _ read.Batch) bool {
			if batches.Add(1) != 150 {
				return true
			}
			<-ctx.Done()
			return false
		})
		f.start()
		require.Less(t, len(f.arrived()), 100_000)
		f.crash()
		f.start()
		f.settle()
		assert.Positive(t, f.duplicates())
		assert.Less(t, f.duplicates(), 15_000)
	})
}

func TestStopWaitsBrieflyForBatchesOnTheirWay(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.write("0.log", 20_000)
		f.setIntercept(func(ctx context.Context, _ read.Batch) bool {
			time.Sleep(stopGrace / 2)
			return ctx.Err() == nil
		})
		f.start()
		f.stop()
		require.NotEmpty(t, f.arrived())
		f.start()
		f.requireEachOnce()
	})
}

func TestOneBatchAtATimeKeepsTheOrder(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.config.ConcurrentBatches = 1
		f.write("0.log", 20_000)
		f.start()
		assert.Equal(t, f.written, f.arrived())
	})
}

func TestDamagedCheckpointsAreNamedAndTheirFilesReadAgain(t *testing.T) {
	damages := map[string]func([]byte) []byte{
		"emptied":     func([]byte) []byte { return nil },
		"cut short":   func(stored []byte) []byte { return stored[:len(stored)/2] },
		"zeroed":      func(stored []byte) []byte { return make([]byte, len(stored)) },
		"impossible":  func([]byte) []byte { return []byte(`{"version":2,"files":[{"head":{"length":-1}}]}`) },
		"from future": func([]byte) []byte { return []byte(`{"version":3}`) },
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.write("0.log", 10)
				f.start()
				f.stop()
				stored, err := filepath.Glob(filepath.Join(f.state, "*"))
				require.NoError(t, err)
				require.Len(t, stored, 1)
				content, err := os.ReadFile(stored[0])
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(stored[0], damage(content), 0o600))

				f.config.StartAtEnd = true // This must not skip what the lost checkpoint had not reached.
				f.write("0.log", 5)
				f.start()
				assert.Equal(t, 10, f.duplicates())
				assert.Equal(t, 1, f.logged.FilterMessageSnippet("damaged").Len())

				f.stop()
				f.start()
				assert.Equal(t, 10, f.duplicates())
				assert.Zero(t, f.logged.Len())
			})
		})
	}
}

func TestReadingGoesOnWhileCheckpointsCannotBeSaved(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		var disk meteredStorage
		f.wrapStorage = disk.wrap
		disk.isFull.Store(true)
		f.write("0.log", 20_000)
		f.start()
		f.settle()
		assert.Zero(t, f.duplicates())
		require.ErrorContains(t, f.lastStatus().Problems[CheckpointsFail], "no space left")

		disk.isFull.Store(false)
		f.settle()
		f.crash()
		f.start()
		f.requireEachOnce()
	})
}

func TestStartAtEndSkipsOnlyWhatWasThereAtTheFirstStart(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.config.StartAtEnd = true
		f.write("old.log", 100)
		f.compress("old.log")
		f.write("0.log", 100)
		f.written = nil
		f.start()
		f.write("0.log", 10)
		f.write("1.log", 10)
		f.requireEachOnce()

		f.stop()
		f.write("0.log", 10)
		f.compress("0.log")
		f.write("2.log", 10)
		f.start()
		f.requireEachOnce()
	})
}

func TestFilesAreKnownByTheirTextWhenAllInodesHaveChanged(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("old.log", 100)
		f.compress("old.log")
		f.write("0.log", 100)
		f.start()
		f.stop()
		moved := t.TempDir()
		require.NoError(t, os.CopyFS(moved, os.DirFS(f.folder)))
		f.folder = moved
		f.config.Include = []string{f.path("*")}
		f.write("0.log", 10)
		f.start()
		f.requireEachOnce()
	})
}

func TestOldFilesCostNoWritesAndDelayNoLiveFile(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		var disk meteredStorage
		f.wrapStorage = disk.wrap
		for i := range 1_000 {
			f.write(fmt.Sprint("0.log.", i), 1)
		}
		time.Sleep(time.Hour)
		f.write("0.log", 1)
		f.start()
		f.requireEachOnce()

		disk.written.Store(0)
		f.settle()
		assert.Zero(t, disk.written.Load(), "bytes written with nothing new")

		const seconds = 4
		for range seconds * time.Second / f.config.PollInterval {
			f.write("0.log", 1)
			f.poll()
			require.Len(t, f.arrived(), len(f.written))
		}
		assert.Less(t, disk.written.Load(), int64(seconds*10_000), "bytes written beside a live file")
	})
}

func TestALiveFileDoesNotWaitBehindABacklog(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.config.ConcurrentBatches = 1
		for i := range 2 * turnsPerQueue {
			f.write(fmt.Sprint("0.log.", i), 5_000)
		}
		time.Sleep(time.Hour)
		f.setIntercept(func(context.Context, read.Batch) bool {
			time.Sleep(time.Second)
			return true
		})
		f.start()
		f.writeLines("0.log", header+"now")
		f.runFor(2 * time.Second)
		assert.Contains(t, f.arrived(), header+"now")
	})
}
