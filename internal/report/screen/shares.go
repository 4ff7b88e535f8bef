package screen

import (
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

func drawShares(s *canvas, r *report.Report, most int) {
	if r.SlowRequests == 0 || most == 0 {
		return
	}
	var causes []report.Share
	for _, c := range r.Causes {
		if c.Requests > 0 {
			causes = append(causes, report.Share{Name: c.Cause, Requests: c.Requests, Seconds: c.Seconds})
		}
	}
	countWidth := len(words.Number(r.SlowRequests))
	figuresWidth := countWidth + totalWidth + 2*len(gap)
	tables := chooseTables(s, r, causes, figuresWidth)

	var header []cell
	rows := 0
	for i := range tables {
		table := &tables[i]
		table.shares = first(table.shares, most)
		table.names = fitNames(table.shares, table.nameWidth, func(one report.Share) string { return one.Name })
		table.nameWidth = widestText(table.names)
		header = append(header, cell{table.title, bold, table.nameWidth + figuresWidth + len(gap)})
		rows = max(rows, len(table.shares))
	}
	s.line()
	s.line(header...)
	for row := range rows {
		var cells []cell
		for _, table := range tables {
			cells = append(cells, table.cells(row, countWidth)...)
		}
		s.line(cells...)
	}
}

// totalWidth is the room of a total time.
const totalWidth = 7

// shareTable is one of the tables that stand side by side.
type shareTable struct {
	title     string
	shares    []report.Share
	nameWidth int
	// names are those of the shares, cut to nameWidth.
	names []string
}

// chooseTables leaves the causes out of a narrow screen, because the first finding names them too.
func chooseTables(s *canvas, r *report.Report, causes []report.Share, figuresWidth int) []shareTable {
	const leastRoom = 24
	room := s.width - 3*(figuresWidth+2*len(gap)) - len("response")
	if room >= leastRoom {
		return []shareTable{
			{title: "CAUSES", shares: causes, nameWidth: len("response")},
			{title: "CLIENTS", shares: r.Clients, nameWidth: room * 3 / 5},
			{title: "RESOURCES", shares: r.Resources, nameWidth: room * 2 / 5},
		}
	}
	room = s.width - 2*(figuresWidth+2*len(gap))
	return []shareTable{{title: "CLIENTS", shares: r.Clients, nameWidth: room / 2}, {title: "RESOURCES", shares: r.Resources, nameWidth: room / 2}}
}

// cells returns a row of the table, which is blank past its end.
func (t shareTable) cells(row, countWidth int) []cell {
	var name, count, total string
	if row < len(t.shares) {
		name = t.names[row]
		count = words.Number(t.shares[row].Requests)
		total = words.Seconds(t.shares[row].Seconds)
	}
	return []cell{indent, {name, plain, t.nameWidth}, {count, plain, -countWidth}, {total, dim, -totalWidth}}
}
