package screen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/terminal"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

func drawProblems(s *canvas, r *report.Report, most int) {
	if most == 0 {
		return
	}
	var problems []report.Problem
	var harmless []string
	var shown, harmlessCount int64
	for _, p := range r.Problems {
		if p.Harmless {
			harmless = append(harmless, strings.TrimPrefix(p.Event, "apiserver."))
			harmlessCount += p.Count
		} else if len(problems) < most {
			problems = append(problems, p)
			shown += p.Count
		}
	}
	if !heading(s, "ERRORS AND WARNINGS", int(shown+harmlessCount), r.Errors+r.Warnings) {
		return
	}
	name := func(p report.Problem) string { return cmp.Or(p.Event, p.Source) }
	counts := widest(problems, s.width, func(p report.Problem) string { return words.Number(p.Count) })
	if harmlessCount > 0 {
		counts = max(counts, len(words.Number(harmlessCount)))
	}
	names := widest(problems, s.width*2/3, name)
	for _, p := range problems {
		severity := cell{p.Severity, red, 5}
		if p.Severity == "WARN" {
			severity.style = yellow
		}
		drawProblem(s, p, []cell{indent, {words.Number(p.Count), plain, -counts}, severity, {name(p), plain, names}})
	}
	if harmlessCount > 0 {
		s.line(indent, cell{words.Number(harmlessCount), dim, -counts}, cell{text: "harmless, usual at a start: " + strings.Join(harmless, ", "), style: dim})
	}
}

// leastStart is the fewest columns in which the start of an example says anything.
const leastStart = 16

// drawProblem ends a row with its example. What it cuts is the middle, because the innermost reason comes last.
func drawProblem(s *canvas, p report.Problem, row []cell) {
	if len(p.ErrorTypes) > 1 && p.ErrorTypes[0].Name != event.OtherError { // One example would speak for causes that it does not show.
		s.line(append(row, cell{text: listErrorTypes(p.ErrorTypes), style: dim})...)
		return
	}
	example := terminal.Escape(p.Example)
	reason := terminal.Escape(event.Reason(p.Example))
	room := s.room(row)
	roomBeforeReason := room - columnsOf(reason) - len(" ")
	switch {
	case columnsOf(example) <= room, reason == "<nil>": // Go prints <nil> where there was no error.
		s.line(append(row, cell{text: example, style: dim})...)
	case roomBeforeReason >= leastStart:
		s.line(append(row, cell{text: fit(example, roomBeforeReason) + " " + reason, style: dim})...)
	case reason == example:
		s.line(append(row, cell{text: fitEnds(example, room), style: dim})...)
	case roomBeforeReason > 0:
		s.line(append(row, cell{text: "… " + reason, style: dim})...)
	default:
		s.line(append(row, cell{text: example, style: dim})...)
		margin := []cell{indent, {width: row[1].width}}
		s.wrap(margin, "… "+reason, dim)
	}
}

// listErrorTypes puts words in place of the value that the semantic conventions give to an error with no type.
func listErrorTypes(types []report.Count) string {
	types = slices.Clone(types)
	for i := range types {
		if types[i].Name == event.OtherError {
			types[i].Name = "other errors"
		}
	}
	return words.Counts(types, 3)
}
