// Package report sums up a log in bounded memory. The packages screen and page show the result.
// docs/report.md describes the figures, their keys and their bounds.
//
// Each section of the report has a file, which holds its figures and the code that gathers them.
// To add one, write that file, and name the section in Report and in NewGatherer.
package report

import (
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/profile"
)

const (
	// maxNames bounds each tally, and maxListed each list of a report.
	maxNames  = 2000
	maxListed = 100
)

// Report holds the figures. Its text comes from the log, so each writer must escape it.
type Report struct {
	IncidentList
	Findings []string `json:"findings"`
	Notes    []string `json:"notes"`
	Coverage
	Life
	Totals
	StallList
	TraceList
	WebhookList
	ProblemList
	History
	Profile profile.Profile `json:"profile"`
	// Filters are the flags that narrowed the report, each with its value.
	Filters []string `json:"filters"`
	// Approximate names the keys whose figures passed a bound.
	Approximate []string `json:"approximate"`

	zone *time.Location
	// isNarrowed says that a filter has left out some requests or entries.
	isNarrowed bool
	hasWindow  bool
	// hasRequestsWithoutLength says that the figures leave out some requests, because their lengths are unknown.
	hasRequestsWithoutLength bool
}

// Count is how often a name was seen.
type Count = profile.Count

// HasWindow reports whether the figures are those of a chosen time.
func (r *Report) HasWindow() bool { return r.hasWindow }

// approximate notes keys whose figures are not exact.
func (r *Report) approximate(keys ...string) {
	for _, key := range keys {
		if !slices.Contains(r.Approximate, key) {
			r.Approximate = append(r.Approximate, key)
		}
	}
}

// Clock writes a time of day, with its date if the log covers several days.
func (r *Report) Clock(t time.Time) string {
	if r.First.Format(time.DateOnly) != r.Last.Format(time.DateOnly) {
		return t.Format("Jan 2 15:04:05.00")
	}
	return t.Format("15:04:05.00")
}
