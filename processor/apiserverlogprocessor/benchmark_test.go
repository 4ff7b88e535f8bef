package apiserverlogprocessor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/processor/apiserverlogprocessor/internal/metadata"
)

// BenchmarkPipeline takes logs from their bytes to spans. `make profile` guides the compiler with it.
func BenchmarkPipeline(b *testing.B) {
	next, err := consumer.NewLogs(func(_ context.Context, logs plog.Logs) error {
		span.Options{FromAudit: true, MinDuration: request.Slow}.FromLogs(logs)
		return nil
	})
	require.NoError(b, err)
	p, err := newProcessor(processortest.NewNopSettings(metadata.Type), NewFactory().CreateDefaultConfig().(*Config), next)
	require.NoError(b, err)
	run := func(name, log string, receive func(log string, emit func(plog.Logs))) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				receive(log, func(logs plog.Logs) { require.NoError(b, p.ConsumeLogs(b.Context(), logs)) })
			}
		})
	}
	inCRI := logtest.Wrappers[0].Wrap
	for _, name := range []string{"v1.20.3-text.log", "v1.29.4-text.log", "v1.34.3-tz.log", "v1.25.3-text-v3.log", "v1.34.3-json-v3.log", "v1.29.4-oracle.audit.jsonl"} {
		log := logtest.Read(b, "../../testdata/recorded/"+name) // logtest.Testdata is lost under -trimpath.
		run(name+"/entries", inCRI(log), asEntries)
		// The recordings are mostly blocks, and a production log is mostly not.
		calm := slices.DeleteFunc(slices.Collect(strings.Lines(log)), func(line string) bool { return line[0] == '{' || strings.Contains(line, "Trace[") })
		if len(calm) > 10 {
			run(name+"/calm entries", inCRI(strings.Repeat(strings.Join(calm, ""), 10)), asEntries)
			run(name+"/calm lines", strings.Join(calm, ""), asLines)
		}
	}
}

// asEntries does the work of the apiserver_log receiver.
func asEntries(log string, emit func(plog.Logs)) {
	now := time.Now()
	reader := read.New("", read.State{Clock: clock.Guess(now)})
	defer reader.Recycle()
	for text := []byte(log); len(text) > 0; {
		n := cmp.Or(entry.Cut(text, true), len(text))
		reader.WriteRun(string(text[:n]))
		text = text[n:]
		for batch := range reader.FullBatches() {
			emit(record.Entries(batch, now))
		}
	}
	reader.Flush()
	for batch := range reader.AllBatches() {
		emit(record.Entries(batch, now))
	}
}

// asLines gives what file_log does with its container operator.
func asLines(log string, emit func(plog.Logs)) {
	for lines := range slices.Chunk(strings.Split(log, "\n"), 100) {
		logs := plog.NewLogs()
		records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
		for _, line := range lines {
			r := records.AppendEmpty()
			r.Body().SetStr(line)
			r.Attributes().PutStr("log.iostream", "stderr")
			r.Attributes().PutStr("log.file.path", "0.log")
			r.Attributes().PutStr("logtag", "F")
		}
		emit(logs)
	}
}
