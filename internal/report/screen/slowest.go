package screen

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

func drawSlowest(s *canvas, r *report.Report, rows layout) {
	traces := first(r.Slowest, rows.slowest)
	if !heading(s, "SLOWEST", len(traces), r.SlowRequests+r.UnattachedBlocks) {
		return
	}
	names := fitNames(traces, s.width/4, func(t report.Trace) string { return t.Name })
	for i, t := range traces {
		cells := []cell{indent, causeCell(t.Cause), {text: r.Clock(t.Start)}, {words.Seconds(t.Seconds), bold, -8}, {names[i], plain, widestText(names)}}
		clients := fitNames(traces, s.room(cells), who)
		cells = append(cells, cell{clients[i], plain, widestText(clients)})
		// Half an id is of no use.
		id := cell{text: t.TraceID, style: dim}
		if t.AuditID != "" && s.fits(append(cells, id)) {
			cells = append(cells, id)
		}
		s.line(cells...)
		if i == 0 {
			drawWaterfall(s, t, rows.spans)
		}
	}
}

func who(t report.Trace) string {
	text := t.Client
	if t.Unattached {
		text += " (unattached block)"
	}
	if t.Cause == cause.Webhook.String() && t.Webhook != "" {
		text += " via " + t.Webhook
	}
	if t.Status >= http.StatusBadRequest {
		text += " → " + strconv.Itoa(t.Status)
	}
	if t.Incomplete {
		text += " (cut short)"
	}
	return strings.TrimSpace(text)
}

// drawWaterfall shows the longest spans, in their order. A span is no longer than its parent, so the tree holds.
func drawWaterfall(s *canvas, t report.Trace, most int) {
	order := make([]int, len(t.Spans))
	from := 0.0
	to := t.Seconds
	for i, span := range t.Spans {
		order[i] = i
		from = min(from, span.OffsetSeconds)
		to = max(to, span.OffsetSeconds+span.Seconds)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.Spans[b].Seconds, t.Spans[a].Seconds) })
	order = first(order, most)
	slices.Sort(order)
	bars := s.width / 4
	// A request can have no length at all.
	whole := max(to-from, 1e-9)
	column := func(seconds float64) int { return int(math.Round((seconds - from) / whole * float64(bars))) }
	for _, i := range order {
		span := t.Spans[i]
		left := min(column(span.OffsetSeconds), bars-1)
		right := max(column(span.OffsetSeconds+span.Seconds), left+1)
		length := Length(span.Seconds)
		name := strings.Repeat("  ", min(span.Depth, 8)) + span.Name
		if span.EndEstimated {
			length = "~" + length
		}
		if span.Failed {
			name += " (failed)"
		}
		s.line(indent, indent, cell{strings.Repeat(" ", left) + strings.Repeat("━", right-left), cmp.Or(causeStyles[span.Layer], dim), bars},
			cell{length, plain, -8}, cell{text: name}, cell{text: span.Detail, style: dim})
	}
}
