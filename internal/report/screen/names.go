package screen

import (
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
)

// dropAccountPrefix takes off the words with which every service account's name starts.
func dropAccountPrefix(text string) string {
	return strings.ReplaceAll(text, "system:serviceaccount:", "…")
}

// fitNames cuts the names of some rows to a number of columns, so that different names stay different.
func fitNames[Row any](rows []Row, columns int, nameOf func(Row) string) []string {
	columns = max(columns, 1)
	var names []string
	for _, row := range rows {
		names = append(names, terminal.Escape(nameOf(row)))
	}
	if slices.ContainsFunc(names, func(name string) bool { return columnsOf(name) > columns }) {
		for i := range names {
			names[i] = dropAccountPrefix(names[i])
		}
	}
	// Names can differ both at their start and further on, so try several lengths of the start.
	var best []string
	for _, head := range []int{columns / 3, columns / 2, 2 * columns / 3, 0} {
		var cut []string
		for _, name := range names {
			cut = append(cut, fitName(name, names, columns, head))
		}
		if countDistinct(cut) > countDistinct(best) {
			best = cut
		}
	}
	return best
}

// fitName cuts a name's end, unless another name would then read the same. In
// that case it keeps head columns of the start, and the place where the two part.
func fitName(name string, others []string, columns, head int) string {
	runes := []rune(name)
	shared := 0
	for _, other := range others {
		if other != name && fit(other, columns) == fit(name, columns) {
			shared = max(shared, sharedPrefix(runes, []rune(other)))
		}
	}
	if shared == 0 {
		return fit(name, columns)
	}
	start := leading(name, head) + "…"
	room := columns - columnsOf(start)
	if columnsOf(string(runes[shared:])) <= room {
		return start + trailing(name, room)
	}
	context := trailing(string(runes[:shared]), room/3)
	return start + fit(context+string(runes[shared:]), room)
}

func sharedPrefix(a, b []rune) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func countDistinct(names []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(names))))
}
