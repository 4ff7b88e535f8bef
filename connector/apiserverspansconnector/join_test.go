package apiserverspansconnector

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/connector/apiserverspansconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func slowDiskLogs() []string {
	folder := logtest.Testdata("incidents/v1.37.2/etcd-slow-disk-busy/")
	return []string{folder + "/etcd.log.gz", folder + "/audit.log.gz"}
}

// inBatches cuts the records of files into read-only batches.
func inBatches(records []logtest.Record, size int) (batches []plog.Logs) {
	for chunk := range slices.Chunk(records, size) {
		logs := plog.NewLogs()
		var scope plog.ScopeLogs
		for i, r := range chunk {
			if i == 0 || !r.Resource.Equal(chunk[i-1].Resource) {
				resource := logs.ResourceLogs().AppendEmpty()
				r.Resource.CopyTo(resource.Resource().Attributes())
				scope = resource.ScopeLogs().AppendEmpty()
			}
			r.CopyTo(scope.LogRecords().AppendEmpty())
		}
		logs.MarkReadOnly()
		batches = append(batches, logs)
	}
	return batches
}

// backend is a traces pipeline that can refuse. Like a real one, it may empty a batch even then.
type backend struct {
	consumertest.TracesSink
	mutex   sync.Mutex
	refusal error
}

func (b *backend) refuse(err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.refusal = err
}

func (b *backend) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.refusal != nil {
		traces.MoveTo(ptrace.NewTraces())
		return b.refusal
	}
	return b.TracesSink.ConsumeTraces(ctx, traces)
}

func (b *backend) output() logtest.Output { return logtest.Gather(nil, b.AllTraces()) }

func startConnector(t *testing.T, change func(*Config)) (connector.Logs, *backend) {
	cfg := defaultConfig().(*Config)
	cfg.Join.Enabled = true
	if change != nil {
		change(cfg)
	}
	require.NoError(t, cfg.Join.Validate())
	next := &backend{}
	c, err := NewFactory().CreateLogsToTraces(t.Context(), connectortest.NewNopSettings(metadata.Type), cfg, next)
	require.NoError(t, err)
	require.NoError(t, c.Start(t.Context(), componenttest.NewNopHost()))
	return c, next
}

func consumeAll(t *testing.T, c connector.Logs, batches []plog.Logs) {
	for _, batch := range batches {
		require.NoError(t, c.ConsumeLogs(t.Context(), batch))
	}
}

func countWithParent(spans []ptrace.Span) (count int) {
	for _, s := range spans {
		if !s.ParentSpanID().IsEmpty() {
			count++
		}
	}
	return count
}

func assertParentsWereSent(t *testing.T, out logtest.Output) {
	for _, s := range out.Spans {
		isParent := func(other ptrace.Span) bool {
			return other.TraceID() == s.TraceID() && other.SpanID() == s.ParentSpanID()
		}
		assert.True(t, s.ParentSpanID().IsEmpty() || slices.ContainsFunc(out.Spans, isParent), s.Name())
	}
}

func TestWithoutTheJoinEachCallIsATraceAtOnce(t *testing.T) {
	converted := logtest.Run(t, logtest.Options{}, slowDiskLogs()[0])
	c, next := startConnector(t, func(cfg *Config) { cfg.Join.Enabled = false })
	consumeAll(t, c, inBatches(converted.Records, len(converted.Records)))
	assert.Len(t, next.output().SpansOfType("etcd"), 99)
	assert.Equal(t, converted.SpanLines(), next.output().SpanLines())
	require.NoError(t, c.Shutdown(t.Context()))
}

func TestConcurrentBatchesGiveTheSpansOfConvert(t *testing.T) {
	oracle := logtest.Testdata("recorded/v1.29.4-oracle")
	for _, paths := range [][]string{slowDiskLogs(), {oracle + ".log", oracle + ".audit.jsonl"}} {
		converted := logtest.Run(t, logtest.Options{}, paths...)
		// Only convert falls back on the HTTP line of a request that was not audited.
		converted.Spans = slices.DeleteFunc(converted.Spans, func(s ptrace.Span) bool { return logtest.Get(s.Attributes(), "client.port") != "" })
		synctest.Test(t, func(t *testing.T) {
			c, next := startConnector(t, nil)
			var running sync.WaitGroup
			for i, batch := range inBatches(converted.Records, 7) {
				running.Go(func() {
					time.Sleep(time.Duration(i%4) * time.Second)
					assert.NoError(t, c.ConsumeLogs(t.Context(), batch))
				})
			}
			running.Wait()
			time.Sleep(75 * time.Second)
			assert.Equal(t, converted.SpanLines(), next.output().SpanLines(), "all is sent before the shutdown")
			require.NoError(t, c.Shutdown(t.Context()))
			assert.Len(t, next.output().Spans, len(converted.Spans))
		})
	}
}

func TestNoSpanIsLostOrRepeated(t *testing.T) {
	converted := logtest.Run(t, logtest.Options{}, slowDiskLogs()...)
	batches := inBatches(converted.Records, 50)
	busy := errors.New("busy")
	for name, run := range map[string]func(*testing.T, connector.Logs, *backend){
		"a shutdown at once": func(t *testing.T, c connector.Logs, _ *backend) { consumeAll(t, c, batches) },
		"an outage while they are due": func(t *testing.T, c connector.Logs, next *backend) {
			consumeAll(t, c, batches)
			next.refuse(busy)
			time.Sleep(5 * time.Minute)
			next.refuse(nil)
		},
		"a refusal during the shutdown": func(t *testing.T, c connector.Logs, next *backend) {
			consumeAll(t, c, batches)
			next.refuse(busy)
			time.AfterFunc(2*time.Second, func() { next.refuse(nil) })
		},
		"batches that are sent again": func(t *testing.T, c connector.Logs, next *backend) {
			next.refuse(busy)
			refused := slices.DeleteFunc(slices.Clone(batches), func(batch plog.Logs) bool { return c.ConsumeLogs(t.Context(), batch) == nil })
			require.NotEmpty(t, refused)
			next.refuse(nil)
			consumeAll(t, c, batches)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, next := startConnector(t, nil)
				run(t, c, next)
				require.NoError(t, c.Shutdown(t.Context()))
				assert.Equal(t, converted.SpanLines(), next.output().SpanLines())
			})
		})
	}
}

func TestSpansThatTheShutdownCannotSendAreReported(t *testing.T) {
	batches := inBatches(logtest.Run(t, logtest.Options{}, slowDiskLogs()[0]).Records, 50)
	synctest.Test(t, func(t *testing.T) {
		c, next := startConnector(t, nil)
		consumeAll(t, c, batches)
		next.refuse(errors.New("busy"))
		assert.ErrorContains(t, c.Shutdown(t.Context()), "99 held spans")
	})
}

func TestAnOutageStopsTheReadingOnceTooMuchIsHeld(t *testing.T) {
	batches := inBatches(logtest.Run(t, logtest.Options{}, slowDiskLogs()[0]).Records, 10)
	synctest.Test(t, func(t *testing.T) {
		c, next := startConnector(t, func(cfg *Config) { cfg.Join.MaxHeld = 20 })
		next.refuse(errors.New("busy"))
		first := slices.IndexFunc(batches, func(batch plog.Logs) bool { return errors.Is(c.ConsumeLogs(t.Context(), batch), errBacklog) })
		require.Positive(t, first)
		next.refuse(nil)
		for _, batch := range batches[first:] {
			time.Sleep(2 * time.Second)
			require.NoError(t, c.ConsumeLogs(t.Context(), batch))
		}
		require.NoError(t, c.Shutdown(t.Context()))
		assert.Len(t, next.output().Spans, 99)
	})
}

func TestACallNamesOnlyAParentThatWasSent(t *testing.T) {
	batches := inBatches(logtest.Run(t, logtest.Options{}, slowDiskLogs()...).Records, 50)
	f := func(change func(*Config), refusal error) (withParent int) {
		c, next := startConnector(t, change)
		next.refuse(refusal)
		consumeAll(t, c, batches)
		next.refuse(nil)
		require.NoError(t, c.Shutdown(t.Context()))
		assertParentsWereSent(t, next.output())
		assert.Len(t, next.output().SpansOfType("etcd"), 99)
		return countWithParent(next.output().Spans)
	}
	all := f(nil, nil)
	assert.Greater(t, all, 50)
	assert.Equal(t, all, f(func(cfg *Config) { cfg.RequestSpans.ParentBlocks = true }, nil))
	assert.Less(t, f(func(cfg *Config) { cfg.RequestSpans.MinDuration = 2 * time.Second }, nil), all)
	assert.Zero(t, f(func(cfg *Config) { cfg.RequestSpans.Source = sourceNone }, nil))
	assert.Zero(t, f(nil, consumererror.NewPermanent(errors.New("too large"))))
}

func TestJoinSettingsAreCheckedOnlyIfUsed(t *testing.T) {
	require.NoError(t, (&JoinConfig{}).Validate())
	err := (&JoinConfig{Enabled: true, MaxWait: -1}).Validate()
	for _, setting := range []string{"wait:", "max_wait:", "max_held:"} {
		assert.ErrorContains(t, err, setting)
	}
}
