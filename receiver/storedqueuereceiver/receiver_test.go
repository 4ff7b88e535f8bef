package storedqueuereceiver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/receiver/storedqueuereceiver/internal/metadata"
)

const queueName = "exporter_otlp_grpc__logs"

// openQueue adds items to a queue, as an exporter would. Each holds one record, whose body is its index.
func openQueue(t *testing.T, directory string, indexes ...int) *bbolt.DB {
	db, err := bbolt.Open(filepath.Join(directory, queueName), 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte("default"))
		require.NoError(t, err)
		for _, index := range indexes {
			logs := plog.NewLogs()
			logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr(strconv.Itoa(index))
			item, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
			require.NoError(t, err)
			require.NoError(t, bucket.Put([]byte(strconv.Itoa(index)), item))
		}
		return bucket.Put([]byte("qmv0"), []byte("the queue's own figures"))
	}))
	return db
}

// run runs the receiver for a minute of synctest's clock, and returns the first body of each batch that was taken.
func run(t *testing.T, directory string, answer func(body string) error) (taken []string) {
	synctest.Test(t, func(t *testing.T) {
		next, err := consumer.NewLogs(func(_ context.Context, logs plog.Logs) error {
			body := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body().Str()
			err := answer(body)
			if err == nil {
				taken = append(taken, body)
			}
			return err
		})
		require.NoError(t, err)
		r, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), &Config{Directory: directory}, next)
		require.NoError(t, err)
		require.NoError(t, r.Start(t.Context(), componenttest.NewNopHost()))
		time.Sleep(time.Minute)
		require.NoError(t, r.Shutdown(t.Context()))
	})
	return taken
}

func takeAll(string) error { return nil }

func refuse(refused string, err error) func(string) error {
	return func(body string) error {
		if body == refused {
			return err
		}
		return nil
	}
}

func filesIn(t *testing.T, directory string) (names []string) {
	files, err := os.ReadDir(directory)
	require.NoError(t, err)
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names
}

func TestEachRunGetsFurtherAndTheLastRemovesTheQueue(t *testing.T) {
	directory := t.TempDir()
	require.NoError(t, openQueue(t, directory, 8, 9, 10, 11).Close())
	assert.Equal(t, []string{"8", "9"}, run(t, directory, refuse("10", errors.New("busy"))))
	assert.Equal(t, []string{"11"}, run(t, directory, refuse("10", consumererror.NewPermanent(errors.New("never")))))
	assert.Empty(t, filesIn(t, directory))
}

func TestAQueueThatAnExporterHasUsedSinceIsSentFromItsStart(t *testing.T) {
	directory := t.TempDir()
	require.NoError(t, openQueue(t, directory, 8, 9).Close())
	require.Equal(t, []string{"8"}, run(t, directory, refuse("9", errors.New("busy"))))
	require.NoError(t, os.Remove(filepath.Join(directory, queueName)))
	require.NoError(t, openQueue(t, directory, 0, 1).Close())
	later := time.Now().Add(time.Second)
	require.NoError(t, os.Chtimes(filepath.Join(directory, queueName), later, later))
	assert.Equal(t, []string{"0", "1"}, run(t, directory, takeAll))
}

func TestAQueueThatIsInUseIsLeftAlone(t *testing.T) {
	directory := t.TempDir()
	db := openQueue(t, directory, 0)
	assert.Empty(t, run(t, directory, takeAll))
	require.NoError(t, db.Close())
	assert.Equal(t, []string{"0"}, run(t, directory, takeAll))
}

func TestADamagedQueueIsSetAside(t *testing.T) {
	whole, err := os.ReadFile(logtest.Testdata("upgrade/v1/state/" + queueName))
	require.NoError(t, err)
	const metaPages = 8 << 10
	damaged := map[string][]byte{
		"emptied":                   nil,
		"zeroed":                    make([]byte, len(whole)),
		"cut inside its first page": whole[:100],
		"cut after its meta pages":  whole[:metaPages],
		"zeroed after them":         append(whole[:metaPages:metaPages], make([]byte, len(whole)-metaPages)...),
	}
	for name, content := range damaged {
		directory := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(directory, queueName), content, 0o600))
		assert.Empty(t, run(t, directory, takeAll), name)
		assert.Equal(t, []string{queueName + damagedSuffix}, filesIn(t, directory), name)
	}
}
