package follow

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/internal/read"
)

const (
	failedToOpen = "Failed to open file"
	failedToSkip = "failed to skip already-consumed decompressed bytes"
)

// followed is a running Follower, with all that it has handed on and logged.
type followed struct {
	path   string
	logged *observer.ObservedLogs
	// afterFinding runs once, in the next poll, between fileconsumer's finding files and opening them.
	afterFinding chan func()

	mu       sync.Mutex
	messages []string
}

func withFollower(t *testing.T, test func(*testing.T, *followed)) {
	synctest.Test(t, func(t *testing.T) {
		path, config := newLog(t)
		core, logged := observer.New(zap.DebugLevel)
		f := &followed{path: path, logged: logged, afterFinding: make(chan func(), 1)}
		telemetry := componenttest.NewNopTelemetrySettings()
		telemetry.Logger = zap.New(core, zap.Hooks(f.onLog), zap.AddStacktrace(zap.ErrorLevel))

		follower := New(config, telemetry, f.handle)
		require.NoError(t, follower.Start(NewMemoryStorage(), func(err error) { t.Error(err) }))
		defer func() { require.NoError(t, follower.Stop()) }()
		test(t, f)
	})
}

func (f *followed) onLog(entry zapcore.Entry) error {
	if entry.Message == "Consuming files" && len(f.afterFinding) > 0 {
		action := <-f.afterFinding
		action()
	}
	return nil
}

func (f *followed) handle(_ context.Context, batch read.Batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, group := range batch.Groups {
		for _, e := range group.Entries {
			f.messages = append(f.messages, strings.TrimPrefix(e.Text, header))
		}
	}
}

// arrived returns the messages of the entries that have been handed on.
func (f *followed) arrived() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.messages)
}

// requireQuiet checks that fileconsumer did meet the error, and that nothing louder than info was logged.
func (f *followed) requireQuiet(t *testing.T, message string) {
	t.Helper()
	require.Empty(t, f.logged.Filter(func(e observer.LoggedEntry) bool { return e.Level > zap.InfoLevel }).All())
	lowered := f.logged.FilterMessage(message).All()
	require.Len(t, lowered, 1)
	assert.Equal(t, zap.DebugLevel, lowered[0].Level)
	assert.Empty(t, lowered[0].Stack)
}

func (f *followed) requireLoud(t *testing.T, message string) {
	t.Helper()
	errorsLogged := f.logged.FilterLevelExact(zap.ErrorLevel).All()
	require.Len(t, errorsLogged, 1)
	assert.Equal(t, message, errorsLogged[0].Message)
	assert.Equal(t, "fileconsumer", errorsLogged[0].ContextMap()["component"])
	assert.NotEmpty(t, errorsLogged[0].Stack)
}

func TestARotationBetweenFindingAndOpeningIsNoError(t *testing.T) {
	rotations := map[string]func(t *testing.T, path string){
		"compress": compress,
		"rename":   func(t *testing.T, path string) { assert.NoError(t, os.Rename(path, path+".1")) },
	}
	for name, rotate := range rotations {
		t.Run(name, func(t *testing.T) {
			withFollower(t, func(t *testing.T, f *followed) {
				appendTo(t, f.path, header+"1\n")
				poll()
				appendTo(t, f.path, header+"2\n")
				f.afterFinding <- func() { rotate(t, f.path) }
				poll()
				poll()
				f.requireQuiet(t, failedToOpen)
				assert.Equal(t, []string{"1", "2"}, f.arrived())
			})
		})
	}
}

func TestALinkToAFileThatIsBeingRotatedIsNoError(t *testing.T) {
	withFollower(t, func(t *testing.T, f *followed) {
		target := filepath.Join(t.TempDir(), "0.log")
		require.NoError(t, os.Symlink(target, f.path))
		poll()
		appendTo(t, target, header+"1\n")
		poll()
		f.requireQuiet(t, failedToOpen)
		assert.Equal(t, []string{"1"}, f.arrived())
	})
}

func TestACompressedCopyThatLacksLinesAlreadyReadIsNoError(t *testing.T) {
	withFollower(t, func(t *testing.T, f *followed) {
		copied := numberedLines(0, 2*fingerprintBytes)
		appendTo(t, f.path, copied+header+"written between the copy and the truncation\n")
		poll()
		want := append([]string{"new"}, f.arrived()...)

		appendTo(t, f.path+".1.gz", gzipped(t, copied))
		require.NoError(t, os.WriteFile(f.path, []byte(header+"new\n"), 0o600))
		poll()
		poll()
		f.requireQuiet(t, failedToSkip)
		assert.Subset(t, f.arrived(), want)
	})
}

func TestAFileThatIsStillBeingCompressedIsNoError(t *testing.T) {
	withFollower(t, func(t *testing.T, f *followed) {
		text := numberedLines(0, 20*fingerprintBytes)
		packed := gzipped(t, text)
		appendTo(t, f.path, text)
		// logrotate writes straight to the final name, so polls meet the file at any length.
		for i := range len(packed) {
			appendTo(t, f.path+".gz", packed[i:i+1])
			poll()
		}
		require.NoError(t, os.Remove(f.path))
		poll()
		assert.Empty(t, f.logged.FilterLevelExact(zap.ErrorLevel).All())
		assert.Len(t, f.arrived(), strings.Count(text, "\n"))
	})
}

func TestALinkThatNoRotationBrokeIsAnError(t *testing.T) {
	for name, target := range map[string]string{"missing folder": "not-mounted/0.log", "loop": "0.log"} {
		t.Run(name, func(t *testing.T) {
			withFollower(t, func(t *testing.T, f *followed) {
				require.NoError(t, os.Symlink(target, f.path))
				poll()
				f.requireLoud(t, failedToOpen)
			})
		})
	}
}

func TestADamagedCompressedFileIsAnError(t *testing.T) {
	withFollower(t, func(t *testing.T, f *followed) {
		text := numberedLines(0, 200*fingerprintBytes)
		appendTo(t, f.path, text)
		poll()
		packed := gzipped(t, text)
		appendTo(t, f.path+".gz", packed[:len(packed)/2])
		require.NoError(t, os.Remove(f.path))
		poll()
		f.requireLoud(t, failedToSkip)
	})
}

// The errors are logged directly, because no file is unreadable to a test that runs as root.
func TestOtherErrorsStayErrors(t *testing.T) {
	core, logged := observer.New(zap.InfoLevel)
	logger := quietOnRotation(zap.New(core))
	denied := &fs.PathError{Op: "open", Path: "0.log", Err: fs.ErrPermission}
	missing := &fs.PathError{Op: "open", Path: "0.log", Err: fs.ErrNotExist}

	logger.Error(failedToOpen, zap.Error(missing))
	require.Empty(t, logged.All(), "a lowered error must obey the logger's level")

	logger.Error(failedToOpen, zap.Error(denied))
	logger.Error("Failed to open file - unreadable", zap.Error(denied))
	logger.Error("save offsets", zap.Error(missing))
	logger.Error(failedToOpen)
	assert.Equal(t, 4, logged.FilterLevelExact(zap.ErrorLevel).Len())
}
