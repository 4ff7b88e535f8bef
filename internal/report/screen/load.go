package screen

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const moreProfile = "--profile has more"

// drawLoad draws what the profile says of the worst incident, or of the whole log if there is none.
// Blocks alone show only the slow requests, which other sections cover.
func drawLoad(s *canvas, r *report.Report, most int) {
	p := &r.Profile
	if most == 0 || p.Count <= r.SlowRequests {
		return
	}
	if len(p.Incidents) > 0 {
		comparison := &p.Incidents[0]
		rows := withFirst(first(comparison.Clients, most), comparison.Callers, func(c profile.Change) profile.Subject { return c.Subject })
		changeTable(comparison, rows).draw(s, "LOAD", strings.ToLower(periodNames(comparison)+" "+incidentTitle(r, comparison.Incident))+" · "+moreProfile)
	} else {
		rows := withFirst(first(p.Clients, most), p.Callers, func(l profile.Load) profile.Subject { return l.Subject })
		loadTable(p, rows, "CLIENT").draw(s, "LOAD", words.Plural(p.Count, "request")+" · "+moreProfile)
	}
	for _, remark := range first(remarksOn(r), most-1) {
		s.wrap([]cell{indent}, fitEnds(dropAccountPrefix(remark), 2*s.width-20), plain)
	}
}

// withFirst makes sure that the client who calls most is among those who hold the server longest.
func withFirst[Row any](rows, callers []Row, subjectOf func(Row) profile.Subject) []Row {
	if len(rows) < 2 || slices.ContainsFunc(rows, func(row Row) bool { return subjectOf(row) == subjectOf(callers[0]) }) {
		return rows
	}
	return append(slices.Clone(rows[:len(rows)-1]), callers[0])
}

// remarksOn returns what a culprit did, and what needs action whatever the verdict.
func remarksOn(r *report.Report) []string {
	p := &r.Profile
	var remarks []string
	for _, list := range first(p.Lists, 1) {
		if isCulprit(r, list.Client) {
			remarks = append(remarks, fmt.Sprintf("Costliest LIST: %s by %s, %s, %s in all (%s).",
				list.Resource, list.Client, words.Plural(list.Count, "time"), Length(list.Seconds), listForm(list)))
		}
	}
	for _, refusal := range first(p.Refusals, 1) {
		if isCulprit(r, refusal.Client) {
			remarks = append(remarks, fmt.Sprintf("Most 4xx: %s got %d ×%s.", refusal.Client, refusal.Status, words.Number(refusal.Count)))
		}
		if isCulprit(r, refusal.Client) && refusal.Status == http.StatusConflict && len(p.HotObjects) > 0 {
			hot := p.HotObjects[0]
			remarks = append(remarks, fmt.Sprintf("Written most: %s %s, %s.", hot.Resource, objectName(hot), words.Plural(hot.Writes, "time")))
		}
	}
	if p.Objective.Result != profile.NotJudged {
		remarks = append(remarks, objectiveSentence(r))
	}
	for _, call := range first(p.Deprecated, 1) {
		if call.RemovedRelease != "" {
			remarks = append(remarks, fmt.Sprintf("%s calls %s %s, which %s removes.", call.Client, call.APIVersion, call.Resource, call.RemovedRelease))
		}
	}
	return remarks
}

func isCulprit(r *report.Report, client string) bool {
	return slices.ContainsFunc(r.Incidents, func(incident diagnose.Incident) bool {
		return slices.Contains(incident.Culprits, diagnose.Culprit{Type: "client", Name: client})
	})
}

func objectiveSentence(r *report.Report) string {
	o := &r.Profile.Objective
	switch o.Result {
	case profile.Met:
		if r.HasWindow() {
			return "Kubernetes's latency objective, which leaves out webhook and queue time, was met in the chosen time."
		}
		return "Kubernetes's latency objective, which leaves out webhook and queue time, was met."
	case profile.Missed:
		worst := o.Misses[0]
		return fmt.Sprintf("Kubernetes's latency objective was missed, most by %s %s in the 5 minutes from %s.",
			worst.Verb, worst.Resource, strings.TrimSuffix(r.Clock(worst.Start), ":00.00"))
	}
	if o.Undecided > 0 {
		return "Kubernetes's latency objective cannot be judged: " + words.Plural(o.Undecided, "request") +
			" passed its limit, but the logs do not show their webhook and queue time, which it leaves out."
	}
	return "These logs cannot show whether Kubernetes's latency objective was met."
}

func loadTable(p *profile.Profile, loads []profile.Load, name string) *table {
	t := newTable("TIME|SHARE|REQUESTS|P50|P99|ADDRESSES", name)
	for _, l := range loads {
		t.add(lengthOrDash(l.Seconds), percent(l.Seconds, p.Seconds), words.Number(l.Count), lengthOrDash(l.P50Seconds), lengthOrDash(l.P99Seconds),
			words.Number(l.Addresses), subjectName(l.Subject))
	}
	return t
}

// hasBefore is false if the log, or the chosen time, begins within the incident.
func hasBefore(c *profile.Comparison) bool { return c.Before.End.After(c.Before.Start) }

func periodNames(c *profile.Comparison) string {
	if hasBefore(c) {
		return "BEFORE → DURING"
	}
	return "DURING"
}

func secondsOf(period *profile.Period) float64 { return period.End.Sub(period.Start).Seconds() }

// changeTable gives rates, because the two periods differ in length.
func changeTable(c *profile.Comparison, changes []profile.Change) *table {
	t := newTable("TIME SHARE|REQUESTS/S|P50|P99", "CLIENT")
	for _, change := range changes {
		var before [4]string
		if change.Before.Count > 0 {
			before = periodCells(&c.Before, change.Before)
		}
		var cells []string
		for i, during := range periodCells(&c.During, change.During) {
			if hasBefore(c) {
				during = cmp.Or(before[i], "-") + " → " + during
			}
			cells = append(cells, during)
		}
		t.add(append(cells, subjectName(change.Subject))...)
	}
	return t
}

func periodCells(period *profile.Period, f profile.Figures) [4]string {
	rate := float64(f.Count) / secondsOf(period)
	return [...]string{percent(f.Seconds, period.Seconds), fmt.Sprintf("%.1f", rate), lengthOrDash(f.P50Seconds), lengthOrDash(f.P99Seconds)}
}

// lengthOrDash keeps a group of watches, which add no time, from reading as very fast.
func lengthOrDash(seconds float64) string {
	if seconds == 0 {
		return "-"
	}
	return Length(seconds)
}

func subjectName(s profile.Subject) string {
	names := []string{s.Client, s.Verb, s.Resource, s.Namespace, s.Server}
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), " ")
}

func objectName(o profile.HotObject) string { return strings.TrimPrefix(o.Namespace+"/"+o.Name, "/") }

func listForm(list profile.List) string {
	form := list.Scope
	if list.HasLimit {
		form += ", limit"
	}
	if list.HasSelector {
		form += ", selector"
	}
	return form + ", version " + list.ResourceVersion
}
