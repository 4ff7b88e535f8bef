package screen

import (
	"cmp"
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

func (s *canvas) fits(cells []cell) bool {
	columns := len(gap) * (len(cells) - 1)
	for _, c := range cells {
		columns += cmp.Or(max(c.width, -c.width), columnsOf(c.text))
	}
	return columns <= s.width
}

// paragraph wraps text at its spaces.
func (s *canvas) paragraph(text string, as style) {
	line := ""
	for word := range strings.SplitSeq(terminal.Safe(text, 4*s.width), " ") {
		if line != "" && columnsOf(line)+1+columnsOf(word) > s.width {
			s.line(cell{text: line, style: as})
			line = ""
		}
		line = strings.TrimLeft(line+" "+word, " ")
	}
	s.line(cell{text: line, style: as})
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
