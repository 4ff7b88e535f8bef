package screen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/words"
)

// table is rows under headings. Its first columns are figures, which are aligned right and never cut. The rest are names.
type table struct {
	figures  int
	headings []string
	rows     [][]string
}

// newTable takes the headings of the figures and of the names, each as one text with | between them.
func newTable(figures, names string) *table {
	headings := strings.Split(figures, "|")
	return &table{figures: len(headings), headings: append(headings, strings.Split(names, "|")...)}
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// draw draws nothing if there is no row.
func (t *table) draw(s *canvas, title, remark string) {
	if len(t.rows) == 0 {
		return
	}
	s.line()
	s.line(cell{text: title, style: bold}, cell{text: remark, style: dim})
	widths := t.widths(s.width - len(gap))
	lines := make([][]cell, 1+len(t.rows))
	for column, heading := range t.headings {
		width := widths[column]
		texts := fitNames(t.rows, width, func(row []string) string { return row[column] })
		if column < t.figures {
			width = -width
		}
		lines[0] = append(lines[0], cell{heading, dim, width})
		for i, text := range texts {
			lines[i+1] = append(lines[i+1], cell{text, plain, width})
		}
	}
	for _, cells := range lines {
		s.line(append([]cell{indent}, cells...)...)
	}
}

// widths narrows the widest column of names until all fit in some room.
func (t *table) widths(room int) []int {
	const leastName = 6
	widths := make([]int, len(t.headings))
	room += len(gap)
	for column, heading := range t.headings {
		widths[column] = max(len(heading), widest(t.rows, maxColumns, func(row []string) string { return row[column] }))
		room -= widths[column] + len(gap)
	}
	names := widths[t.figures:]
	for ; room < 0 && slices.Max(names) > leastName; room++ {
		names[slices.Index(names, slices.Max(names))]--
	}
	return widths
}

// Length writes a length of time, and keeps the digits of a fast request.
func Length(seconds float64) string {
	if seconds > 0 && seconds < 0.00995 {
		return fmt.Sprintf("%.2f ms", seconds*1000)
	}
	return words.Seconds(seconds)
}

func percent[Amount int64 | float64](part, whole Amount) string {
	if whole == 0 {
		return "0%"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}

func byteSize(bytes int64) string {
	switch {
	case bytes < 1e6:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	case bytes < 1e9:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
}
