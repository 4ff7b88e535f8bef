package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const (
	minColumns, maxColumns = 60, 120
	screenLines            = 50
)

// layout is how many rows each list gets.
type layout struct{ stalls, slowest, spans, shares, webhooks, failures, problems int }

// layouts are tried in turn until one fits the screen.
var layouts = []layout{{5, 5, 10, 5, 6, 3, 8}, {4, 5, 8, 4, 5, 2, 6}, {3, 4, 7, 4, 4, 2, 5}, {3, 3, 6, 3, 4, 1, 4}, {2, 3, 5, 3, 3, 1, 3}, {2, 2, 4, 2, 2, 1, 3}}

// WriteText writes one screen for a terminal that is so many columns wide.
func (r *Report) WriteText(w io.Writer, columns int, colour bool) error {
	var text string
	for _, rows := range layouts {
		s := &screen{width: min(max(columns, minColumns), maxColumns), colour: colour}
		r.draw(s, rows)
		if text = s.out.String(); strings.Count(text, "\n") <= screenLines {
			break
		}
	}
	_, err := io.WriteString(w, text)
	return err
}

func (r *Report) draw(s *screen, rows layout) {
	s.paragraph(r.Findings[0], bold)
	for _, finding := range r.Findings[1:] {
		s.paragraph(finding, plain)
	}
	if r.Entries > 0 {
		s.line()
		r.drawCoverage(s)
	}
	r.drawStalls(s, rows.stalls)
	r.drawSlowest(s, rows)
	r.drawShares(s, rows.shares)
	r.drawWebhooks(s, rows.webhooks)
	r.drawFailures(s, rows.failures)
	r.drawProblems(s, rows.problems)
	if len(r.Notes) > 0 {
		s.line()
	}
	for _, note := range r.Notes {
		s.paragraph(note, dim)
	}
}

var indent = cell{}

// heading starts a section that shows some rows of a total, or reports that there is nothing to show.
func heading(s *screen, title string, shown int, total int64) bool {
	if total == 0 {
		return false
	}
	s.line()
	part := ""
	if int64(shown) < total {
		part = formatCount(int64(shown)) + " of " + formatCount(total)
	}
	s.line(cell{text: title, style: bold}, cell{text: part, style: dim})
	return true
}

func first[Row any](rows []Row, most int) []Row { return rows[:min(most, len(rows))] }

// widest is the width that the longest of some rows' texts needs, up to a limit.
func widest[Row any](rows []Row, limit int, text func(Row) string) int {
	columns := 1
	for _, row := range rows {
		columns = max(columns, columnsOf(fit(text(row), limit)))
	}
	return columns
}

func (r *Report) drawCoverage(s *screen) {
	covered := "no times"
	if !r.First.IsZero() {
		last := strings.TrimPrefix(r.Last.Format(time.DateTime), r.First.Format(time.DateOnly)+" ")
		covered = fmt.Sprintf("%s to %s %s (%s)", r.First.Format(time.DateTime), last, r.Timezone, formatSeconds(r.Last.Sub(r.First).Seconds()))
	}
	s.paragraph(r.Service+" "+cmp.Or(strings.Join(first(r.Versions, 3), ", "), "(version not logged)")+" · "+covered, plain)
	life := "no start logged"
	if r.StartCount > 0 {
		life = fmt.Sprintf("%s, %s", plural(r.StartCount, "start"), plural(r.Restarts, "restart"))
		if last := r.Starts[len(r.Starts)-1].Time; !last.IsZero() {
			life += " · last start " + r.clock(last)
		}
	}
	s.paragraph(fmt.Sprintf("%s, %s, %s · %s", plural(r.Entries, "entry"), plural(r.Errors, "error"), plural(r.Warnings, "warning"), life), plain)
}

func causeCell(name string) cell { return cell{name, causeStyles[name], len("response")} }

func (r *Report) drawStalls(s *screen, most int) {
	stalls := first(r.Stalls, most)
	if !heading(s, "STALLS", len(stalls), r.StallCount) {
		return
	}
	sizes := widest(stalls, 30, func(one Stall) string { return one.size() })
	for _, one := range stalls {
		what := listCounts(one.Operations, 2)
		if len(one.Webhooks) > 0 {
			what = listCounts(one.Webhooks, 2)
		}
		if len(one.Clients) > 0 {
			what += " by " + listCounts(one.Clients, 3)
		}
		if one.During != "" {
			what = "(during the " + one.During + " stall) " + what
		}
		s.line(indent, causeCell(one.Cause), cell{text: r.clock(one.Start) + " to " + one.End.Format("15:04:05.00")},
			cell{one.size(), plain, sizes}, cell{text: what})
	}
}

func (r *Report) drawSlowest(s *screen, rows layout) {
	traces := first(r.Slowest, rows.slowest)
	if !heading(s, "SLOWEST", len(traces), r.SlowRequests+r.UnattachedBlocks) {
		return
	}
	names := widest(traces, s.width/4, func(t Trace) string { return t.Name })
	clients := widest(traces, s.width, who)
	for i, t := range traces {
		cells := []cell{
			indent, causeCell(t.Cause), {text: r.clock(t.Start)}, {formatSeconds(t.Seconds), bold, -8}, {t.Name, plain, names}, {who(t), plain, clients},
		}
		// Half an id is of no use.
		if id := (cell{text: t.TraceID, style: dim}); t.AuditID != "" && s.fits(append(cells, id)) {
			cells = append(cells, id)
		}
		s.line(cells...)
		if i == 0 {
			drawWaterfall(s, t, rows.spans)
		}
	}
}

func who(t Trace) string {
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
func drawWaterfall(s *screen, t Trace, most int) {
	order := make([]int, len(t.Spans))
	from, to := 0.0, t.Seconds
	for i, span := range t.Spans {
		order[i], from, to = i, min(from, span.OffsetSeconds), max(to, span.OffsetSeconds+span.Seconds)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.Spans[b].Seconds, t.Spans[a].Seconds) })
	order = first(order, most)
	slices.Sort(order)
	bars := s.width / 4
	column := func(seconds float64) int { return int(math.Round((seconds - from) / (to - from) * float64(bars))) }
	for _, i := range order {
		span := t.Spans[i]
		left := min(column(span.OffsetSeconds), bars-1)
		right := max(column(span.OffsetSeconds+span.Seconds), left+1)
		length, name := formatSeconds(span.Seconds), strings.Repeat("  ", min(span.Depth, 8))+span.Name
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

func (r *Report) drawShares(s *screen, most int) {
	if r.SlowRequests == 0 {
		return
	}
	var causes []Share
	for _, c := range r.Causes {
		if c.Requests > 0 {
			causes = append(causes, Share{Name: c.Cause, Requests: c.Requests, Seconds: c.Seconds})
		}
	}
	counts := len(formatCount(r.SlowRequests))
	figures := counts + 7 + 2*len(gap)
	titles, lists := []string{"CAUSES", "CLIENTS", "RESOURCES"}, [][]Share{causes, r.Clients, r.Resources}
	room := s.width - 3*(figures+2*len(gap)) - len("response")
	widths := []int{len("response"), room * 3 / 5, room * 2 / 5}
	if room < 24 { // The first finding names the causes too.
		room = s.width - 2*(figures+2*len(gap))
		titles, lists, widths = titles[1:], lists[1:], []int{room / 2, room / 2}
	}
	var header []cell
	rows := 0
	for i, list := range lists {
		widths[i] = widest(first(list, most), widths[i], func(one Share) string { return one.Name })
		header, rows = append(header, cell{titles[i], bold, widths[i] + figures + len(gap)}), max(rows, min(len(list), most))
	}
	s.line()
	s.line(header...)
	for row := range rows {
		var cells []cell
		for i, list := range lists {
			var name, count, total string
			if row < len(list) {
				name, count, total = list[row].Name, formatCount(list[row].Requests), formatSeconds(list[row].Seconds)
			}
			cells = append(cells, indent, cell{name, plain, widths[i]}, cell{count, plain, -counts}, cell{total, dim, -7})
		}
		s.line(cells...)
	}
}

func (w *Webhook) outcomes() string {
	var parts []string
	for _, c := range []Count{{"failed open", w.FailedOpen}, {"failed closed", w.FailedClosed}, {"rejected", w.Rejected}} {
		if c.Count > 0 {
			parts = append(parts, formatCount(c.Count)+" "+c.Name)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), plural(w.ErrorLines, "error"))
}

func (r *Report) drawWebhooks(s *screen, most int) {
	webhooks := first(r.Webhooks, most)
	if !heading(s, "WEBHOOKS", len(webhooks), int64(len(r.Webhooks))) {
		return
	}
	// The name is what an operator searches for, so it gives way last.
	names := widest(webhooks, s.width-len(gap), func(w Webhook) string { return w.Name })
	outcomes := widest(webhooks, s.width, func(w Webhook) string { return w.outcomes() })
	for _, w := range webhooks {
		s.line(indent, cell{w.Name, causeStyles["webhook"], names}, cell{w.outcomes(), plain, outcomes}, cell{text: listCounts(w.ErrorTypes, 3), style: dim})
	}
}

func (r *Report) drawFailures(s *screen, most int) {
	failures := first(r.Failures, most)
	var shown int64
	for _, f := range failures {
		shown += f.Count
	}
	if !heading(s, "FAILED REQUESTS", int(shown), r.FailedRequests+r.ThrottledRequests) {
		return
	}
	counts := widest(failures, s.width, func(f Failure) string { return formatCount(f.Count) })
	names := widest(failures, s.width/2, func(f Failure) string { return f.Request })
	for _, f := range failures {
		s.line(indent, cell{formatCount(f.Count), plain, -counts}, cell{strconv.Itoa(f.Status), red, 5}, cell{f.Request, plain, names}, cell{text: f.Client})
	}
}

func (r *Report) drawProblems(s *screen, most int) {
	problems := first(r.Problems, most)
	var shown int64
	for _, p := range problems {
		shown += p.Count
	}
	if !heading(s, "ERRORS AND WARNINGS", int(shown), r.Errors+r.Warnings) {
		return
	}
	name := func(p Problem) string { return cmp.Or(p.Event, p.Source) }
	counts := widest(problems, s.width, func(p Problem) string { return formatCount(p.Count) })
	names := widest(problems, s.width*2/3, name)
	for _, p := range problems {
		severity := cell{p.Severity, red, 5}
		if p.Severity == "WARN" {
			severity.style = yellow
		}
		detail := p.Example
		if len(p.ErrorTypes) > 1 && p.ErrorTypes[0].Name != event.OtherError { // One example would speak for causes that it does not show.
			detail = listCounts(p.ErrorTypes, 3)
		}
		s.line(indent, cell{formatCount(p.Count), plain, -counts}, severity, cell{name(p), plain, names}, cell{text: detail, style: dim})
	}
}
