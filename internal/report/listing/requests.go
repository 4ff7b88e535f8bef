package listing

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/screen"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// maxHeldBytes bounds the rows that wait to be written in the order of their starts.
const maxHeldBytes = 16 << 20

// Output says where and how to write.
type Output struct {
	To     io.Writer
	Format Format
	Zone   *time.Location
	// Columns and Colour are those of the terminal. They shape only a request that is shown whole.
	Columns int
	Colour  bool
}

// Requests writes one row for each request.
type Requests struct {
	Output
	out     *bufio.Writer
	columns []column
	writer  rowWriter

	held      []row
	heldBytes int
	// wroteWhole says that a request has been shown whole, so that the next needs a blank line before it.
	wroteWhole bool
}

// NewRequests returns a list that has no row yet.
func NewRequests(output Output) *Requests {
	l := &Requests{Output: output, out: bufio.NewWriterSize(output.To, 64<<10), columns: requestColumns}
	if output.Format == Table {
		l.columns = tableColumns
	}
	l.writer = newRowWriter(output.Format, l.out, l.columns)
	return l
}

// Add takes a request, and its trace if it is to be shown whole. CSV has no room for a trace.
func (l *Requests) Add(r *request.Request, whole *report.KeptTrace) {
	if whole != nil && l.Format != CSV {
		l.writeWhole(r, whole)
		return
	}
	added := newRow(r, l.columns, l.Zone)
	l.held = append(l.held, added)
	l.heldBytes += added.bytes
	if l.heldBytes > maxHeldBytes {
		l.writeEarliest(len(l.held) / 2)
	}
}

func (l *Requests) writeEarliest(count int) {
	slices.SortStableFunc(l.held, func(a, b row) int { return cmp.Compare(a.start, b.start) })
	for _, r := range l.held[:count] {
		l.heldBytes -= r.bytes
	}
	l.writer.write(l.held[:count])
	l.held = slices.Delete(l.held, 0, count)
}

// Err returns the first failure to write.
func (l *Requests) Err() error { return l.out.Flush() }

// Flush writes all the rows that are held.
func (l *Requests) Flush() error {
	l.writeEarliest(len(l.held))
	return l.out.Flush()
}

// wholeMembers are what the JSON of a request gains when it is shown whole.
type wholeMembers struct {
	Spans          []report.Span       `json:"spans"`
	SpansLeftOut   int                 `json:"spans_left_out"`
	Entries        []report.TraceEntry `json:"entries"`
	EntriesLeftOut int                 `json:"entries_left_out"`
}

func (l *Requests) writeWhole(r *request.Request, whole *report.KeptTrace) {
	values := newRow(r, requestColumns, l.Zone).values
	if l.Format == JSON {
		// Times from a log are within the years that JSON takes, and lengths are finite, so there is no error.
		more, _ := json.Marshal(wholeMembers{whole.Spans, whole.SpansLeftOut, whole.Entries, whole.EntriesLeftOut})
		line := append(appendMembers(nil, requestColumns, values), ',')
		report.WriteJSONLine(l.out, append(line, more[len("{"):]...))
		return
	}
	var facts []screen.Fact
	for i, c := range requestColumns {
		isUnset := values[i] == "" || (!c.isText && (values[i] == "0" || values[i] == "false"))
		if !isUnset {
			facts = append(facts, screen.Fact{Name: c.name, Value: values[i]})
		}
	}
	if l.wroteWhole {
		_ = l.out.WriteByte('\n')
	}
	l.wroteWhole = true
	_ = screen.WriteRequest(l.out, facts, whole, l.Columns, l.Colour) // The buffer keeps the error.
}
