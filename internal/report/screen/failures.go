package screen

import (
	"strconv"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/words"
)

func drawFailures(s *canvas, r *report.Report, most int) {
	failures := first(r.Failures, most)
	var shown int64
	for _, f := range failures {
		shown += f.Count
	}
	if !heading(s, "FAILED REQUESTS", int(shown), r.FailedRequests+r.ThrottledRequests) {
		return
	}
	counts := widest(failures, s.width, func(f report.Failure) string { return words.Number(f.Count) })
	names := widest(failures, s.width/2, func(f report.Failure) string { return f.Request })
	for _, f := range failures {
		s.line(indent, cell{words.Number(f.Count), plain, -counts}, cell{strconv.Itoa(f.Status), red, 5}, cell{f.Request, plain, names}, cell{text: f.Client})
	}
}
