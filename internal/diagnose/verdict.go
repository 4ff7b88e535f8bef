package diagnose

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/words"
)

// verdict says how many incidents there are, or that there is none, and what the logs could not have shown.
func verdict(a *analysis, incidents int) string {
	given := a.sources
	if given.entries == 0 {
		return "No incident can be found, because nothing here is from an apiserver or from etcd."
	}
	sentences := []string{outcome(a, incidents)}
	if silence := a.load.minutes.longestSilence(); silence.Length() > 0 {
		sentences = append(sentences, "The logs have no request "+a.when(silence)+": the server was down, or a part of the log is missing.")
	}
	if !given.hasAuditLog && !given.hasHTTPLines {
		sentences = append(sentences, "Without the audit log, these logs cannot show who calls or who is refused, nor, from 1.31 at the default verbosity, slow requests.")
	}
	if !given.hasServerLog {
		sentences = append(sentences, "Without entries of the apiserver's own log, they cannot show a restart or an error that failed no request.")
	}
	if !given.hasEtcdLog {
		sentences = append(sentences, "Without entries of etcd's log, they cannot show its disk or its elections.")
	}
	return strings.Join(sentences, " ")
}

// outcome calls the logs calm only if little in them went wrong. That no kind fits does not mean that all is well.
func outcome(a *analysis, incidents int) string {
	if incidents > 0 {
		return words.Plural(int64(incidents), "incident") + "."
	}
	scattered := enumerate(describeScattered(a))
	switch {
	case 2*a.sources.unread >= a.sources.entries:
		return "No incident was found, but much of the text was not understood."
	case a.load.minutes.longestSilence().Length() > 0:
		return "No incident was found in what the logs hold."
	case scattered == "":
		return "No incident: the logs are calm."
	case isLittle(a):
		return "No incident: the logs are calm, apart from " + scattered + " with no pattern of a fault."
	}
	return "No incident was found, though the logs hold " + scattered + "."
}

func describeScattered(a *analysis) (scattered []string) {
	switch {
	case a.load.slowOrFailed > 0:
		scattered = append(scattered, words.Plural(a.load.slowOrFailed, "slow or failed request"))
	case a.sources.blocks > 0:
		scattered = append(scattered, words.Plural(a.sources.blocks, "Trace block"))
	}
	if a.load.refused > 0 {
		scattered = append(scattered, words.Plural(a.load.refused, "request")+" refused with 401 or 403")
	}
	if a.sources.errors > 0 {
		scattered = append(scattered, words.Plural(a.sources.errors, "error"))
	}
	if a.sources.etcdWarnings > 0 {
		scattered = append(scattered, words.Plural(a.sources.etcdWarnings, "warning")+" of etcd")
	}
	return scattered
}

// isLittle allows one error or warning of etcd a minute, and trouble in one request of a hundred.
func isLittle(a *analysis) bool {
	minutes := a.covered.Length().Minutes()
	troubled := float64(max(a.load.slowOrFailed, a.sources.blocks) + a.load.refused)
	fewRequests := troubled <= float64(a.load.requests)/100
	return !a.isExcerpt && fewRequests && float64(a.sources.errors+a.sources.etcdWarnings) <= minutes
}
