package screen

import (
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

func drawStalls(s *canvas, r *report.Report, most int) {
	stalls := first(r.Stalls, most)
	if !heading(s, "STALLS", len(stalls), r.StallCount) {
		return
	}
	sizes := widest(stalls, 30, func(one report.Stall) string { return one.Size() })
	for _, one := range stalls {
		what := words.Counts(one.Operations, 2)
		if len(one.Webhooks) > 0 {
			what = words.Counts(one.Webhooks, 2)
		}
		if len(one.Clients) > 0 {
			what += " by " + dropAccountPrefix(words.Counts(one.Clients, 3))
		}
		if one.During != "" {
			what = "(during the " + one.During + " stall) " + what
		}
		s.line(indent, causeCell(one.Cause), cell{text: r.Clock(one.Start) + " to " + one.End.Format("15:04:05.00")},
			cell{one.Size(), plain, sizes}, cell{text: what})
	}
}
