package apiserverlogreceiver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadatatest"
)

const (
	header  = "I0407 00:52:13.503100       1 a.go:1] "
	opening = header + `Trace[1]: "Get" url:/x (07-Apr-2019 00:52:12.103) (total time: 1400ms):`
	end     = "Trace[1]: [1.4s] [1.4s] END"
)

// fixture is a receiver of one log, with all that it hands on, logs and counts.
type fixture struct {
	t         *testing.T
	path      string
	config    *Config
	receiver  receiver.Logs
	sink      consumertest.LogsSink
	logged    *observer.ObservedLogs
	telemetry *componenttest.Telemetry
}

// withFixture runs a test on the fake clock of synctest, which moves only when every goroutine waits.
// The number of polls and retries in a stretch of time therefore does not depend on the machine.
func withFixture(t *testing.T, test func(*testing.T, *fixture)) {
	now := time.Now()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(now)) // The fake clock starts in 2000, before any log was written.
		path := filepath.Join(t.TempDir(), "0.log")
		test(t, &fixture{t: t, path: path, config: configFor(path)})
	})
}

func configFor(path string) *Config {
	config := defaultConfig().(*Config)
	config.Include = []string{path + "*"}
	config.StartAt = "beginning"
	return config
}

func appendTo(t *testing.T, path, text string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	_, err = file.WriteString(text)
	require.NoError(t, errors.Join(err, file.Close()))
}

// write appends to the log, and dates the file by the fake clock.
func (f *fixture) write(text string) {
	appendTo(f.t, f.path, text)
	require.NoError(f.t, os.Chtimes(f.path, time.Now(), time.Now()))
}

// start runs the receiver. If there is an intercept, it sees each batch first, and can refuse it.
func (f *fixture) start(intercept func(plog.Logs) error) {
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if intercept != nil {
			if err := intercept(logs); err != nil {
				return err
			}
		}
		return f.sink.ConsumeLogs(ctx, logs)
	})
	require.NoError(f.t, err)

	core, logged := observer.New(zap.WarnLevel)
	f.logged = logged
	f.telemetry = componenttest.NewTelemetry()
	settings := metadatatest.NewSettings(f.telemetry)
	settings.Logger = zap.New(core)

	f.receiver, err = NewFactory().CreateLogs(f.t.Context(), settings, f.config, next)
	require.NoError(f.t, err)
	require.NoError(f.t, f.receiver.Start(f.t.Context(), componenttest.NewNopHost()))
	f.t.Cleanup(func() {
		require.NoError(f.t, f.receiver.Shutdown(context.Background()))
		require.NoError(f.t, f.telemetry.Shutdown(context.Background()))
	})
}

// runFor lets time pass, and returns all the records that have arrived since the start.
func (f *fixture) runFor(d time.Duration) logtest.Output {
	time.Sleep(d)
	synctest.Wait()
	return logtest.Gather(f.sink.AllLogs(), nil)
}

// poll runs the receiver for one poll.
func (f *fixture) poll() logtest.Output {
	return f.runFor(f.config.PollInterval)
}

// flush runs the receiver until it has given up waiting for an unfinished entry.
func (f *fixture) flush() logtest.Output {
	return f.runFor(2 * f.config.ForceFlushPeriod)
}

// parsed parses the records that have arrived, as the processor would.
func (f *fixture) parsed() logtest.Output {
	for _, logs := range f.sink.AllLogs() {
		for _, resource := range logs.ResourceLogs().All() {
			new(record.Parser).ParseEntries(resource.Resource(), resource.ScopeLogs().At(0), clock.Settings{}, time.Now())
		}
	}
	return logtest.Gather(f.sink.AllLogs(), nil)
}
