// Package profile counts, sums and finds percentiles by name, in memory that does not grow with the log.
// A Profiler makes of these the profile of all requests, with a file for each question that it answers.
package profile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
)

// Tally keeps a row for each of a bounded number of names. When it is full it forgets the lighter
// half, so that a heavy name is found however late it comes. Its figures are then lower bounds.
type Tally[Row any] struct {
	limit  int
	weight func(*Row) float64
	rows   map[string]*Row
	// Pruned says that some names have been forgotten.
	Pruned bool
}

// NewTally returns a tally of at most limit names.
func NewTally[Row any](limit int, weight func(*Row) float64) Tally[Row] {
	return Tally[Row]{limit: limit, weight: weight}
}

// Len returns the number of names.
func (t *Tally[Row]) Len() int { return len(t.rows) }

// Row returns the row of a name, and adds an empty one if need be. The name is cut to a bounded length and copied.
func (t *Tally[Row]) Row(name string) *Row {
	name = clip.Prefix(name, 2*clip.Long)
	if row := t.rows[name]; row != nil {
		return row
	}
	return t.addRow(strings.Clone(name))
}

// rowOf is Row for a key. It allocates nothing if the key is known.
func (t *Tally[Row]) rowOf(k key) *Row {
	if row := t.rows[string(k)]; row != nil {
		return row
	}
	return t.addRow(string(k))
}

func (t *Tally[Row]) addRow(name string) *Row {
	if t.rows == nil {
		t.rows = map[string]*Row{}
	}
	if len(t.rows) >= t.limit {
		t.forgetLighterHalf()
	}
	row := new(Row)
	t.rows[name] = row
	return row
}

func (t *Tally[Row]) forgetLighterHalf() {
	kept := make(map[string]*Row, t.limit)
	for _, heavy := range t.Heaviest(t.limit / 2) {
		kept[heavy.Name] = heavy.Row
	}
	t.rows = kept
	t.Pruned = true
}

// Named is a row with its name.
type Named[Row any] struct {
	Name   string
	Row    *Row
	weight float64
}

// Heaviest returns up to a number of rows, the heaviest first.
func (t *Tally[Row]) Heaviest(most int) []Named[Row] {
	all := make([]Named[Row], 0, len(t.rows))
	for name, row := range t.rows {
		all = append(all, Named[Row]{name, row, t.weight(row)})
	}
	slices.SortFunc(all, func(a, b Named[Row]) int {
		if a.weight != b.weight {
			return cmp.Compare(b.weight, a.weight)
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return all[:min(most, len(all))]
}
