package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/filter"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// IncidentList is the incidents, worst first.
type IncidentList struct {
	// Verdict counts them, or says that the logs are calm, and says what the logs could not have shown.
	Verdict   string              `json:"verdict"`
	Incidents []diagnose.Incident `json:"incidents"`
}

// incidents hands the diagnosis all that it needs, which includes the entries of other components.
type incidents struct {
	ignoresEntries
	// The diagnosis must see every request, so it takes them as a Joiner's observer, ahead of any filter.
	ignoresRequests
	diagnoser *diagnose.Diagnoser
	window    filter.Window
	// outside counts the incidents that are left out because of the window.
	outside int64
	// reported is the service that the report is on, or "" for the apiserver.
	reported string
	// current is reused from entry to entry.
	current diagnose.Entry
}

func newIncidents(reported string, window filter.Window) *incidents {
	return &incidents{diagnoser: diagnose.New(), reported: reported, window: window}
}

// roleOf says what a service is to the apiserver. To report on a scheduler does not make it one.
func (s *incidents) roleOf(service string) diagnose.Role {
	role := diagnose.RoleOf(service)
	isRenamed := service == s.reported && strings.Contains(service, "apiserver")
	if role == diagnose.Other && isRenamed {
		return diagnose.APIServer
	}
	return role
}

// addGroup takes the entries of one program.
func (s *incidents) addGroup(group *pipeline.Group, path string) {
	origin := &group.Origin
	s.current = diagnose.Entry{
		Role:         s.roleOf(origin.Service),
		IsUnlabelled: origin.Service == "",
		Service:      cmp.Or(origin.Service, attr.DefaultService),
		Host:         cmp.Or(origin.Pod, origin.Host, origin.Instance),
	}
	for i := range group.Entries {
		e := &group.Entries[i]
		s.current.Parsed = &e.Parsed
		s.current.At = e.When()
		s.current.Place = request.Place{File: path, Line: e.Raw.Line}
		s.diagnoser.AddEntry(&s.current)
	}
	s.current = diagnose.Entry{}
}

// Joined announces a slow or failed request.
func (s *incidents) Joined(_ *request.Request, part *request.Part, _ []request.Span) {
	s.diagnoser.Expect(part.Interval)
}

// Merged changes nothing, because the diagnosis takes only settled requests.
func (s *incidents) Merged(_, _ *request.Request) {}

// Settled takes a request of the service that is reported on.
func (s *incidents) Settled(r *request.Request) {
	if s.roleOf(s.reported) != diagnose.Other {
		s.diagnoser.AddRequest(r)
	}
}

func (s *incidents) fill(r *Report) {
	diagnosis := s.diagnoser.Diagnose(r.zone)
	r.IncidentList = IncidentList{Verdict: diagnosis.Verdict, Incidents: diagnosis.Incidents}
	if diagnosis.Approximate {
		r.approximate("incidents")
	}
	found := len(r.Incidents)
	r.Incidents = slices.DeleteFunc(r.Incidents, func(incident diagnose.Incident) bool {
		return !incident.Start.IsZero() && !s.window.Overlaps(intervalOf(&incident))
	})
	s.outside = int64(found - len(r.Incidents))
}

// intervalOf returns the zero value for an incident with no times.
func intervalOf(incident *diagnose.Incident) clock.Interval {
	if incident.Start.IsZero() {
		return clock.Interval{}
	}
	return clock.Interval{Start: incident.Start.UnixNano(), End: incident.End.UnixNano()}
}

// explainWindow keeps a window that hides incidents, or that holds nothing, from reading as good news.
func (s *incidents) explainWindow(r *Report) {
	isEmpty := s.window.IsSet() && r.Entries == 0 && r.Profile.Count == 0
	if s.outside == 0 {
		if isEmpty && len(r.Incidents) == 0 {
			r.Verdict = noEntryInWindow(r) + " Of the whole logs: " + r.Verdict
		}
		return
	}
	within := int64(len(r.Incidents))
	limits := strings.TrimPrefix(r.Verdict, words.Plural(within+s.outside, "incident")+".")
	outside := "The logs hold " + words.Plural(s.outside, "incident") + " outside the chosen time."
	switch {
	case within > 0:
		r.Verdict = words.Plural(within, "incident") + ". " + outside + limits
		r.Notes = slices.Insert(r.Notes, 0, outside)
	case isEmpty:
		r.Verdict = noEntryInWindow(r) + " " + outside
	default:
		r.Verdict = "No incident was found in the chosen time. " + outside + limits
	}
}

func noEntryInWindow(r *Report) string { return "No entry of " + r.Service + " is in the chosen time." }

// explainMissingLengths keeps logs whose requests the diagnosis could not take from reading as calm.
func (s *incidents) explainMissingLengths(r *Report, withoutLength int64) {
	foundNothing := len(r.Incidents) == 0 && s.outside == 0
	if foundNothing && withoutLength > 0 && r.Profile.Count == 0 {
		r.Verdict = "No incident was found, but " + words.Plural(withoutLength, "request") + " could not be judged: the audit events show no lengths."
	}
}
