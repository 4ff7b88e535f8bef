// Package screen draws a report on one screen of a terminal. Each section has a file.
package screen

import (
	"io"
	"math"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	minColumns  = 60
	maxColumns  = 120
	screenLines = 50
)

// layout is how many rows each list gets below the incidents. A list with none is left out.
type layout struct{ findings, stalls, slowest, spans, shares, webhooks, failures, problems, notes, profile int }

const all = math.MaxInt

// layouts are tried in turn until one fits the screen.
var layouts = []layout{
	{all, 5, 5, 10, 5, 6, 3, 8, all, 5},
	{all, 4, 5, 8, 4, 5, 2, 6, all, 4},
	{all, 3, 4, 7, 4, 4, 2, 5, all, 4},
	{all, 3, 3, 6, 3, 4, 1, 4, all, 3},
	{all, 2, 3, 5, 3, 3, 1, 3, all, 3},
	{all, 2, 2, 4, 2, 2, 1, 3, all, 3},
	{all, 1, 1, 3, 2, 2, 1, 2, all, 3},
	{all, 0, 1, 3, 0, 2, 1, 2, all, 3},
	{all, 0, 1, 3, 0, 0, 0, 2, all, 3},
	{all, 0, 0, 0, 0, 0, 0, 2, all, 3},
	{all, 0, 0, 0, 0, 0, 0, 0, all, 0},
	{1, 0, 0, 0, 0, 0, 0, 0, all, 0},
	{notes: 1},
	{},
}

// Write writes one screen for a terminal that is so many columns wide.
func Write(w io.Writer, r *report.Report, columns int, colour bool) error {
	opening := &canvas{width: min(max(columns, minColumns), maxColumns), colour: colour}
	drawOpening(opening, r)
	drawFilters(opening, r)
	var figures *canvas
	for _, rows := range layouts {
		figures = &canvas{width: opening.width, colour: colour}
		drawFigures(figures, r, rows)
		if opening.lines()+figures.lines() <= screenLines {
			break
		}
	}
	_, err := io.WriteString(w, opening.out.String()+figures.out.String())
	return err
}

func drawFigures(s *canvas, r *report.Report, rows layout) {
	findings := first(r.FurtherFindings(), rows.findings)
	if len(r.Incidents) > 0 && len(findings) > 0 {
		s.line()
	}
	for _, finding := range findings {
		s.paragraph(finding, plain)
	}
	if r.Entries > 0 {
		s.line()
		drawCoverage(s, r)
	}
	drawLoad(s, r, rows.profile)
	drawStalls(s, r, rows.stalls)
	drawSlowest(s, r, rows)
	drawShares(s, r, rows.shares)
	drawWebhooks(s, r, rows.webhooks)
	drawFailures(s, r, rows.failures)
	drawProblems(s, r, rows.problems)
	notes := first(r.Notes, rows.notes)
	if len(notes) > 0 {
		s.line()
	}
	for _, note := range notes {
		s.paragraph(note, dim)
	}
}

// drawFilters is part of the opening, so that no layout leaves it out.
func drawFilters(s *canvas, r *report.Report) {
	if len(r.Filters) > 0 {
		s.paragraph("Filters: "+strings.Join(r.Filters, " "), yellow)
	}
}

var indent = cell{}

// heading starts a section that shows some rows of a total, or reports that there is nothing to show.
func heading(s *canvas, title string, shown int, total int64) bool {
	if shown == 0 {
		return false
	}
	s.line()
	part := ""
	if int64(shown) < total {
		part = words.Number(int64(shown)) + " of " + words.Number(total)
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

func widestText(texts []string) int {
	return widest(texts, maxColumns, func(text string) string { return text })
}

func causeCell(name string) cell { return cell{name, causeStyles[name], len("response")} }
