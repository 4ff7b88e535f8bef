package apiserverincidentsconnector

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/apiserverlog/apiserverlog/connector/apiserverincidentsconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/processor/apiserverlogprocessor"
)

// These tests run in a synctest bubble, whose clock starts in the year 2000 and moves only when all its goroutines wait.

// bothOutputs is a connector in a logs pipeline and in a metrics pipeline.
type bothOutputs struct {
	t       testing.TB
	outputs []connector.Logs
	logs    consumertest.LogsSink
	metrics consumertest.MetricsSink
}

func start(t testing.TB) *bothOutputs {
	c := &bothOutputs{t: t}
	c.startWith(connectortest.NewNopSettings(metadata.Type), &c.logs)
	return c
}

func (c *bothOutputs) startWith(settings connector.Settings, next consumer.Logs) {
	factory := NewFactory()
	cfg := factory.CreateDefaultConfig()
	toMetrics, err := factory.CreateLogsToMetrics(c.t.Context(), settings, cfg, &c.metrics)
	require.NoError(c.t, err)
	toLogs, err := factory.CreateLogsToLogs(c.t.Context(), settings, cfg, next)
	require.NoError(c.t, err)
	c.outputs = []connector.Logs{toMetrics, toLogs}
	for _, output := range c.outputs {
		require.NoError(c.t, output.Start(c.t.Context(), componenttest.NewNopHost()))
	}
	c.t.Cleanup(c.shutdown)
}

func (c *bothOutputs) shutdown() {
	for _, output := range c.outputs {
		require.NoError(c.t, output.Shutdown(context.Background()))
	}
}

// consume gives each batch to both outputs, as the collector does.
func (c *bothOutputs) consume(batches ...plog.Logs) {
	for _, batch := range batches {
		for _, output := range c.outputs {
			require.NoError(c.t, output.ConsumeLogs(c.t.Context(), batch))
		}
	}
}

// follow gives each batch a delay after the time of its last record.
func (c *bothOutputs) follow(batches []plog.Logs, delay time.Duration) {
	for _, batch := range batches {
		time.Sleep(time.Until(lastTimeOf(batch).Add(delay)))
		c.consume(batch)
	}
}

func wait(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

// told is what a record says of an incident.
type told struct {
	ID       string
	Kind     string
	Culprits []string
	Summary  string
	Start    string
	End      string
}

func toldIn(r logtest.Record) told {
	text := func(key string) string { return describe.TextOf(r.Attributes(), key) }
	incident := told{ID: text(attr.IncidentID), Kind: text(attr.IncidentKind), Summary: r.Text(), Start: text(attr.IncidentStart), End: text(attr.IncidentEnd)}
	culprits, _ := r.Attributes().Get(attr.IncidentCulprits)
	for _, name := range culprits.Slice().All() {
		incident.Culprits = append(incident.Culprits, name.Str())
	}
	return incident
}

func toldBy(incidents []diagnose.Incident) (all []told) {
	for _, incident := range incidents {
		one := told{ID: incident.ID, Kind: incident.Kind, Summary: incident.Summary}
		if !incident.Start.IsZero() {
			one.Start = incident.Start.Format(time.RFC3339Nano)
			one.End = incident.End.Format(time.RFC3339Nano)
		}
		for _, culprit := range incident.Culprits {
			one.Culprits = append(one.Culprits, culprit.Name)
		}
		all = append(all, one)
	}
	return all
}

func idsOf(incidents []told) (ids []string) {
	for _, incident := range incidents {
		ids = append(ids, incident.Kind+" "+strings.Join(incident.Culprits, ",")+" "+incident.ID)
	}
	return ids
}

func (c *bothOutputs) records(eventName string) []logtest.Record {
	all := logtest.Gather(c.logs.AllLogs(), nil).Records
	return slices.DeleteFunc(all, func(r logtest.Record) bool { return r.EventName() != eventName })
}

func (c *bothOutputs) told(eventName string) (all []told) {
	for _, r := range c.records(eventName) {
		all = append(all, toldIn(r))
	}
	return all
}

func (c *bothOutputs) started() []told { return c.told(attr.EventIncidentStarted) }
func (c *bothOutputs) ended() []told   { return c.told(attr.EventIncidentEnded) }

func (c *bothOutputs) endings() (endings []string) {
	for _, r := range c.records(attr.EventIncidentEnded) {
		endings = append(endings, describe.TextOf(r.Attributes(), attr.IncidentEndedBy))
	}
	return endings
}

// gauges returns, for each time that the gauge was sent, the kinds that were open. A kind has its cluster's name before it.
func (c *bothOutputs) gauges() (all [][]string) {
	for _, metrics := range c.metrics.AllMetrics() {
		var open []string
		for _, resource := range metrics.ResourceMetrics().All() {
			metric := resource.ScopeMetrics().At(0).Metrics().At(0)
			require.Equal(c.t, "apiserver.incidents.open", metric.Name())
			require.Equal(c.t, len(diagnose.Kinds()), metric.Gauge().DataPoints().Len())
			for _, point := range metric.Gauge().DataPoints().All() {
				name := describe.TextOf(point.Attributes(), clusterName) + " " + describe.TextOf(point.Attributes(), attr.IncidentKind)
				open = append(open, slices.Repeat([]string{strings.TrimSpace(name)}, int(point.IntValue()))...)
			}
		}
		all = append(all, open)
	}
	return all
}

func (c *bothOutputs) openNow() []string {
	all := c.gauges()
	require.NotEmpty(c.t, all)
	return all[len(all)-1]
}

func (c *bothOutputs) everOpen() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.gauges()...))))
}

// read returns the parsed records of a file.
func read(t testing.TB, path string) (batches []plog.Logs) {
	inputs, err := input.Find([]string{path}, nil)
	require.NoError(t, err)
	_, err = otlp.Convert(t.Context(), pipeline.Source{Inputs: inputs}, record.Options{KeepOriginal: true}, func(batch otlp.Batch) error {
		batches = append(batches, batch.Logs)
		return nil
	})
	require.NoError(t, err)
	return batches
}

// countRoutine gives the audit events of a file to the processor again, with routine_requests: count.
func countRoutine(t testing.TB, file []plog.Logs) []plog.Logs {
	records := logtest.Gather(file, nil).Records
	if len(records) == 0 || records[0].EventName() != attr.EventAudit {
		return file
	}
	factory := apiserverlogprocessor.NewFactory()
	cfg := factory.CreateDefaultConfig().(*apiserverlogprocessor.Config)
	cfg.RoutineRequests = "count"
	var sink consumertest.LogsSink
	processor, err := factory.CreateLogs(t.Context(), processortest.NewNopSettings(factory.Type()), cfg, &sink)
	require.NoError(t, err)
	require.NoError(t, processor.Start(t.Context(), componenttest.NewNopHost()))
	for chunk := range slices.Chunk(records, 100) {
		lines := plog.NewLogs()
		resource := lines.ResourceLogs().AppendEmpty()
		chunk[0].Resource.CopyTo(resource.Resource().Attributes())
		scope := resource.ScopeLogs().AppendEmpty()
		for _, r := range chunk {
			scope.LogRecords().AppendEmpty().Body().SetStr(describe.TextOf(r.Attributes(), attr.Original))
		}
		require.NoError(t, processor.ConsumeLogs(t.Context(), lines))
	}
	require.NoError(t, processor.Shutdown(t.Context()))
	return sink.AllLogs()
}

func hasSummary(batches []plog.Logs) bool {
	return slices.ContainsFunc(logtest.Gather(batches, nil).Records, func(r logtest.Record) bool { return r.EventName() == attr.EventSummary })
}

// split makes a batch of each poll's records, as a receiver does that follows the file.
func split(batches []plog.Logs) (small []plog.Logs) {
	const poll = 200 * time.Millisecond
	for _, batch := range batches {
		for _, resource := range batch.ResourceLogs().All() {
			scope := resource.ScopeLogs().At(0)
			var records plog.LogRecordSlice
			var began time.Time
			for i, r := range scope.LogRecords().All() {
				if i == 0 || r.Timestamp().AsTime().Sub(began) > poll {
					began = r.Timestamp().AsTime()
					small = append(small, plog.NewLogs())
					added := small[len(small)-1].ResourceLogs().AppendEmpty()
					resource.Resource().CopyTo(added.Resource())
					scope.Scope().CopyTo(added.ScopeLogs().AppendEmpty().Scope())
					records = added.ScopeLogs().At(0).LogRecords()
				}
				r.CopyTo(records.AppendEmpty())
			}
		}
	}
	return small
}

// interleave puts the batches of several files in the order in which they were written.
func interleave(files ...[]plog.Logs) []plog.Logs {
	type timed struct {
		at    int64
		batch plog.Logs
	}
	var all []timed
	for _, file := range files {
		var at int64
		for _, batch := range split(file) {
			at = max(at, lastTimeOf(batch).UnixNano())
			all = append(all, timed{at, batch})
		}
	}
	slices.SortStableFunc(all, func(a, b timed) int { return cmp.Compare(a.at, b.at) })
	var batches []plog.Logs
	for _, one := range all {
		batches = append(batches, one.batch)
	}
	return batches
}

func lastTimeOf(batch plog.Logs) time.Time {
	var last pcommon.Timestamp
	for _, r := range logtest.Gather([]plog.Logs{batch}, nil).Records {
		last = max(last, r.Timestamp())
	}
	return last.AsTime()
}
