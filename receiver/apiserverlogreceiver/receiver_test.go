package apiserverlogreceiver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadata"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadatatest"
)

const (
	header  = "I0407 00:52:13.503100       1 a.go:1] "
	opening = header + `Trace[1]: "Get" url:/x (07-Apr-2019 00:52:12.103) (total time: 1400ms):`
	end     = "Trace[1]: [1.4s] [1.4s] END"
)

type fixture struct {
	*testing.T
	path     string
	config   *Config
	settings receiver.Settings
	sink     consumertest.LogsSink
}

func newFixture(t *testing.T, text string) *fixture {
	f := &fixture{T: t, path: filepath.Join(t.TempDir(), "0.log"), config: defaultConfig().(*Config), settings: receivertest.NewNopSettings(metadata.Type)}
	f.config.Include, f.config.StartAt, f.config.PollInterval = []string{f.path + "*"}, "beginning", 5*time.Millisecond
	f.config.ForceFlushPeriod = time.Hour
	f.write(text)
	return f
}

func (f *fixture) write(text string) {
	file, err := os.OpenFile(f.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(f, err)
	_, err = file.WriteString(text)
	require.NoError(f, errors.Join(err, file.Close()))
}

// start runs the receiver. before sees each batch first, and can refuse it.
func (f *fixture) start(before func(plog.Logs) error) {
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if before != nil {
			if err := before(logs); err != nil {
				return err
			}
		}
		return f.sink.ConsumeLogs(ctx, logs)
	})
	require.NoError(f, err)
	r, err := NewFactory().CreateLogs(f.Context(), f.settings, f.config, next)
	require.NoError(f, err)
	require.NoError(f, r.Start(f.Context(), componenttest.NewNopHost()))
	f.Cleanup(func() { require.NoError(f, r.Shutdown(context.Background())) })
}

func (f *fixture) await(records int) logtest.Output {
	f.Helper()
	require.Eventually(f, func() bool { return f.sink.LogRecordCount() >= records }, 30*time.Second, time.Millisecond)
	return logtest.Gather(f.sink.AllLogs(), nil)
}

// parsed waits for records, and parses them as the processor would.
func (f *fixture) parsed(records int) logtest.Output {
	f.await(records)
	for _, logs := range f.sink.AllLogs() {
		for _, resource := range logs.ResourceLogs().All() {
			new(record.Parser).ParseEntries(resource.Resource(), resource.ScopeLogs().At(0), clock.Settings{}, time.Now(), nil)
		}
	}
	return f.await(records)
}

func TestABlockIsHandedOnWholeAtItsEnd(t *testing.T) {
	const cri = "2019-04-07T00:52:13.6Z stderr "
	f := newFixture(t, cri+"F "+header+"first\n"+cri+"P "+opening[:50]+"\n")
	f.config.Resource = map[string]string{"k8s.node.name": "n1", "unset": ""}
	f.start(nil)
	f.await(1)
	f.write(cri + "F " + opening[50:] + "\n")
	assert.Never(t, func() bool { return f.sink.LogRecordCount() > 1 }, 50*time.Millisecond, time.Millisecond)
	f.write(cri + "F " + end + "\n")
	out := f.await(2)
	assert.Equal(t, []string{header + "first", opening + "\n" + end}, out.Texts())
	assert.Equal(t, "2019-04-07T00:52:13.6Z", out.Records[1].Time())
	assert.Equal(t, logtest.Attributes{"log.file.path": f.path, "k8s.node.name": "n1"}, out.Records[1].Resource.AsRaw())
	assert.Equal(t, record.StageEntry, record.Stage(f.sink.AllLogs()[0].ResourceLogs().At(0).ScopeLogs().At(0)))
}

func TestAStalledEntryArrivesAsMarkedPieces(t *testing.T) {
	for _, pieces := range [][2]string{{opening + "\n", end + "\n"}, {header + "half a l", "ine\n"}} {
		f := newFixture(t, header+"first\n")
		f.config.ForceFlushPeriod = 20 * time.Millisecond
		f.start(nil)
		f.await(1)
		time.Sleep(20 * time.Millisecond) // A file's time has the kernel's coarse clock.
		f.write(pieces[0])
		f.await(2)
		f.write(pieces[1])
		for i, r := range f.await(3).Records[1:] {
			assert.Equal(t, strings.TrimSpace(pieces[i]), r.Text())
			assert.Equal(t, "true", logtest.Get(r.Attributes(), "apiserver.log.incomplete"))
		}
	}
}

func TestItGivesWhatTheCommandGives(t *testing.T) {
	log := logtest.Read(t, logtest.Testdata("recorded/v1.25.3-text-v3.log"))
	forms := map[string]string{"flattened": strings.ReplaceAll(log, "\n", " "), "no final newline": "\uFEFF" + strings.TrimSpace(log)}
	for _, wrapper := range logtest.Wrappers {
		forms[wrapper.Name] = wrapper.Wrap(log)
	}
	for name, text := range forms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, f := logtest.Convert(t, text), newFixture(t, text)
			f.config.ForceFlushPeriod = 300 * time.Millisecond
			f.start(nil)
			assert.Equal(t, want.RecordLines(), f.parsed(len(want.Records)).RecordLines())
		})
	}
}

func TestWhatAFileHasShownLastsFromPollToPoll(t *testing.T) {
	f := newFixture(t, "==> kubelet <==\n"+header+"before the block\n"+opening+"\n")
	f.start(nil)
	f.await(2)
	f.write(end + "\n")
	f.await(3)
	require.NoError(t, os.Rename(f.path, f.path+".1"))
	f.path += ".1"
	f.write(header + "after a rename\n")
	for _, r := range f.parsed(4).Records[1:] {
		assert.Equal(t, "2019-04-07T00:52:13.5031Z", r.Time())
		assert.Equal(t, "kubelet", logtest.Get(r.Resource, "service.name"))
	}
}

func TestARetryGetsAFreshBatch(t *testing.T) {
	f, tries := newFixture(t, header+"a\n"), 0
	f.start(func(logs plog.Logs) error {
		if tries++; tries > 2 {
			return nil
		}
		logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body().SetStr("changed")
		return errors.New("busy")
	})
	assert.Equal(t, []string{header + "a"}, f.await(1).Texts())
}

func TestAPermanentRefusalIsCountedAndPassed(t *testing.T) {
	f, telemetry := newFixture(t, header+"bad\n"), componenttest.NewTelemetry()
	t.Cleanup(func() { require.NoError(t, telemetry.Shutdown(context.Background())) })
	f.settings = metadatatest.NewSettings(telemetry)
	var once sync.Once
	f.start(func(plog.Logs) (err error) {
		once.Do(func() {
			f.write(header + "good\n")
			err = consumererror.NewPermanent(errors.New("no"))
		})
		return err
	})
	assert.Equal(t, []string{header + "good"}, f.await(1).Texts())
	metadatatest.AssertEqualReceiverApiserverLogDroppedEntries(t, telemetry, []metricdata.DataPoint[int64]{{Value: 1}}, metricdatatest.IgnoreTimestamp())
}

func TestCopyTruncateWhileThePipelineBlocksLosesNothing(t *testing.T) {
	const entries = 100_000 // More than one callback reads.
	lines := func(from int) string {
		var text strings.Builder
		for i := range entries {
			fmt.Fprintf(&text, "%s%d\n", header, from+i)
		}
		return text.String()
	}
	f := newFixture(t, lines(0))
	var once sync.Once
	f.start(func(plog.Logs) error {
		once.Do(func() {
			assert.NoError(t, os.WriteFile(f.path+".1", []byte(lines(0)), 0o600))
			assert.NoError(t, os.WriteFile(f.path, []byte(lines(entries)), 0o600))
		})
		return nil
	})
	seen := map[string]bool{}
	for read := 0; len(seen) < 2*entries; {
		texts := f.await(read + 2*entries - len(seen)).Texts()
		for _, text := range texts[read:] {
			seen[text] = true
		}
		read = len(texts)
	}
	assert.Len(t, seen, 2*entries)
}

func TestUTF16IsNamedAndPassedOn(t *testing.T) {
	f := newFixture(t, "\xff\xfeI\x000\x00\n")
	core, logged := observer.New(zap.WarnLevel)
	f.settings.Logger = zap.New(core)
	f.start(nil)
	assert.Equal(t, []string{"\uFFFDI\x000\x00"}, f.await(1).Texts())
	assert.Equal(t, 1, logged.FilterMessageSnippet("UTF-16").Len())
}

func TestABadSettingIsNamed(t *testing.T) {
	for key, damage := range map[string]func(*Config){
		"include":            func(c *Config) { c.Include = nil },
		"exclude":            func(c *Config) { c.Exclude = []string{"["} },
		"start_at":           func(c *Config) { c.StartAt = "middle" },
		"poll_interval":      func(c *Config) { c.PollInterval = 0 },
		"force_flush_period": func(c *Config) { c.ForceFlushPeriod = -1 },
	} {
		config := newFixture(t, "").config
		require.NoError(t, config.Validate())
		damage(config)
		require.ErrorContains(t, config.Validate(), key)
	}
}

// lineWriter is the contract test's generator: each line holds its own id.
type lineWriter struct {
	*fixture
	count atomic.Int64
}

func (*lineWriter) Start() {}
func (*lineWriter) Stop()  {}

func (w *lineWriter) Generate() []receivertest.UniqueIDAttrVal {
	id := strconv.FormatInt(w.count.Add(1), 10)
	w.write(header + id + "\n")
	return []receivertest.UniqueIDAttrVal{receivertest.UniqueIDAttrVal(id)}
}

func TestConsumeContract(t *testing.T) {
	w := &lineWriter{fixture: newFixture(t, "")}
	// The shim moves each id to where the contract looks, and gives each scenario an empty file.
	shim := receiver.NewFactory(metadata.Type, defaultConfig, receiver.WithLogs(
		func(ctx context.Context, set receiver.Settings, cfg component.Config, next consumer.Logs) (receiver.Logs, error) {
			require.NoError(t, os.Remove(w.path))
			labelled, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
				for _, r := range logtest.Gather([]plog.Logs{logs}, nil).Records {
					r.Attributes().PutStr(receivertest.UniqueIDAttrName, strings.TrimPrefix(r.Text(), header))
				}
				return next.ConsumeLogs(ctx, logs)
			})
			require.NoError(t, err)
			return createLogs(ctx, set, cfg, labelled)
		}, component.StabilityLevelAlpha))
	receivertest.CheckConsumeContract(receivertest.CheckConsumeContractParams{
		T: t, Factory: shim, Signal: pipeline.SignalLogs, Config: w.config, Generator: w, GenerateCount: 1000,
	})
}

func TestARunFromAnOverwrittenFileIsToldFromOneOfARenamedFile(t *testing.T) {
	const old, written = "old start\nold rest\n", "new start\nnew rest\n"
	path, head := newFixture(t, written).path, digestOf([]byte(old[:10]))
	assert.True(t, glanceAt(path).readFromOtherText(path, head, []byte(written[10:]), int64(len(written))))
	assert.False(t, glanceAt(path).readFromOtherText(path, head, []byte(old[10:]), int64(len(old))))
	assert.False(t, glanceAt(path).readFromOtherText(path, digestOf([]byte(written[:10])), []byte(written[10:]), int64(len(written))))
}
