package report

import (
	"cmp"
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/words"
)

// Headline is what the screen and the page open with: the number of incidents, or else the verdict.
func (r *Report) Headline() string {
	switch {
	case len(r.Incidents) > 1:
		return words.Plural(int64(len(r.Incidents)), "incident") + ", worst first"
	case len(r.Incidents) == 1:
		return "1 incident"
	case r.Entries == 0 && !r.hasOnlyEtcdLog() && !r.isNarrowed:
		return noEntriesFinding(r)
	}
	return cmp.Or(r.Verdict, "No incident was found.")
}

// FurtherFindings returns the findings that add to the headline. It leaves out that no
// request was slow, which reads as good news though many faults make no request slow.
func (r *Report) FurtherFindings() []string {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(finding string) bool {
		return finding == noSlowRequest || finding == r.Headline()
	})
}
