package report

import (
	"cmp"
	"slices"
)

// tally keeps a row for each of a bounded number of names. When it is full it forgets the
// lighter half, so that a heavy name is found however late it comes. Its figures are then lower bounds.
type tally[Row any] struct {
	limit  int
	weight func(*Row) float64
	rows   map[string]*Row
	pruned bool
}

// row returns the row of a name, which is cut to a bounded length and copied.
func (t *tally[Row]) row(name string) *Row {
	name = prefix(name, 2*longText)
	if row := t.rows[name]; row != nil {
		return row
	}
	if t.rows == nil {
		t.rows = map[string]*Row{}
	}
	if len(t.rows) >= t.limit {
		kept := make(map[string]*Row, t.limit)
		for _, heavy := range t.names(t.limit / 2) {
			kept[heavy] = t.rows[heavy]
		}
		t.rows, t.pruned = kept, true
	}
	row := new(Row)
	t.rows[keep(name, len(name))] = row
	return row
}

// names returns the heaviest names first.
func (t *tally[Row]) names(most int) []string {
	type weighed struct {
		name   string
		weight float64
	}
	all := make([]weighed, 0, len(t.rows))
	for name, row := range t.rows {
		all = append(all, weighed{name, t.weight(row)})
	}
	slices.SortFunc(all, func(a, b weighed) int {
		if a.weight != b.weight {
			return cmp.Compare(b.weight, a.weight)
		}
		return cmp.Compare(a.name, b.name)
	})
	names := make([]string, min(most, len(all)))
	for i := range names {
		names[i] = all[i].name
	}
	return names
}

// counter is a tally of plain counts.
type counter struct{ tally[int64] }

func newCounter(limit int) counter {
	return counter{tally[int64]{limit: limit, weight: func(n *int64) float64 { return float64(*n) }}}
}

func (c *counter) add(name string, n int64) {
	if name != "" {
		*c.row(name) += n
	}
}

func (c *counter) absorb(other *counter) {
	for _, name := range other.names(other.limit) {
		c.add(name, *other.rows[name])
	}
	c.pruned = c.pruned || other.pruned
}

func (c *counter) counts(most int) []Count {
	counts := []Count{}
	for _, name := range c.names(most) {
		counts = append(counts, Count{name, *c.rows[name]})
	}
	return counts
}
