package screen

import (
	"cmp"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

func outcomesOf(w report.Webhook) string {
	var parts []string
	for _, c := range []report.Count{
		{Name: "failed open", Count: w.FailedOpen}, {Name: "failed closed", Count: w.FailedClosed}, {Name: "rejected", Count: w.Rejected},
	} {
		if c.Count > 0 {
			parts = append(parts, words.Number(c.Count)+" "+c.Name)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), words.Plural(w.ErrorLines, "error"))
}

func drawWebhooks(s *canvas, r *report.Report, most int) {
	webhooks := first(r.Webhooks, most)
	if !heading(s, "WEBHOOKS", len(webhooks), int64(len(r.Webhooks))) {
		return
	}
	// The name is what an operator searches for, so it gives way last.
	names := widest(webhooks, s.width-len(gap), func(w report.Webhook) string { return w.Name })
	outcomes := widest(webhooks, s.width, outcomesOf)
	for _, w := range webhooks {
		s.line(indent, cell{w.Name, causeStyles["webhook"], names}, cell{outcomesOf(w), plain, outcomes}, cell{text: listErrorTypes(w.ErrorTypes), style: dim})
	}
}
