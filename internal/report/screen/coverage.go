package screen

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// period writes from when to when, with the date once if it does not change.
func period(r *report.Report, start, end time.Time) string {
	if start.IsZero() {
		return "no times"
	}
	last := strings.TrimPrefix(end.Format(time.DateTime), start.Format(time.DateOnly)+" ")
	return fmt.Sprintf("%s to %s %s (%s)", start.Format(time.DateTime), last, r.Timezone, words.Seconds(end.Sub(start).Seconds()))
}

func drawCoverage(s *canvas, r *report.Report) {
	s.paragraph(r.Service+" "+cmp.Or(strings.Join(first(r.Versions, 3), ", "), "(version not logged)")+" · "+period(r, r.First, r.Last), plain)
	life := "no start logged"
	if r.StartCount > 0 {
		life = fmt.Sprintf("%s, %s", words.Plural(r.StartCount, "start"), words.Plural(r.Restarts, "restart"))
		if last := r.Starts[len(r.Starts)-1].Time; !last.IsZero() {
			life += " · last start " + r.Clock(last)
		}
	}
	s.paragraph(fmt.Sprintf("%s, %s, %s · %s", words.Plural(r.Entries, "entry"), words.Plural(r.Errors, "error"), words.Plural(r.Warnings, "warning"), life), plain)
}
