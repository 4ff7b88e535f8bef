package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// usage sums up the calls that began in some seconds.
type usage struct {
	// rows are sorted by the time that they took, the most first.
	rows []usageRow
	// seconds counts those that have requests and still have their cells.
	seconds int
}

type usageRow struct {
	*call
	sum cell
}

// sorted lists the seconds in order.
func (l *load) sorted() []int64 {
	if l.order == nil {
		l.order = slices.Sorted(maps.Keys(l.seconds))
	}
	return l.order
}

// between lists the seconds from one to another, both included.
func (l *load) between(from, to int64) []int64 {
	order := l.sorted()
	first, _ := slices.BinarySearch(order, from)
	end, _ := slices.BinarySearch(order, to+1)
	return order[first:max(end, first)]
}

func (l *load) usageDuring(during clock.Interval) usage {
	return l.usageBetween(secondOf(during.Start), secondOf(during.End))
}

func (l *load) usageBetween(from, to int64) usage {
	var u usage
	sums := map[*call]*cell{}
	for _, index := range l.between(from, to) {
		cells := l.seconds[index].cells
		if len(cells) > 0 {
			u.seconds++
		}
		for c, one := range cells {
			if sums[c] == nil {
				sums[c] = new(cell)
			}
			sums[c].merge(one)
		}
	}
	for c, sum := range sums {
		u.rows = append(u.rows, usageRow{c, *sum})
	}
	slices.SortFunc(u.rows, func(a, b usageRow) int {
		return cmp.Or(cmp.Compare(b.sum.busy, a.sum.busy), compareCalls(a.call, b.call))
	})
	return u
}

// total sums up the calls that match.
func (u usage) total(matches func(*call) bool) cell {
	var total cell
	for i := range u.rows {
		if matches(u.rows[i].call) {
			total.merge(&u.rows[i].sum)
		}
	}
	return total
}

// rate returns the requests a second of one call.
func (u usage) rate(c *call) float64 {
	total := u.total(func(other *call) bool { return other == c })
	return float64(total.count) / float64(max(u.seconds, 1))
}

// victims counts the harmed requests by client.
func (u usage) victims() victims {
	var v victims
	for _, row := range u.rows {
		if row.sum.harmed > 0 {
			v.add(row.name(), int64(row.sum.harmed), row.sum.senders...)
		}
	}
	return v
}

// mean returns the mean length of the requests.
func (c *cell) mean() time.Duration { return c.busy / time.Duration(max(c.count, 1)) }

func (c *cell) harmedShare() float64 { return float64(c.harmed) / float64(max(c.count, 1)) }
