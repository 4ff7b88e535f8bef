package apiserverlogprocessor

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/processor/apiserverlogprocessor/internal/metadatatest"
)

const (
	header  = "I0407 00:52:13.503100       1 a.go:1] "
	opening = header + `Trace[1]: "Get" url:/x (07-Apr-2019 00:52:12.103) (total time: 1400ms):`
	end     = "Trace[1]: [1.4s] [1.4s] END"
)

type has = logtest.Attributes

type fixture struct {
	*testing.T
	processor.Logs
	sink      consumertest.LogsSink
	telemetry *componenttest.Telemetry
	logged    *observer.ObservedLogs
	// refuse, if set, answers in place of the sink.
	refuse func(plog.Logs) error
}

func start(t *testing.T, config Config) *fixture {
	f := &fixture{T: t, telemetry: componenttest.NewTelemetry()}
	if config.ForceFlushPeriod == 0 {
		config.ForceFlushPeriod = time.Hour
	}
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if f.refuse != nil {
			return f.refuse(logs)
		}
		return f.sink.ConsumeLogs(ctx, logs)
	})
	require.NoError(t, err)
	core, logged := observer.New(zap.WarnLevel)
	f.logged = logged
	settings := metadatatest.NewSettings(f.telemetry)
	settings.Logger = zap.New(core)
	f.Logs, err = NewFactory().CreateLogs(t.Context(), settings, &config, next)
	require.NoError(t, err)
	require.NoError(t, f.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() {
		require.NoError(t, errors.Join(f.Shutdown(context.Background()), f.telemetry.Shutdown(context.Background())))
	})
	return f
}

// runAt runs a test on a fake clock that starts at a given time.
func runAt(t *testing.T, now string, test func(*testing.T)) {
	at, err := time.Parse(time.RFC3339, now)
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(at))
		test(t)
	})
}

// advance moves the fake clock on, and lets the flush timer do all that is then due.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// batch makes a record of each body, with the same attributes.
func batch[Body any](attributes has, bodies ...Body) plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, body := range bodies {
		r := records.AppendEmpty()
		err := errors.Join(r.Body().FromRaw(body), r.Attributes().FromRaw(attributes))
		if err != nil {
			panic(err)
		}
	}
	return logs
}

func (f *fixture) send(logs plog.Logs) { require.NoError(f, f.ConsumeLogs(f.Context(), logs)) }

func (f *fixture) output() logtest.Output {
	var traces []ptrace.Traces
	for _, logs := range f.sink.AllLogs() {
		traces = append(traces, span.Options{FromHTTPLog: true, MinDuration: request.Slow}.FromLogs(logs))
	}
	return logtest.Gather(f.sink.AllLogs(), traces)
}

func (f *fixture) finish() logtest.Output {
	require.NoError(f, f.Shutdown(f.Context()))
	return f.output()
}

// metric returns a metric's values by their one label.
func (f *fixture) metric(name string) map[string]int64 {
	m, err := f.telemetry.GetMetric("otelcol_processor_apiserver_log_" + name)
	require.NoError(f, err)
	values := map[string]int64{}
	for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
		label, _ := point.Attributes.Get(0)
		values[label.Value.AsString()] = point.Value
	}
	return values
}

func recordedLines(t *testing.T, name string) (log string, lines []string) {
	log = logtest.Read(t, logtest.Testdata("recorded/"+name+".log"))
	return log, strings.Split(strings.TrimSuffix(log, "\n"), "\n")
}

func TestEveryBatchSizeGivesTheSameSpans(t *testing.T) {
	// The command looks ahead for a log's year. The processor cannot look past its batch, so it takes
	// the year from the present until a block prints one. The two agree soon after a log was written.
	runAt(t, "2026-12-31T00:00:00Z", testEveryBatchSize)
}

func testEveryBatchSize(t *testing.T) {
	for _, name := range []string{"v1.17.2-text-v3", "v1.20.3-text", "v1.22.4-json", "v1.25.3-text-v3", "v1.29.4-text"} {
		log, _ := recordedLines(t, name)
		want := logtest.Convert(t, log)
		forms := map[string]string{"plain": log}
		for _, wrapper := range logtest.Wrappers {
			if wrapper.Document == nil && (name == "v1.29.4-text" || wrapper.Name == "CRI") {
				forms[wrapper.Name] = wrapper.Wrap(log)
			}
		}
		for form, text := range forms {
			for _, size := range []int{1, 2, 3, 7, 100, 1 << 20} {
				f := start(t, Config{})
				for lines := range slices.Chunk(strings.Split(strings.TrimSuffix(text, "\n"), "\n"), size) {
					f.send(batch(nil, lines...))
				}
				require.Equal(t, want.SpanLines(), f.finish().SpanLines(), "%s, %s, %d lines a batch", name, form, size)
			}
		}
	}
}

func TestAnyBodyGivesTheSameRecords(t *testing.T) {
	log, lines := recordedLines(t, "v1.29.4-text")
	want := logtest.Convert(t, log)
	each := func(body func(line string) any) (bodies []any) {
		for _, line := range lines {
			bodies = append(bodies, body(line))
		}
		return bodies
	}
	forms := map[string][]any{
		"a whole log": {log},
		"bytes":       each(func(line string) any { return []byte(line + "\n") }),
		"log":         each(func(line string) any { return has{"log": line} }),
		"message":     each(func(line string) any { return has{"message": line} }),
		"MESSAGE":     each(func(line string) any { return has{"MESSAGE": []byte(line)} }),
	}
	for _, wrapper := range logtest.Wrappers {
		if wrapper.Document != nil {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, err := w.Write([]byte(wrapper.Wrap(log)))
			require.NoError(t, errors.Join(err, w.Close()))
			forms[wrapper.Name] = []any{packed.Bytes()}
		}
	}
	for name, bodies := range forms {
		f := start(t, Config{})
		f.send(batch(nil, bodies...))
		assert.Equal(t, want.RecordLines(), f.output().RecordLines(), name)
	}
	f := start(t, Config{})
	f.send(batch(nil, strings.ReplaceAll(log, "\n", " ")))
	assert.Len(t, f.output().Records, len(want.Records))
}

func TestWhatIsNotUnderstoodPassesUnchanged(t *testing.T) {
	bodies := []any{"hello ", "two\n\nlines\n", "", nil, int64(7), []byte{0xff, 0}, []byte{0x1f, 0x8b}, has{"a": "b"}, has{"log": "c", "d": true}, []any{"e"}}
	f := start(t, Config{})
	f.send(batch(has{"k": "v"}, bodies...))
	var got []any
	for _, r := range f.output().Records {
		got = append(got, r.Body().AsRaw())
		assert.Equal(t, has{"k": "v"}, r.Attributes().AsRaw())
	}
	assert.Equal(t, bodies, got)
	assert.Equal(t, map[string]int64{"unknown": int64(len(bodies))}, f.metric("entries"))
}

func TestWhatCameInIsKept(t *testing.T) {
	f := start(t, Config{KeepOriginal: true})
	first := batch(has{"team": "a"}, has{"log": opening, "kubernetes": has{"container_name": "kube-scheduler"}})
	first.ResourceLogs().At(0).Resource().Attributes().PutStr("cloud.region", "r")
	second := plog.NewLogs()
	first.CopyTo(second)
	second.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body().Map().PutStr("log", end)
	f.send(first)
	f.send(second)
	r := f.output().Records[0]
	assert.Subset(t, r.Attributes().AsRaw(), has{"team": "a", "kubernetes": has{"container_name": "kube-scheduler"}, "log.record.original": opening + "\n" + end})
	assert.Subset(t, r.Resource.AsRaw(), has{"cloud.region": "r", "service.name": "kube-scheduler"})
}

func TestADecodedJSONLineIsRead(t *testing.T) {
	f := start(t, Config{})
	f.send(batch(nil, has{"ts": 1775523133503.1, "v": 0, "msg": "m", "message": "a pair", "err": "e", "caller": "a.go:1"}))
	r := f.output().Records[0]
	assert.Equal(t, []string{"m", "2026-04-07T00:52:13.5031Z", "e", "INFO"}, []string{r.Text(), r.Time(), logtest.Get(r.Attributes(), "klog.err"), r.SeverityText()})
}

func TestALineThatQuotesAnotherLogIsOneRecord(t *testing.T) {
	f := start(t, Config{})
	quoting := "reply: F" + header[1:] + "boom"
	f.send(batch(nil, header+"a "+header+"b", header+quoting, header+"c "+header+"d "+header+"e"))
	assert.Equal(t, []string{"a", "b", quoting, "c", "d", "e"}, f.output().Texts())
}

func TestAShippersCopiesOfAuditObjectsAreDropped(t *testing.T) {
	const event = `{"kind":"Event","auditID":"a","stage":"Panic","requestObject":{"data":"hunter2"}}`
	f := start(t, Config{})
	f.send(batch(has{"log.record.original": event}, has{"log": event, "requestObject": has{"data": "hunter2"}}))
	assert.Equal(t, "apiserver.audit", f.output().Records[0].EventName())
	assert.NotContains(t, f.output().RecordLines()[0], "hunter2")
}

func TestParsedRecordsAreNotParsedAgain(t *testing.T) {
	first := start(t, Config{})
	second := start(t, Config{})
	first.send(batch(nil, header+fmt.Sprintf("%q", header+"inner")))
	mixed := batch(nil, header+"raw")
	first.sink.AllLogs()[0].ResourceLogs().At(0).CopyTo(mixed.ResourceLogs().AppendEmpty())
	second.send(mixed)
	assert.ElementsMatch(t, []string{header + "inner", "raw"}, second.output().Texts())
}

func TestSourcesAreNeverMixed(t *testing.T) {
	f := start(t, Config{})
	for _, line := range []string{opening, `Trace[1]: ---"%s" 1ms (00:52:12.104)`, end, header + `"m" k=<`, "\t%s", " >"} {
		for i, path := range []string{"a", "b"} {
			f.send(batch(has{"path": path, "time": fmt.Sprint(line, i)}, strings.ReplaceAll(line, "%s", path)))
		}
	}
	out := f.output()
	require.Len(t, out.Records, 4)
	assert.Equal(t, []string{"Get 0s+1.4s", "a 0s+1ms", "Get 0s+1.4s", "b 0s+1ms"}, out.Timeline())
	assert.Subset(t, out.Records[3].Attributes().AsRaw(), has{"path": "b", "klog.k": "b"})
}

func TestBlocksOfUnnamedSourcesMeetByNumber(t *testing.T) {
	f := start(t, Config{})
	var want logtest.Output
	var senders sync.WaitGroup
	for _, name := range []string{"v1.17.2-text-v3", "v1.25.3-text-v3", "v1.29.4-text"} {
		log, _ := recordedLines(t, name)
		// A line with no number has nothing to go by.
		var lines []string
		for line := range strings.Lines(log) {
			if strings.Contains(line, "Trace[") && !strings.Contains(line, "HTTP\"") && !strings.Contains(line, "httplog") && !strings.Contains(line, "policy") {
				lines = append(lines, line)
			}
		}
		want.Spans = append(want.Spans, logtest.Convert(t, strings.Join(lines, "")).Spans...)
		senders.Go(func() {
			for _, line := range lines {
				assert.NoError(t, f.ConsumeLogs(t.Context(), batch(nil, line)))
			}
		})
	}
	senders.Wait()
	assert.Equal(t, want.SpanLines(), f.finish().SpanLines())
}

func TestFragmentsThatAShipperDidNotJoin(t *testing.T) {
	f := start(t, Config{})
	f.send(batch(has{"logtag": "P"}, header+"one", " and a half"))
	f.send(batch(has{"logtag": "F"}, " and the rest"))
	f.send(batch(has{"logtag": "P"}, header+"joined already"))
	f.send(batch(has{"logtag": "F"}, header+"next"))
	assert.Equal(t, []string{"one and a half and the rest", "joined already", "next"}, f.output().Texts())

	long := strings.Repeat("x", 20_000)
	f.send(batch(has{"logtag": "P"}, header+long, long))
	f.send(batch(has{"logtag": "P", "log.iostream": "stderr"}, header+"short", "second line"))
	assert.Equal(t, []string{long + "\n" + long, "short\nsecond line"}, f.finish().Texts()[3:])
}

func TestARetriedBatchNeitherLosesNorDoublesLines(t *testing.T) {
	log, lines := recordedLines(t, "v1.29.4-text")
	f := start(t, Config{Year: 2026})
	busy := errors.New("busy")
	for chunk := range slices.Chunk(lines, 3) {
		logs := batch(nil, chunk...)
		offered := false
		f.refuse = func(parsed plog.Logs) error {
			offered = true
			return consumererror.NewLogs(busy, parsed)
		}
		err := f.ConsumeLogs(t.Context(), logs)
		f.refuse = nil
		if offered {
			require.ErrorIs(t, err, busy)
			require.NotErrorAs(t, err, new(consumererror.Logs), "the error must not offer parsed records for a retry")
			f.send(logs)
		}
	}
	assert.Equal(t, logtest.Convert(t, log).SpanLines(), f.finish().SpanLines())
	assert.EqualValues(t, len(f.output().SpansOfType("block")), f.metric("entries")["block"])
	assert.Equal(t, map[string]int64{"": 0}, f.metric("held"))
}

func TestAnUnfinishedBlockIsHandedOnInTimeAndAtShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const period = 5 * time.Second
		timed := start(t, Config{ForceFlushPeriod: period})
		stopped := start(t, Config{})
		timed.send(batch(nil, opening))
		stopped.send(batch(nil, opening))

		advance(period - time.Millisecond)
		require.Zero(t, timed.sink.LogRecordCount())
		advance(time.Millisecond)
		require.Equal(t, 1, timed.sink.LogRecordCount())

		assert.Zero(t, stopped.sink.LogRecordCount())
		assert.Greater(t, stopped.metric("held")[""], int64(len(opening)-1))
		for _, f := range []*fixture{timed, stopped} {
			assert.Equal(t, "true", logtest.Get(f.finish().Spans[0].Attributes(), "apiserver.log.incomplete"))
			assert.Equal(t, map[string]int64{"": 1}, f.metric("incomplete_blocks"))
		}
	})
}

func TestARefusedFlushIsRetriedAndWarnedOfOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, Config{ForceFlushPeriod: time.Second})
		refusals := 0
		f.refuse = func(logs plog.Logs) error {
			if refusals == 3 {
				return f.sink.ConsumeLogs(t.Context(), logs)
			}
			refusals++
			return errors.New("busy")
		}
		f.send(batch(nil, opening))
		advance(time.Minute)

		assert.Equal(t, 1, f.sink.LogRecordCount())
		assert.Equal(t, map[string]int64{"block": 1}, f.metric("entries"))
		require.Equal(t, 1, f.logged.Len())
		assert.Equal(t, zap.WarnLevel, f.logged.All()[0].Level)
	})
}

func TestAFlushThatIsRefusedForGoodIsCountedAsDropped(t *testing.T) {
	f := start(t, Config{})
	f.send(batch(nil, opening))
	f.refuse = func(plog.Logs) error { return consumererror.NewPermanent(errors.New("malformed")) }

	assert.Empty(t, f.finish().Records)
	assert.Equal(t, map[string]int64{"": 1}, f.metric("dropped_entries"))
	assert.Equal(t, map[string]int64{"": 0}, f.metric("held"))
	assert.Equal(t, 1, f.logged.FilterLevelExact(zap.ErrorLevel).Len())
}

func TestWhatIsHeldIsBounded(t *testing.T) {
	for reached, c := range map[limit.Name]struct {
		count int
		next  func(i int) plog.Logs
	}{
		limit.SourceCount: {3 * limit.Sources, func(i int) plog.Logs { return batch(has{"path": fmt.Sprint(i)}, opening) }},
		limit.HeldSize: {80, func(i int) plog.Logs {
			return batch(has{"path": fmt.Sprint(i)}, header+"\"m\" k=<\n\t"+strings.Repeat("x", limit.EntryBytes/2))
		}},
		limit.OpenCount: {2 * limit.OpenEntries, func(i int) plog.Logs { return batch(nil, strings.Replace(opening, "[1]", fmt.Sprint([]int{i}), 1)) }},
	} {
		f := start(t, Config{})
		for i := range c.count {
			f.send(c.next(i))
		}
		early := f.output().Records
		require.NotEmpty(t, early, reached)
		assert.Equal(t, string(reached), logtest.Get(early[0].Attributes(), "apiserver.log.limit"))
		assert.Equal(t, map[string]int64{string(reached): int64(len(early))}, f.metric("limits_reached"))
		assert.LessOrEqual(t, f.metric("held")[""], int64(limit.HeldBytes))
		assert.Len(t, f.finish().Records, c.count)
	}
}

func TestWhatABatchUnfoldsIntoIsBounded(t *testing.T) {
	var bomb bytes.Buffer
	w := gzip.NewWriter(&bomb)
	_, err := w.Write(make([]byte, limit.InflatedBytes+1))
	require.NoError(t, errors.Join(err, w.Close()))
	wide := has{"log": header + "m"}
	for i := range limit.Pairs {
		wide[fmt.Sprint(i)] = ""
	}
	f := start(t, Config{})
	bodies := []any{header + "\"m\"\n" + strings.Repeat("x\n", limit.BatchEntries), bomb.Bytes(), wide}
	f.send(batch(nil, bodies...))
	require.Len(t, f.output().Records, len(bodies))
	for i, r := range f.output().Records {
		assert.True(t, assert.ObjectsAreEqual(bodies[i], r.Body().AsRaw()))
	}
	assert.Equal(t, map[string]int64{"batch_size": 2, "pairs": 1}, f.metric("limits_reached"))
}

func TestYearAndZoneBehindAShipper(t *testing.T) {
	// An ordinary day, both sides of New Year, and a leap day.
	for _, now := range []string{"2026-07-15T12:00:00Z", "2026-12-31T23:50:00Z", "2027-01-01T00:10:00Z", "2028-02-29T12:00:00Z"} {
		t.Run(now, func(t *testing.T) { runAt(t, now, testYearAndZone) })
	}
}

func testYearAndZone(t *testing.T) {
	now := time.Now().UTC()
	f := func(config Config, attributes has, timestamp, klogClock, want time.Time) {
		t.Helper()
		p := start(t, config)
		logs := batch(attributes, "I"+klogClock.Format("0102 15:04:05.000000")+"       1 a.go:1] x")
		if !timestamp.IsZero() {
			logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).SetTimestamp(pcommon.NewTimestampFromTime(timestamp))
		}
		p.send(logs)
		assert.Equal(t, want, p.output().Records[0].Timestamp().AsTime())
	}
	const india = 330 * time.Minute
	old := time.Date(2019, 11, 3, 12, 0, 0, 0, time.UTC)
	var none time.Time
	f(Config{}, nil, none, now.AddDate(0, 0, -200), now.AddDate(0, 0, -200))
	f(Config{}, nil, old, old.Add(india), old)
	f(Config{}, has{"time": "2019-11-03T12:00:00.1Z"}, now, old.Add(india), old)
	f(Config{}, has{"__REALTIME_TIMESTAMP": "1572782400000001"}, now, old, old)
	f(Config{}, nil, now, now.Add(india), now)
	f(Config{}, nil, now, now.Add(-31*time.Minute), now.Add(-31*time.Minute)) // A backlog, not a zone.
	f(Config{Year: 2019, Timezone: "+05:30"}, nil, now, old.Add(india), old)
}

func TestABadSettingIsNamed(t *testing.T) {
	for key, config := range map[string]Config{
		"timezone":           {Timezone: "Mars/Olympus", ForceFlushPeriod: 1},
		"year":               {Year: 26, ForceFlushPeriod: 1},
		"force_flush_period": {},
	} {
		require.ErrorContains(t, config.Validate(), key+": ")
	}
}
