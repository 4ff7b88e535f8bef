package diagnose

import (
	"slices"
	"time"
)

// Incident is one fault, however many stalls and errors it made. Its text comes
// in part from the log, so each writer must escape it. Its lists are never nil.
type Incident struct {
	// ID is the same wherever the same logs are diagnosed.
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Summary is one or two sentences that stand alone.
	Summary string `json:"summary"`
	// Start and End are zero if no entry of the incident has a time.
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Basis is Shown or Inferred.
	Basis    string     `json:"basis"`
	Culprits []Culprit  `json:"culprits"`
	Affected []Affected `json:"affected"`
	Evidence []Evidence `json:"evidence"`
	NextStep string     `json:"next_step"`
	// FlowSchema is a manifest that confines the culprit, where that would help.
	FlowSchema string `json:"flow_schema,omitempty"`
}

// IsSameFault reports whether two incidents would be one, if one diagnosis had found both.
func (i *Incident) IsSameFault(other *Incident) bool {
	areClose := i.Start.Sub(other.End) <= repeatGap && other.Start.Sub(i.End) <= repeatGap
	return i.Kind == other.Kind && areClose && blameAlike(i.Culprits, other.Culprits)
}

// blameAlike reports whether two lists share a culprit, or are both empty.
func blameAlike(a, b []Culprit) bool {
	if len(a) == 0 && len(b) == 0 {
		return true
	}
	return slices.ContainsFunc(a, func(c Culprit) bool { return slices.Contains(b, c) })
}

// IsVague reports whether the incident is of a kind that stands in until the logs show a deeper cause.
func (i *Incident) IsVague() bool {
	isBlamelessGuess := i.Basis == Inferred && len(i.Culprits) == 0
	return i.Kind == kindEtcdSlow || i.Kind == kindUnexplained || isBlamelessGuess
}

// UsualPause returns how long a log can show nothing of the incident while its fault goes on.
// It returns 0 for a fault that shows every few seconds.
func (i *Incident) UsualPause() time.Duration {
	switch i.Kind {
	case kindServerFailed:
		return fatalGap
	case kindDatastoreSlow:
		return 6 * time.Minute // kine compacts every five minutes.
	case kindEtcdUnreachable:
		return dialGap
	case kindAPIServiceUnavailable:
		return 75 * time.Second // The aggregator asks every 30 s, or every minute for the OpenAPI document.
	}
	return 0
}

// The values of Basis.
const (
	// Shown means that the log says so.
	Shown = "shown"
	// Inferred means that it follows from a pattern.
	Inferred = "inferred"
)

// Culprit is who or what caused an incident.
type Culprit struct {
	// Type is client, webhook, apiservice, etcd_member or provider.
	Type string `json:"type"`
	Name string `json:"name"`
}

// Affected is a client that suffered, and how many of its requests did.
type Affected struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
	// Nodes is the number of nodes behind the client "kubelet".
	Nodes int `json:"nodes,omitempty"`
}

// Evidence is one fact. File and Line are set where one entry shows it.
type Evidence struct {
	Text string `json:"text"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}
