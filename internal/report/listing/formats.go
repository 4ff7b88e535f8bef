package listing

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
)

// Format is a way to write rows.
type Format int

// The formats.
const (
	Table Format = iota
	JSON
	CSV
)

// rowWriter writes rows that all have the same columns. It leaves any error in the buffer that it writes to.
type rowWriter interface {
	write(rows []row)
}

func newRowWriter(format Format, out *bufio.Writer, columns []column) rowWriter {
	switch format {
	case JSON:
		return &jsonWriter{out: out, columns: columns}
	case CSV:
		return newCSVWriter(out, columns)
	default:
		return newTableWriter(out, columns)
	}
}

type jsonWriter struct {
	out     *bufio.Writer
	columns []column
	line    []byte
}

func (w *jsonWriter) write(rows []row) {
	for _, r := range rows {
		w.line = append(appendMembers(w.line[:0], w.columns, r.values), '}')
		report.WriteJSONLine(w.out, w.line)
	}
}

// appendMembers appends an object but for its closing brace.
func appendMembers(line []byte, columns []column, values []string) []byte {
	separator := byte('{')
	for i, c := range columns {
		line = append(appendString(append(line, separator), c.name), ':')
		separator = ','
		if c.isText {
			line = appendString(line, values[i])
		} else {
			line = append(line, cmp.Or(values[i], "null")...)
		}
	}
	return line
}

func appendString(line []byte, value string) []byte {
	if isPrintableASCII(value) && !strings.ContainsAny(value, `"\`) {
		return append(append(append(line, '"'), value...), '"')
	}
	encoded, _ := json.Marshal(value) // A string always can be.
	return append(line, encoded...)
}

func isPrintableASCII(value string) bool {
	for i := range len(value) {
		if value[i] < ' ' || value[i] > '~' {
			return false
		}
	}
	return true
}

// safe spells out what could act on a terminal.
func safe(value string) string {
	if isPrintableASCII(value) {
		return value
	}
	return terminal.Escape(value)
}

type csvWriter struct {
	out     *csv.Writer
	columns []column
	// header is nil once it has been written.
	header []string
}

func newCSVWriter(out *bufio.Writer, columns []column) *csvWriter {
	w := &csvWriter{out: csv.NewWriter(out), columns: columns}
	for _, c := range columns {
		w.header = append(w.header, c.name)
	}
	return w
}

func (w *csvWriter) write(rows []row) {
	if w.header != nil {
		_ = w.out.Write(w.header)
		w.header = nil
	}
	for _, r := range rows {
		for i, c := range w.columns {
			if c.isText {
				r.values[i] = withoutFormulas(safe(r.values[i]))
			}
		}
		_ = w.out.Write(r.values)
	}
	w.out.Flush()
}

// withoutFormulas puts an apostrophe before each sign with which a spreadsheet could begin a formula: at the start
// of the value, and after a semicolon, where some locales begin a cell. Spaces and quotes before a sign do not hide it.
func withoutFormulas(value string) string {
	const signs = "=+-@＝＋－＠"
	if !strings.ContainsAny(value, signs) {
		return value
	}
	cells := strings.Split(value, ";")
	for i, cell := range cells {
		if strings.IndexAny(strings.TrimLeft(cell, ` "`), signs) == 0 {
			cells[i] = "'" + cell
		}
	}
	return strings.Join(cells, ";")
}
