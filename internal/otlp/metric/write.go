package metric

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

// write gives the totals an empty resource, because they are those of all files and pods.
func (t *Totals) write(now time.Time) pmetric.Metrics {
	metrics := pmetric.NewMetrics()
	scope := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty()
	scope.Scope().SetName(record.ScopeName)

	events := addCounter(scope, attr.MetricEvents, "Log entries by event name.")
	for name, event := range t.events {
		point := events.AppendEmpty()
		point.SetStartTimestamp(pcommon.NewTimestampFromTime(event.since))
		point.SetTimestamp(pcommon.NewTimestampFromTime(now))
		point.SetIntValue(event.count)
		point.Attributes().PutStr(attr.EventName, name)
	}

	counts := addCounter(scope, attr.MetricRequests, "Finished requests by client.")
	lengths := addHistogram(scope, attr.MetricRequestDuration, "Lengths of requests by client, without watches and other long-running requests.")
	for _, s := range t.calls.series {
		s.writeCounts(counts, now)
		s.writeLengths(lengths, now)
	}

	scope.Metrics().RemoveIf(func(m pmetric.Metric) bool {
		if m.Type() == pmetric.MetricTypeHistogram {
			return m.Histogram().DataPoints().Len() == 0
		}
		return m.Sum().DataPoints().Len() == 0
	})
	return metrics
}

func addCounter(scope pmetric.ScopeMetrics, name, description string) pmetric.NumberDataPointSlice {
	m := scope.Metrics().AppendEmpty()
	m.SetName(name)
	m.SetDescription(description)
	sum := m.SetEmptySum()
	sum.SetIsMonotonic(true)
	sum.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	return sum.DataPoints()
}

func addHistogram(scope pmetric.ScopeMetrics, name, description string) pmetric.HistogramDataPointSlice {
	m := scope.Metrics().AppendEmpty()
	m.SetName(name)
	m.SetDescription(description)
	m.SetUnit("s")
	histogram := m.SetEmptyHistogram()
	histogram.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	return histogram.DataPoints()
}

// dataPoint is what the points of a counter and a histogram share.
type dataPoint interface {
	Attributes() pcommon.Map
	SetStartTimestamp(pcommon.Timestamp)
	SetTimestamp(pcommon.Timestamp)
	SetFlags(pmetric.DataPointFlags)
}

// describePoint marks a series that has ended as having no value, which makes an exporter forget it.
func (s *series) describePoint(point dataPoint, now time.Time) {
	point.SetStartTimestamp(pcommon.NewTimestampFromTime(s.since))
	point.SetTimestamp(pcommon.NewTimestampFromTime(now))
	point.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(s.hasEnded(now)))
	point.Attributes().PutStr(attr.Client, s.client)
	point.Attributes().PutStr(attr.Verb, s.verb)
	point.Attributes().PutStr(attr.Resource, s.resourceLabel())
}

func (s *series) writeCounts(to pmetric.NumberDataPointSlice, now time.Time) {
	for o, count := range s.counts {
		if count == 0 {
			continue
		}
		point := to.AppendEmpty()
		s.describePoint(point, now)
		describe.Text(point.Attributes(), attr.ErrorType, errorTypes[o])
		point.SetIntValue(count)
	}
}

func (s *series) writeLengths(to pmetric.HistogramDataPointSlice, now time.Time) {
	var count uint64
	for _, inBucket := range s.buckets {
		count += inBucket
	}
	if count == 0 {
		return
	}
	point := to.AppendEmpty()
	s.describePoint(point, now)
	point.SetCount(count)
	point.SetSum(s.nanoseconds / float64(time.Second))
	point.BucketCounts().FromRaw(s.buckets[:])
	point.ExplicitBounds().EnsureCapacity(len(bounds))
	for _, bound := range bounds {
		point.ExplicitBounds().Append(bound.Seconds())
	}
	if s.exemplars == nil {
		return
	}
	for _, slow := range s.exemplars {
		if slow.trace == [16]byte{} {
			continue
		}
		exemplar := point.Exemplars().AppendEmpty()
		exemplar.SetTraceID(slow.trace)
		exemplar.SetTimestamp(pcommon.Timestamp(slow.end))
		exemplar.SetDoubleValue(slow.length.Seconds())
	}
}
