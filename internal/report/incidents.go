package report

import (
	"cmp"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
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
	diagnoser *diagnose.Diagnoser
	// current is reused from entry to entry.
	current diagnose.Entry
}

func newIncidents() *incidents { return &incidents{diagnoser: diagnose.New()} }

// addGroup takes the entries of one program. isReported says that it is the one that the report is on.
func (s *incidents) addGroup(group *pipeline.Group, path string, isReported bool) {
	origin := &group.Origin
	s.current = diagnose.Entry{
		Service: cmp.Or(origin.Service, attr.DefaultService),
		Host:    cmp.Or(origin.Pod, origin.Host, origin.Instance),
	}
	switch {
	case !isReported:
		s.current.Role = diagnose.Other
	case embedsAPIServer(origin.Service):
		s.current.Role = diagnose.Embedding
	default:
		s.current.Role = diagnose.APIServer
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

func (s *incidents) addRequest(r *request.Request) { s.diagnoser.AddRequest(r) }

func (s *incidents) fill(r *Report) {
	diagnosis := s.diagnoser.Diagnose(r.zone)
	r.IncidentList = IncidentList{Verdict: diagnosis.Verdict, Incidents: diagnosis.Incidents}
	if diagnosis.Approximate {
		r.approximate("incidents")
	}
}
