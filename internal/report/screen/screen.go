// Package screen draws a report on one screen of a terminal. Each section has a file.
package screen

import (
	"io"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/words"
)

const (
	minColumns  = 60
	maxColumns  = 120
	screenLines = 50
)

// layout is how many rows each list gets.
type layout struct{ stalls, slowest, spans, shares, webhooks, failures, problems int }

// layouts are tried in turn until one fits the screen.
var layouts = []layout{{5, 5, 10, 5, 6, 3, 8}, {4, 5, 8, 4, 5, 2, 6}, {3, 4, 7, 4, 4, 2, 5}, {3, 3, 6, 3, 4, 1, 4}, {2, 3, 5, 3, 3, 1, 3}, {2, 2, 4, 2, 2, 1, 3}}

// Write writes one screen for a terminal that is so many columns wide.
func Write(w io.Writer, r *report.Report, columns int, colour bool) error {
	var text string
	for _, rows := range layouts {
		s := &canvas{width: min(max(columns, minColumns), maxColumns), colour: colour}
		draw(s, r, rows)
		text = s.out.String()
		if strings.Count(text, "\n") <= screenLines {
			break
		}
	}
	_, err := io.WriteString(w, text)
	return err
}

func draw(s *canvas, r *report.Report, rows layout) {
	s.paragraph(r.Findings[0], bold)
	for _, finding := range r.Findings[1:] {
		s.paragraph(finding, plain)
	}
	if r.Entries > 0 {
		s.line()
		drawCoverage(s, r)
	}
	drawStalls(s, r, rows.stalls)
	drawSlowest(s, r, rows)
	drawShares(s, r, rows.shares)
	drawWebhooks(s, r, rows.webhooks)
	drawFailures(s, r, rows.failures)
	drawProblems(s, r, rows.problems)
	if len(r.Notes) > 0 {
		s.line()
	}
	for _, note := range r.Notes {
		s.paragraph(note, dim)
	}
}

var indent = cell{}

// heading starts a section that shows some rows of a total, or reports that there is nothing to show.
func heading(s *canvas, title string, shown int, total int64) bool {
	if total == 0 {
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

func causeCell(name string) cell { return cell{name, causeStyles[name], len("response")} }
