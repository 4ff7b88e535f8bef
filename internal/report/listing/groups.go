package listing

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	maxGroups = 100_000
	// maxGroupBytes is room for that many small groups, or for 4,000 with thousands of requests each.
	maxGroupBytes = 28 << 20
	// restName stands for all the groups that have no row of their own.
	restName = "(other)"
)

// Grouping says how to group requests.
type Grouping struct {
	// Keys are among GroupKeys.
	Keys  []string
	Order profile.Order
	// Top is the most groups that get a row, or 0 for all.
	Top int
}

// GroupKeys lists what requests can be grouped by.
func GroupKeys() string {
	var names []string
	for _, c := range groupColumns {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

// Groups writes one row for each group of requests.
type Groups struct {
	Output
	grouping Grouping
	keys     []column
	groups   *profile.Groups
	// values is reused from request to request.
	values []string
}

// NewGroups fails if a key is unknown or repeated.
func NewGroups(output Output, grouping Grouping) (*Groups, error) {
	for i, key := range grouping.Keys {
		if indexOf(groupColumns, key) < 0 {
			return nil, fmt.Errorf("cannot group by %q; the keys are %s", key, GroupKeys())
		}
		if slices.Contains(grouping.Keys[:i], key) {
			return nil, fmt.Errorf("%s is named twice", key)
		}
	}
	return &Groups{
		Output:   output,
		grouping: grouping,
		keys:     pick(groupColumns, grouping.Keys...),
		groups:   profile.NewGroups(maxGroups, maxGroupBytes),
		values:   make([]string, len(grouping.Keys)),
	}, nil
}

// Add counts a request.
func (g *Groups) Add(r *request.Request, _ *report.KeptTrace) {
	for i, key := range g.keys {
		g.values[i] = key.value(r, g.Zone)
	}
	g.groups.Add(r, g.values...)
}

// figureColumns follow the keys in JSON and CSV, and come before them in a table, which has no need of the last two.
var figureColumns = []column{
	{name: "count"}, {name: "seconds"}, {name: "p50_seconds"}, {name: "p99_seconds"}, {name: "addresses"}, {name: "rest"}, {name: "approximate"},
}

const tableFigures = 5

// Write writes the groups, and a last row for any others.
func (g *Groups) Write() error {
	columns := slices.Concat(g.keys, figureColumns)
	if g.Format == Table {
		columns = slices.Concat(figureColumns[:tableFigures], g.keys)
	}
	out := bufio.NewWriter(g.To)
	writer := newRowWriter(g.Format, out, columns)
	top, rest := g.groups.Top(g.grouping.Order, cmp.Or(g.grouping.Top, math.MaxInt))
	// The rows are made a few at a time, because they take more memory than their groups.
	var rows []row
	for _, group := range top {
		rows = append(rows, g.rowOf(group, false))
		if len(rows) == 5000 {
			writer.write(rows)
			rows = rows[:0]
		}
	}
	if rest.Count > 0 {
		rows = append(rows, g.rowOf(profile.Group{Fields: g.restFields(), Figures: rest}, true))
	}
	writer.write(rows)
	return out.Flush()
}

func (g *Groups) restFields() []string {
	var fields []string
	for _, key := range g.keys {
		if key.isText || g.Format == Table {
			fields = append(fields, restName)
		} else {
			fields = append(fields, "0")
		}
	}
	return fields
}

func (g *Groups) rowOf(group profile.Group, isRest bool) row {
	figures := []string{
		strconv.FormatInt(group.Count, 10), number(group.Seconds), number(group.P50Seconds), number(group.P99Seconds),
		strconv.FormatInt(group.Addresses, 10), strconv.FormatBool(isRest), strconv.FormatBool(g.groups.Pruned),
	}
	if g.Format != Table {
		return row{values: slices.Concat(group.Fields, figures)}
	}
	// A group of watches, or of requests whose length is unknown, has no times to show.
	if group.Seconds == 0 {
		for _, name := range [...]string{"seconds", "p50_seconds", "p99_seconds"} {
			figures[indexOf(figureColumns, name)] = ""
		}
	}
	if isRest {
		figures[indexOf(figureColumns, "addresses")] = "" // They are not counted.
	}
	return row{values: slices.Concat(figures[:tableFigures], group.Fields)}
}

// Approximations names, in sentences, the figures that passed a bound on memory.
func (g *Groups) Approximations() []string {
	var sentences []string
	if g.groups.Pruned {
		sentences = append(sentences, "approximate: there were too many groups, so the lighter ones are in the last row, "+
			"and a group can lack its earliest requests; the rows still add up to all requests")
	}
	if g.groups.AddressesCut {
		sentences = append(sentences, "approximate: there were too many addresses, so their numbers are lower bounds")
	}
	return sentences
}
