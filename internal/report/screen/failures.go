package screen

import (
	"strconv"

	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/words"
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
	requests := fitNames(failures, s.width/2, func(f report.Failure) string { return f.Request })
	for i, f := range failures {
		cells := []cell{indent, {words.Number(f.Count), plain, -counts}, {strconv.Itoa(f.Status), red, 5}, {requests[i], plain, widestText(requests)}}
		clients := fitNames(failures, s.room(cells), func(f report.Failure) string { return f.Client })
		s.line(append(cells, cell{text: clients[i]})...)
	}
}
