package screen

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/words"
)

func drawCoverage(s *canvas, r *report.Report) {
	covered := "no times"
	if !r.First.IsZero() {
		last := strings.TrimPrefix(r.Last.Format(time.DateTime), r.First.Format(time.DateOnly)+" ")
		covered = fmt.Sprintf("%s to %s %s (%s)", r.First.Format(time.DateTime), last, r.Timezone, words.Seconds(r.Last.Sub(r.First).Seconds()))
	}
	s.paragraph(r.Service+" "+cmp.Or(strings.Join(first(r.Versions, 3), ", "), "(version not logged)")+" · "+covered, plain)
	life := "no start logged"
	if r.StartCount > 0 {
		life = fmt.Sprintf("%s, %s", words.Plural(r.StartCount, "start"), words.Plural(r.Restarts, "restart"))
		if last := r.Starts[len(r.Starts)-1].Time; !last.IsZero() {
			life += " · last start " + r.Clock(last)
		}
	}
	s.paragraph(fmt.Sprintf("%s, %s, %s · %s", words.Plural(r.Entries, "entry"), words.Plural(r.Errors, "error"), words.Plural(r.Warnings, "warning"), life), plain)
}
