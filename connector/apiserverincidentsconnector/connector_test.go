package apiserverincidentsconnector

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/connector/apiserverincidentsconnector/internal/metadata"
	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// inMidYear runs a test in a bubble, far from a new year, which klog's headers do not show.
func inMidYear(t *testing.T, test func(t *testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(150*24*time.Hour + 123*time.Microsecond)
		test(t)
	})
}

func TestTheRecordsOfAnIncident(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		end := time.Now().UTC()
		began := end.Add(-4 * time.Second)
		c.consume(with(with(webhookFailures(end, "a.example.com"), "k8s.node.name", "node-1"), attr.PodName, "kube-apiserver-node-1"))
		wait(2 * time.Minute)

		records := logtest.Gather(c.logs.AllLogs(), nil).Records
		require.Len(t, records, 2)
		started := records[0]
		assert.Equal(t, "apiserver.incident.started", started.EventName())
		assert.Equal(t, began, started.Timestamp().AsTime())
		assert.Equal(t, "WARN", started.SeverityText())
		assert.Contains(t, started.Text(), "The admission webhook a.example.com cannot be called")
		assert.Equal(t, logtest.Attributes{"service.name": "kube-apiserver", "k8s.node.name": "node-1"}, started.Resource.AsRaw())
		want := started.Attributes().AsRaw()
		assert.Subset(t, want, logtest.Attributes{
			"apiserver.incident.kind":          "webhook.failing",
			"apiserver.incident.basis":         "shown",
			"apiserver.incident.start":         began.Format(time.RFC3339Nano),
			"apiserver.incident.culprits":      []any{"a.example.com"},
			"apiserver.incident.culprit_types": []any{"webhook"},
		})
		assert.Regexp(t, "^[0-9a-f]{16}$", want["apiserver.incident.id"])
		assert.Contains(t, want["apiserver.incident.next_step"], "delete its configuration")
		assert.NotEmpty(t, want["apiserver.incident.evidence"])

		ended := records[1]
		assert.Equal(t, "apiserver.incident.ended", ended.EventName())
		assert.Equal(t, end, ended.Timestamp().AsTime())
		want["apiserver.incident.end"] = end.Format(time.RFC3339Nano)
		want["apiserver.incident.ended_by"] = "silence"
		assert.Equal(t, want, ended.Attributes().AsRaw())
		assert.Equal(t, []string{"webhook.failing"}, c.everOpen())
		assert.Empty(t, c.openNow())
	})
}

func TestAnIncidentIsOpenWhileItsFaultLasts(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		c.runWithDeadWebhook(15*time.Minute, "a.example.com")
		assert.Equal(t, []string{"webhook.failing"}, c.openNow())
		assert.Len(t, c.started(), 1)
		assert.Empty(t, c.ended())

		c.runCalmly(55 * time.Second)
		assert.Equal(t, []string{"calm"}, c.endings())
		assert.Empty(t, c.openNow())
	})
}

func TestASpellSoonAfterIsTheSameIncident(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		for _, pause := range []time.Duration{3 * time.Minute, 11 * time.Minute, time.Minute} {
			c.runWithDeadWebhook(20*time.Second, "a.example.com")
			assert.Equal(t, []string{"webhook.failing"}, c.openNow())
			c.runCalmly(pause)
		}
		ids := idsOf(c.started())
		require.Len(t, ids, 3)
		assert.Equal(t, ids[0], ids[1])
		assert.NotEqual(t, ids[1], ids[2])
		assert.Equal(t, ids, idsOf(c.ended()))
	})
}

func TestAFaultThatShowsSeldomStopsFlapping(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		for range 30 {
			c.consume(webhookFailures(time.Now(), "a.example.com"))
			c.runCalmly(100 * time.Second)
		}
		assert.Len(t, c.started(), 3)
		assert.Equal(t, []string{"webhook.failing"}, c.openNow())
	})
}

func TestABacklogPagesOnlyForWhatStillGoesOn(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		for hours := 30; hours > 0; hours-- {
			c.consume(webhookFailures(time.Now().Add(-time.Duration(hours)*time.Hour), "old.example.com"))
			wait(time.Second)
		}
		c.consume(webhookFailures(time.Now().Add(-3*time.Minute), "recent.example.com"))
		c.runWithDeadWebhook(30*time.Second, "now.example.com")
		assert.Len(t, c.started(), 32)
		assert.Len(t, c.ended(), 31)
		for _, open := range c.gauges() {
			assert.LessOrEqual(t, len(open), 1)
		}
		assert.Equal(t, []string{"webhook.failing"}, c.openNow())
	})
}

func TestABacklogWithNoEndHoldsUpNothingForGood(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		old := time.Now().Add(-48 * time.Hour)
		c.consume(webhookFailures(old, "old.example.com"))
		c.run(6*time.Minute, time.Second, func(time.Time) plog.Logs {
			old = old.Add(time.Minute)
			return inFile(auditEvents(old, 1, 0, "reader", http.StatusOK), "/var/log/audit-old.log")
		})
		assert.Len(t, c.ended(), 1)
		assert.Empty(t, c.everOpen())
	})
}

func TestAFewErrorsInAQuietLogAreNoExcerpt(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		c.consume(batchOf(serverLog, webhookFailure(time.Now().Add(-time.Second), "a.example.com"), webhookFailure(time.Now(), "a.example.com")))
		wait(time.Minute)
		c.shutdown()
		assert.Empty(t, c.started())
	})
}

func TestRepeatedEntriesInventNoIncident(t *testing.T) {
	f := func(idPrefix string) (started []told) {
		inMidYear(t, func(t *testing.T) {
			c := start(t)
			// Three refusals a second are no retry loop, and six are.
			refusals := func() plog.Logs {
				return auditEvents(time.Now(), 60, 333*time.Millisecond, "client", http.StatusForbidden)
			}
			c.consume(refusals(), auditEvents(time.Now(), 20_000, time.Millisecond, "reader", http.StatusOK))
			again := refusals()
			for _, r := range logtest.Gather([]plog.Logs{again}, nil).Records {
				r.Attributes().PutStr(attr.AuditID, idPrefix+logtest.Get(r.Attributes(), attr.AuditID))
			}
			c.consume(inFile(again, auditLog+".1"))
			wait(time.Minute)
			started = c.started()
		})
		return started
	}
	assert.Empty(t, f(""))
	assert.Len(t, f("other requests"), 1)
}

func TestBatchesOutOfOrderInventNoKill(t *testing.T) {
	f := func(order ...int) (started []told) {
		inMidYear(t, func(t *testing.T) {
			c := start(t)
			line := func(secondsAgo time.Duration, message string) string {
				return klogLine("I", time.Now().Add(-secondsAgo*time.Second), message)
			}
			batches := []plog.Logs{
				batchOf(serverLog, line(40, "Version: v1.34.3"), line(39, "Serving securely on [::]:6443")),
				batchOf(serverLog, line(20, "Stopped listening on [::]:6443")),
				batchOf(serverLog, line(10, "Version: v1.34.3"), line(9, "Serving securely on [::]:6443")),
			}
			for _, i := range order {
				c.consume(batches[i])
				wait(300 * time.Millisecond)
			}
			wait(time.Minute)
			started = c.started()
		})
		return started
	}
	assert.Empty(t, f(0, 2, 1))
	assert.Empty(t, f(2, 1, 0))
	assert.Len(t, f(2, 0), 1, "with no shutdown it is a kill")
}

// The diagnosis keeps the largest trouble when it is full, so it must forget the past to see a small new fault.
func TestANewFaultIsFoundAfterADayOfLargerOnes(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		c.run(24*time.Hour, 2*time.Minute, func(now time.Time) plog.Logs {
			var lines []string
			for i := range 10 {
				lines = append(lines, webhookFailure(now.Add(time.Duration(i-9)*time.Second), fmt.Sprint("w", now.Unix(), ".example.com")))
			}
			return batchOf(serverLog, lines...)
		})
		c.runCalmly(2 * time.Minute)
		c.consume(webhookFailures(time.Now(), "new.example.com"))
		c.runCalmly(2 * time.Hour)
		assert.Len(t, c.started(), 721)
		assert.Equal(t, idsOf(c.started()), idsOf(c.ended()))
		assert.Equal(t, slices.Repeat([]string{"silence"}, 719), c.endings()[:719])
		assert.Equal(t, []string{"calm", "calm"}, c.endings()[719:])
	})
}

func TestAChronicFaultIsOneIncident(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		c.run(9*time.Hour, 30*time.Second, func(now time.Time) plog.Logs { return batchOf(serverLog, webhookFailure(now, "a.example.com")) })
		assert.Len(t, c.started(), 1)
		assert.Empty(t, c.ended())
	})
}

func TestHoursOfNoiseHideNoStorm(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		c.run(12*time.Hour, 30*time.Second, func(now time.Time) plog.Logs { return auditEvents(now, 1, 0, "", http.StatusUnauthorized) })
		require.Empty(t, c.started())
		c.run(30*time.Second, time.Second, func(now time.Time) plog.Logs {
			return auditEvents(now, 40, 20*time.Millisecond, "", http.StatusUnauthorized)
		})
		assert.Equal(t, []string{"authentication.failing"}, c.openNow())
	})
}

func TestClustersAreKeptApart(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		// Together these failures would be an incident.
		for i := range 5 {
			failure := webhookFailure(time.Now().Add(time.Duration(-i)*time.Second), "a.example.com")
			c.consume(with(batchOf(serverLog, failure), clusterName, fmt.Sprint("calm-", i)))
		}
		for _, node := range []string{"a", "b"} {
			c.consume(with(with(webhookFailures(time.Now(), "b.example.com"), clusterName, "broken"), "k8s.node.name", node))
		}
		wait(20 * time.Second)
		assert.Equal(t, []string{"broken webhook.failing"}, c.openNow())
		started := c.records(attr.EventIncidentStarted)
		require.Len(t, started, 1)
		assert.Equal(t, logtest.Attributes{"service.name": "kube-apiserver", "k8s.cluster.name": "broken"}, started[0].Resource.AsRaw())
	})
}

// observed is a connector whose own log and metrics a test can read.
type observed struct {
	*bothOutputs
	log       *observer.ObservedLogs
	telemetry *componenttest.Telemetry
}

// startObserved passes on the records that refusal does not refuse.
func startObserved(t *testing.T, refusal func(context.Context) error) *observed {
	core, log := observer.New(zap.WarnLevel)
	c := &observed{bothOutputs: &bothOutputs{t: t}, log: log, telemetry: componenttest.NewTelemetry()}
	settings := connectortest.NewNopSettings(metadata.Type)
	settings.TelemetrySettings = c.telemetry.NewTelemetrySettings()
	settings.Logger = zap.New(core)
	next, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
		if err := refusal(ctx); err != nil {
			logs.ResourceLogs().RemoveIf(func(plog.ResourceLogs) bool { return true }) // A consumer may change what it gets.
			return err
		}
		return c.logs.ConsumeLogs(ctx, logs)
	})
	require.NoError(t, err)
	c.startWith(settings, next)
	return c
}

func accept(context.Context) error { return nil }

func (c *observed) counted(name string) int64 {
	metric, err := c.telemetry.GetMetric("otelcol_connector_apiserver_incidents_" + name)
	require.NoError(c.t, err)
	return metric.Data.(metricdata.Sum[int64]).DataPoints[0].Value
}

func TestSkippedRecordsAreCounted(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := startObserved(t, accept)
		unparsed := plog.NewLogs()
		unparsed.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr("text")
		c.consume(unparsed, unparsed)
		for i := range maxClusters + 1 {
			c.consume(with(webhookFailures(time.Now(), "a.example.com"), clusterUID, fmt.Sprint(i)))
		}
		assert.EqualValues(t, 7, c.counted("skipped_records"))
		assert.Equal(t, 2, c.log.Len())

		wait(idleCluster + time.Minute)
		c.consume(with(webhookFailures(time.Now(), "a.example.com"), clusterUID, "new"))
		wait(20 * time.Second)
		assert.Len(t, c.started(), maxClusters+1)
	})
}

func TestRefusedRecordsAreSentLater(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		var isBack atomic.Bool
		c := startObserved(t, func(context.Context) error {
			if isBack.Load() {
				return nil
			}
			return errors.New("the backend is down")
		})
		c.consume(webhookFailures(time.Now(), "a.example.com"))
		wait(10 * time.Minute)
		isBack.Store(true)
		wait(5 * time.Second)
		records := logtest.Gather(c.logs.AllLogs(), nil).Records
		require.Len(t, records, 2)
		assert.Equal(t, attr.EventIncidentStarted, records[0].EventName())
		assert.EqualValues(t, 2, c.counted("sent_records"))
	})
}

func TestRecordsThatAreRefusedForGoodAreLogged(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := startObserved(t, func(context.Context) error { return consumererror.NewPermanent(errors.New("no logs here")) })
		c.consume(webhookFailures(time.Now(), "a.example.com"))
		wait(20 * time.Second)
		assert.EqualValues(t, 1, c.counted("dropped_records"))
		require.Equal(t, 1, c.log.Len())
		assert.Contains(t, fmt.Sprint(c.log.All()[0].ContextMap()), "The admission webhook a.example.com cannot be called")
	})
}

func TestABlockedLogsPipelineHoldsUpNothingElse(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := startObserved(t, func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		began := time.Now()
		c.runWithDeadWebhook(time.Minute, "a.example.com")
		assert.Equal(t, []string{"webhook.failing"}, c.openNow())
		c.shutdown()
		assert.Equal(t, time.Minute+lastSendTimeout, time.Since(began))
		assert.EqualValues(t, 2, c.counted("dropped_records"))
	})
}

func TestAShutdownTellsAllAndEndsAll(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c := start(t)
		c.consume(webhookFailures(time.Now().Add(-time.Hour), "old.example.com"), webhookFailures(time.Now(), "now.example.com"))
		c.shutdown()
		assert.Len(t, c.started(), 2)
		assert.Equal(t, []string{"calm", "shutdown"}, c.endings())
	})
}

func TestBatchesCanComeAtOnce(t *testing.T) {
	r := readRecording(t, logtest.Testdata("incidents/v1.33.4/list-storm"))
	c := start(t)
	var senders sync.WaitGroup
	for _, batch := range interleave(r.files...) {
		senders.Go(func() {
			for _, output := range c.outputs {
				assert.NoError(t, output.ConsumeLogs(t.Context(), batch))
			}
		})
	}
	senders.Wait()
	c.shutdown()
	assert.Equal(t, idsOf(r.reported), idsOf(c.started()))
}

func TestEveryKindHasAnAlert(t *testing.T) {
	rules := logtest.Read(t, logtest.Testdata("../deploy/prometheus/rules.yaml"))
	for _, kind := range diagnose.Kinds() {
		assert.Contains(t, rules, fmt.Sprintf(`{apiserver_incident_kind=%q} > 0`, kind))
	}
}
