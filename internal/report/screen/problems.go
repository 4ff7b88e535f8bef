package screen

import (
	"cmp"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/words"
)

func drawProblems(s *canvas, r *report.Report, most int) {
	problems := first(r.Problems, most)
	var shown int64
	for _, p := range problems {
		shown += p.Count
	}
	if !heading(s, "ERRORS AND WARNINGS", int(shown), r.Errors+r.Warnings) {
		return
	}
	name := func(p report.Problem) string { return cmp.Or(p.Event, p.Source) }
	counts := widest(problems, s.width, func(p report.Problem) string { return words.Number(p.Count) })
	names := widest(problems, s.width*2/3, name)
	for _, p := range problems {
		severity := cell{p.Severity, red, 5}
		if p.Severity == "WARN" {
			severity.style = yellow
		}
		detail := p.Example
		if len(p.ErrorTypes) > 1 && p.ErrorTypes[0].Name != event.OtherError { // One example would speak for causes that it does not show.
			detail = words.Counts(p.ErrorTypes, 3)
		}
		s.line(indent, cell{words.Number(p.Count), plain, -counts}, severity, cell{name(p), plain, names}, cell{text: detail, style: dim})
	}
}
