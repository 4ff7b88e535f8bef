package apiserverincidentsconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

const (
	gaugeName  = "apiserver.incidents.open"
	gaugeEvery = 5 * time.Second
)

// gaugeSender sends the number of open incidents of every kind. A refused value needs no retry, because the next replaces it.
type gaugeSender struct {
	diagnosis *diagnosis
	next      consumer.Metrics
	logger    *zap.Logger
	sentAt    time.Time
	isFailing bool
}

func (s *gaugeSender) send(ctx context.Context) {
	if time.Since(s.sentAt).Round(sendEvery) < gaugeEvery {
		return
	}
	now := time.Now()
	metrics := pmetric.NewMetrics()
	for _, c := range s.diagnosis.allClusters() {
		resource, open := c.open()
		addGauge(metrics, resource, open, now)
	}
	if metrics.MetricCount() == 0 {
		return // A 0 would say that all is well in logs that nobody has read.
	}
	s.sentAt = now
	err := s.next.ConsumeMetrics(ctx, metrics)
	if err != nil && !s.isFailing && ctx.Err() == nil {
		s.logger.Warn("The metrics pipeline refuses the gauge of open incidents", zap.Error(err))
	}
	s.isFailing = err != nil
}

// sendLast sends nothing, because a fault does not end when the collector stops.
func (*gaugeSender) sendLast(context.Context) {}

func addGauge(metrics pmetric.Metrics, resource pcommon.Map, open map[string]int, now time.Time) {
	id := clusterIDOf(resource)
	added := metrics.ResourceMetrics().AppendEmpty()
	resource.MoveTo(added.Resource().Attributes())
	scope := added.ScopeMetrics().AppendEmpty()
	scope.Scope().SetName(record.ScopeName)
	metric := scope.Metrics().AppendEmpty()
	metric.SetName(gaugeName)
	metric.SetUnit("{incident}")
	metric.SetDescription("Incidents that are going on now.")
	points := metric.SetEmptyGauge().DataPoints()
	for _, kind := range diagnose.Kinds() {
		point := points.AppendEmpty()
		point.SetTimestamp(pcommon.NewTimestampFromTime(now))
		point.SetIntValue(int64(open[kind]))
		point.Attributes().PutStr(attr.IncidentKind, kind)
		// Prometheus does not tell series apart by their resource.
		describe.Text(point.Attributes(), clusterName, id.name)
		describe.Text(point.Attributes(), clusterUID, id.uid)
	}
}
