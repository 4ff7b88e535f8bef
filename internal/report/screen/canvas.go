package screen

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
)

// style is the parameter of a terminal's colour sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	yellow style = "33"
)

var causeStyles = map[string]style{"etcd": "34", "webhook": "35", "cache": "36", "response": "32", "queue": yellow, "auth": red}

// cell is text that may come from the log. Only canvas.line prints it.
type cell struct {
	text  string
	style style
	// width pads or cuts the text. A negative one aligns it right, and 0 leaves it as it is.
	width int
}

// canvas lays out lines of a bounded width.
type canvas struct {
	out    strings.Builder
	width  int
	colour bool
}

const gap = "  "

func (s *canvas) line(cells ...cell) {
	var line strings.Builder
	room := s.width
	for i, c := range cells {
		if i > 0 {
			line.WriteString(gap)
			room -= len(gap)
		}
		if room <= 0 {
			break
		}
		columns := max(c.width, -c.width)
		if c.width == 0 || columns > room {
			columns = room
		}
		text := fit(c.text, columns)
		padding := ""
		if c.width != 0 {
			padding = strings.Repeat(" ", columns-columnsOf(text))
		}
		room -= columnsOf(text) + len(padding)
		if s.colour && c.style != plain && text != "" {
			text = "\x1b[" + string(c.style) + "m" + text + "\x1b[0m"
		}
		if c.width < 0 {
			line.WriteString(padding + text)
		} else {
			line.WriteString(text + padding)
		}
	}
	s.out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
}

func (s *canvas) lines() int { return strings.Count(s.out.String(), "\n") }

// room is the number of columns that some cells leave for one more.
func (s *canvas) room(cells []cell) int {
	columns := s.width
	for _, c := range cells {
		columns -= cmp.Or(max(c.width, -c.width), columnsOf(c.text)) + len(gap)
	}
	return columns
}

func (s *canvas) fits(cells []cell) bool { return s.room(cells)+len(gap) >= 0 }

// paragraph wraps text, of which it cuts the middle if it would fill more than a few lines.
func (s *canvas) paragraph(text string, as style) {
	s.wrap(nil, fitEnds(text, 5*s.width), as)
}

// wrap prints all of a text beside a margin, whose cells are blank after the first line.
func (s *canvas) wrap(margin []cell, text string, as style) {
	s.beside(margin, breakLines(text, s.room(margin)), as)
}

// beside prints lines beside a margin, whose cells are blank after the first line.
func (s *canvas) beside(margin []cell, lines []string, as style) {
	margin = slices.Clone(margin)
	for _, line := range lines {
		s.line(append(margin, cell{text: line, style: as})...)
		for i := range margin {
			margin[i].text = ""
		}
	}
}

// breakLines makes text safe, and breaks it at spaces, and inside a word that is longer than a line.
func breakLines(text string, columns int) []string {
	var lines []string
	text = terminal.Escape(text)
	for text != "" {
		line := leading(text, columns)
		isInsideWord := len(line) < len(text) && text[len(line)] != ' '
		if space := strings.LastIndexByte(line, ' '); isInsideWord && space > 0 {
			line = line[:space]
		}
		lines = append(lines, line)
		text = strings.TrimLeft(text[len(line):], " ")
	}
	return lines
}

// appendUnbroken puts safe text at the end of the last line, or else on a line of its own.
func appendUnbroken(lines []string, text string, columns int) []string {
	last := len(lines) - 1
	if last < 0 || columnsOf(lines[last]+" "+text) > columns {
		return append(lines, text)
	}
	lines[last] += " " + text
	return lines
}

// fitEnds makes text safe, and cuts its middle to leave a number of columns.
func fitEnds(text string, columns int) string {
	text = terminal.Escape(text)
	if columnsOf(text) <= columns {
		return text
	}
	start := leading(text, columns/2) + "…"
	return start + trailing(text, columns-columnsOf(start))
}

// leading returns as much of a text's start as fits in a number of columns.
func leading(text string, columns int) string {
	for i, r := range text {
		columns -= columnsOf(string(r))
		if columns < 0 {
			return text[:i]
		}
	}
	return text
}

// trailing returns as much of a text's end as fits in a number of columns.
func trailing(text string, columns int) string {
	excess := columnsOf(text) - columns
	for i, r := range text {
		if excess <= 0 {
			return text[i:]
		}
		excess -= columnsOf(string(r))
	}
	return ""
}

// fit makes text safe, and cuts it to a number of columns.
func fit(text string, columns int) string {
	text = terminal.Safe(text, columns)
	for runes := len([]rune(text)); columnsOf(text) > columns && runes > 1; {
		runes--
		text = terminal.Safe(text, runes)
	}
	if columnsOf(text) > columns {
		return ""
	}
	return text
}

func columnsOf(text string) (columns int) {
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns++
		}
		columns++
	}
	return columns
}
