package report

import (
	"cmp"
	"strings"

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
	// reported is the service that the report is on, or "" for the apiserver.
	reported string
	// current is reused from entry to entry.
	current diagnose.Entry
}

func newIncidents(reported string) *incidents {
	return &incidents{diagnoser: diagnose.New(), reported: reported}
}

// roleOf says what a service is to the apiserver. To report on a scheduler does not make it one.
func (s *incidents) roleOf(service string) diagnose.Role {
	isRenamed := service == s.reported && strings.Contains(service, "apiserver")
	switch {
	case embedsAPIServer(service):
		return diagnose.Embedding
	case service == "", service == attr.DefaultService, service == "apiserver", isRenamed:
		return diagnose.APIServer
	}
	return diagnose.Other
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

// addRequest takes a request of the service that is reported on.
func (s *incidents) addRequest(r *request.Request) {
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
}
