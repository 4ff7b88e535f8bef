package follow

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
	"github.com/apiserverlog/apiserverlog/internal/read"
)

const header = "I0407 00:52:13.503100       1 a.go:1] "

var receiverID = component.MustNewID("apiserver_log")

// fixture is a folder of logs and its Follower, on the fake clock of synctest.
type fixture struct {
	t      *testing.T
	folder string
	state  string
	config Config
	// wrapStorage may put something between the Follower and its checkpoints.
	wrapStorage func(storage.Client) storage.Client
	follower    *Follower
	logged      *observer.ObservedLogs
	// written holds every line that has been written, and nextLine numbers them.
	written  []string
	nextLine int

	mu sync.Mutex
	// intercept sees each batch first. It may block, and refuses the batch by returning false.
	intercept func(context.Context, read.Batch) bool
	delivered []string
	status    Status
	lost      int64
}

func withFixture(t *testing.T, test func(*testing.T, *fixture)) {
	now := time.Now()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(now)) // The fake clock starts in 2000, before any log was written.
		f := &fixture{t: t, folder: t.TempDir(), state: t.TempDir()}
		f.config = Config{
			Include:           []string{filepath.Join(f.folder, "*.log*")},
			PollInterval:      200 * time.Millisecond,
			FlushPeriod:       2 * time.Second,
			ConcurrentBatches: 8,
		}
		defer f.stop()
		test(t, f)
	})
}

func (f *fixture) start() {
	directory, err := checkpoint.OpenDirectory(f.state, receiverID, false)
	require.NoError(f.t, err)
	var checkpoints storage.Client = directory
	if f.wrapStorage != nil {
		checkpoints = f.wrapStorage(directory)
	}
	core, logged := observer.New(zap.WarnLevel)
	f.logged = logged
	f.follower = New(f.config, zap.New(core), f.handle, f)
	f.follower.Start(f.t.Context(), checkpoints)
	synctest.Wait()
}

func (f *fixture) stop() {
	if f.follower != nil {
		f.follower.Stop(context.Background())
		f.follower = nil
	}
}

// crash stops the Follower, and leaves the checkpoints as they were before it could save them once more.
func (f *fixture) crash() {
	synctest.Wait()
	saved := f.t.TempDir()
	require.NoError(f.t, os.CopyFS(saved, os.DirFS(f.state)))
	f.stop()
	f.state = saved
}

func (f *fixture) handle(ctx context.Context, batch read.Batch) bool {
	f.mu.Lock()
	intercept := f.intercept
	f.mu.Unlock()
	if intercept != nil && !intercept(ctx, batch) {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, group := range batch.Groups {
		for _, e := range group.Entries {
			f.delivered = append(f.delivered, e.Text)
		}
	}
	return true
}

func (f *fixture) setIntercept(intercept func(context.Context, read.Batch) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.intercept = intercept
}

// block makes the Handler take nothing until the returned function is called.
func (f *fixture) block() (unblock func()) {
	open := make(chan struct{})
	f.setIntercept(func(ctx context.Context, _ read.Batch) bool {
		select {
		case <-open:
			return true
		case <-ctx.Done():
			return false
		}
	})
	return sync.OnceFunc(func() { close(open) })
}

func (f *fixture) Polled(status Status) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status = status
}

func (f *fixture) Lost(_ string, bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lost += bytes
}

func (f *fixture) lastStatus() Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}

func (f *fixture) lostBytes() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lost
}

func (f *fixture) arrived() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.delivered)
}

func (f *fixture) runFor(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) poll() { f.runFor(f.config.PollInterval) }

// settle runs for as long as any wait of the Follower lasts.
func (f *fixture) settle() { f.runFor(2 * copyGrace) }

func (f *fixture) path(name string) string { return filepath.Join(f.folder, name) }

// write appends lines that are unlike any other.
func (f *fixture) write(name string, count int) {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf("%sline %08d", header, f.nextLine)
		f.nextLine++
	}
	f.writeLines(name, lines...)
}

func (f *fixture) writeLines(name string, lines ...string) {
	f.written = append(f.written, lines...)
	f.appendText(name, strings.Join(lines, "\n")+"\n")
}

func (f *fixture) appendText(name, text string) {
	file, err := os.OpenFile(f.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(f.t, err)
	_, err = file.WriteString(text)
	require.NoError(f.t, errors.Join(err, file.Close()))
	require.NoError(f.t, os.Chtimes(f.path(name), time.Now(), time.Now()))
}

func (f *fixture) content(name string) []byte {
	content, err := os.ReadFile(f.path(name))
	require.NoError(f.t, err)
	return content
}

func (f *fixture) rename(from, to string) { require.NoError(f.t, os.Rename(f.path(from), f.path(to))) }
func (f *fixture) remove(name string)     { require.NoError(f.t, os.Remove(f.path(name))) }
func (f *fixture) truncate(name string)   { require.NoError(f.t, os.Truncate(f.path(name), 0)) }
func (f *fixture) copyLog(to string)      { f.appendText(to, string(f.content("0.log"))) }

func (f *fixture) packed(name string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(f.content(name))
	require.NoError(f.t, errors.Join(err, packer.Close()))
	return packed.String()
}

func (f *fixture) compress(name string) {
	f.appendText(name+".gz", f.packed(name))
	f.remove(name)
}

// duplicates requires that every line has arrived as often as it was written, and counts the copies beyond that.
func (f *fixture) duplicates() (duplicates int) {
	f.t.Helper()
	surplus := map[string]int{}
	for _, line := range f.written {
		surplus[line]--
	}
	for _, line := range f.arrived() {
		_, wasWritten := surplus[line]
		require.True(f.t, wasWritten, "never written: %.200q", line)
		surplus[line]++
	}
	for line, count := range surplus {
		require.GreaterOrEqual(f.t, count, 0, "lost: %.200q", line)
		duplicates += count
	}
	return duplicates
}

// requireEachOnce lets the Follower finish, and requires that it delivered each line once and complained of nothing.
func (f *fixture) requireEachOnce() {
	f.t.Helper()
	f.settle()
	require.Zero(f.t, f.duplicates(), "duplicates")
	assert.Empty(f.t, f.logged.All())
	assert.Empty(f.t, f.lastStatus().Problems)
	assert.Zero(f.t, f.lastStatus().UnreadBytes, "unread bytes")
	assert.Zero(f.t, f.lostBytes(), "lost bytes")
}
