package screen

import (
	"io"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
)

// Fact is one thing that is known of a request.
type Fact struct{ Name, Value string }

// WriteRequest writes one request whole: its facts, all its spans and its entries.
func WriteRequest(w io.Writer, facts []Fact, t *report.KeptTrace, columns int, colour bool) error {
	s := &canvas{width: max(columns, minColumns), colour: colour}
	s.line(cell{text: t.Name, style: bold}, cell{text: Length(t.Seconds), style: bold})
	names := widest(facts, s.width/2, func(f Fact) string { return f.Name })
	for _, fact := range facts {
		s.wrap([]cell{indent, {fact.Name, dim, names}}, fact.Value, plain)
	}
	if heading(s, "WATERFALL", len(t.Spans), int64(len(t.Spans)+t.SpansLeftOut)) {
		drawWaterfall(s, t.Trace, all)
	}
	heading(s, "ENTRIES", len(t.Entries), int64(len(t.Entries)+t.EntriesLeftOut))
	for _, e := range t.Entries {
		// An entry is left for the terminal to wrap, so that it can be copied.
		for line := range strings.SplitSeq(e.Text, "\n") {
			s.out.WriteString(gap + terminal.Escape(line) + "\n")
		}
	}
	_, err := io.WriteString(w, s.out.String())
	return err
}
