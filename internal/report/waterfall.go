package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// spanBytes is about the size of a Span without its text.
const spanBytes = 128

// Span is a row of a waterfall.
type Span struct {
	Name          string  `json:"name"`
	Type          string  `json:"type"`
	Depth         int     `json:"depth"`
	OffsetSeconds float64 `json:"offset_seconds"`
	Seconds       float64 `json:"seconds"`
	// Layer is etcd, webhook or response for such work and for its steps.
	Layer        string `json:"layer"`
	Detail       string `json:"detail"`
	Failed       bool   `json:"failed"`
	Error        string `json:"error"`
	EndEstimated bool   `json:"end_estimated"`
}

// waterfall is the spans of one part. Their offsets count from its start.
type waterfall struct {
	kind  request.Kind
	root  [8]byte
	start int64
	spans []Span
}

// addWaterfall keeps as many of a part's spans as there is room for.
func (k *keptRequest) addWaterfall(part *request.Part, spans []request.Span) {
	w := waterfall{kind: part.Kind, root: part.RootID, start: part.Start}
	for i := range spans {
		// A request has few roots other than those of side blocks, so they are always shown.
		isAlwaysShown := i == 0 && part.Kind != request.SideBlock
		if k.spanBytes >= traceBytes && !isAlwaysShown {
			break
		}
		row := newSpan(&spans[i], part)
		if i > 0 {
			parent := &w.spans[spans[i].Parent]
			row.Depth = parent.Depth + 1
			row.Layer = cmp.Or(row.Layer, parent.Layer)
		}
		w.spans = append(w.spans, row)
		k.spanBytes += spanBytes + len(row.Name) + len(row.Detail) + len(row.Error)
	}
	if len(w.spans) > 0 {
		k.waterfalls = append(k.waterfalls, w)
	}
}

func newSpan(span *request.Span, part *request.Part) Span {
	return Span{
		Name:          clip.Copy(span.Name, clip.Name),
		Type:          span.Type,
		OffsetSeconds: time.Duration(span.Start - part.Start).Seconds(),
		Seconds:       span.Length().Seconds(),
		Layer:         layerOf(span),
		Detail:        clip.Copy(cmp.Or(span.Field("webhook"), span.Field("key"), listLatencies(part)), clip.Long),
		Failed:        span.Failed,
		Error:         clip.Copy(span.Error, clip.Long),
		EndEstimated:  span.Node != nil && span.Node.EndEstimated,
	}
}

func layerOf(span *request.Span) string {
	switch {
	case span.Field("webhook") != "":
		return cause.Webhook.String()
	case span.Node != nil && span.Node.IsEtcd():
		return cause.Etcd.String()
	case span.Name == "Writing http response done", span.Name == "SerializeObject":
		return cause.Response.String()
	}
	return ""
}

// listLatencies lists an audit event's annotations, which have no start and so can have no bar.
func listLatencies(part *request.Part) string {
	var list []string
	for _, latency := range part.Latencies {
		if latency.Layer != "total" && latency.Duration >= time.Millisecond {
			layer := strings.ReplaceAll(clip.Prefix(latency.Layer, clip.Short), "-", "_")
			list = append(list, layer+" "+words.Seconds(latency.Duration.Seconds()))
		}
	}
	return strings.Join(list, ", ")
}

// dropRepeatedSpan drops the HTTP line's span if the audit event shows the same request, and returns how many it dropped.
func (k *keptRequest) dropRepeatedSpan() int {
	if !slices.ContainsFunc(k.waterfalls, func(w waterfall) bool { return w.kind == request.AuditEvent }) {
		return 0
	}
	before := len(k.waterfalls)
	k.waterfalls = slices.DeleteFunc(k.waterfalls, func(w waterfall) bool { return w.kind == request.HTTPLine })
	return before - len(k.waterfalls)
}

// listSpans returns the spans of all the parts, with offsets from the request's start.
func (k *keptRequest) listSpans() []Span {
	slices.SortStableFunc(k.waterfalls, func(a, b waterfall) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.start, b.start))
	})
	spans := []Span{}
	for _, w := range k.waterfalls {
		for _, span := range w.spans {
			span.OffsetSeconds = roundSum(span.OffsetSeconds + time.Duration(w.start-k.Start).Seconds())
			spans = append(spans, span)
		}
	}
	return spans
}
