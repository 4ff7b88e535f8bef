package apiserverlogprocessor

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/connector/apiserverincidentsconnector"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/metric"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// findings is all that the connectors make of some logs.
type findings struct {
	incidents []string
	series    []string
	// bytes is the size of the records in OTLP's protobuf.
	bytes int
}

func readLog(t *testing.T, path string) string {
	text := logtest.Read(t, path)
	if !strings.HasPrefix(text, "\x1f\x8b") {
		return text
	}
	reader, err := gzip.NewReader(strings.NewReader(text))
	require.NoError(t, err)
	unzipped, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(unzipped)
}

func findIn(t *testing.T, mode string, paths []string) (found findings) {
	// The recordings are from 2026, and their text logs print no year.
	runAt(t, "2026-12-31T00:00:00Z", func(t *testing.T) {
		var incidents consumertest.LogsSink
		factory := apiserverincidentsconnector.NewFactory()
		diagnosis, err := factory.CreateLogsToLogs(t.Context(), connectortest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig(), &incidents)
		require.NoError(t, err)
		require.NoError(t, diagnosis.Start(t.Context(), componenttest.NewNopHost()))
		totals := metric.NewTotals(metric.Options{FromAudit: true, FromHTTPLog: true, MaxCalls: 2000, SlowAfter: request.Slow})

		f := start(t, Config{RoutineRequests: mode})
		f.refuse = func(logs plog.Logs) error {
			// The connectors get what has passed through OTLP.
			encoded, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
			require.NoError(t, err)
			found.bytes += len(encoded)
			logs, err = new(plog.ProtoUnmarshaler).UnmarshalLogs(encoded)
			require.NoError(t, err)
			totals.Add(logs, time.Now())
			return diagnosis.ConsumeLogs(t.Context(), logs)
		}
		for _, path := range paths {
			asEntries(readLog(t, path), func(logs plog.Logs) {
				for _, resource := range logs.ResourceLogs().All() {
					resource.Resource().Attributes().PutStr(attr.FilePath, path)
				}
				f.send(logs)
			})
		}
		advance(5 * time.Minute)
		require.NoError(t, diagnosis.Shutdown(context.Background()))

		for _, r := range logtest.Gather(incidents.AllLogs(), nil).Records {
			found.incidents = append(found.incidents, fmt.Sprint(r.EventName(), r.Timestamp(), r.Text(), r.Attributes().AsRaw()))
		}
		found.series = seriesOf(totals)
	})
	return found
}

func seriesOf(totals *metric.Totals) (series []string) {
	for _, m := range totals.CollectLast(time.Now()).ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
		if m.Name() != attr.MetricRequestDuration {
			for _, point := range m.Sum().DataPoints().All() {
				series = append(series, fmt.Sprint(point.Attributes().AsRaw(), point.IntValue()))
			}
			continue
		}
		for _, point := range m.Histogram().DataPoints().All() {
			series = append(series, fmt.Sprint(point.Attributes().AsRaw(), point.BucketCounts().AsRaw(), point.Sum(), point.Exemplars().Len()))
		}
	}
	return series
}

func checkBothModes(t *testing.T, truthFiles []string) {
	var incidents, keptBytes, countedBytes int
	for _, truth := range truthFiles {
		paths, err := filepath.Glob(filepath.Join(filepath.Dir(truth), "*.log*"))
		require.NoError(t, err)
		kept := findIn(t, "keep", paths)
		counted := findIn(t, "count", paths)
		assert.Equal(t, kept.incidents, counted.incidents, truth)
		assert.ElementsMatch(t, kept.series, counted.series, truth)
		t.Logf("%s: count sends %d%% of the bytes", filepath.Dir(truth), 100*counted.bytes/kept.bytes)
		incidents += len(kept.incidents)
		keptBytes += kept.bytes
		countedBytes += counted.bytes
	}
	assert.Greater(t, incidents, len(truthFiles), "most recordings have an incident, which starts and ends")
	assert.Less(t, countedBytes, keptBytes*9/10)
}

func TestBothModesGiveTheSameIncidentsAndMetrics(t *testing.T) {
	truthFiles, err := filepath.Glob(logtest.Testdata("incidents/*/*/truth.json"))
	require.NoError(t, err)
	checkBothModes(t, truthFiles)
}

func TestBothModesOnTheCorpus(t *testing.T) {
	checkBothModes(t, logtest.Corpus(t, "incidents/*/*/truth.json"))
}

func TestBothModesWithHTTPLines(t *testing.T) {
	for _, version := range []string{"v1.29.4", "v1.34.3"} {
		paths := []string{logtest.Testdata("recorded/" + version + "-oracle.log"), logtest.Testdata("recorded/" + version + "-oracle.audit.jsonl")}
		kept := findIn(t, "keep", paths)
		counted := findIn(t, "count", paths)
		require.NotEmpty(t, kept.incidents)
		assert.Equal(t, kept.incidents, counted.incidents, version)
		assert.ElementsMatch(t, kept.series, counted.series, version)
	}
}
