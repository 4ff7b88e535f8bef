package diagnose

import "time"

// Incident is one fault, however many stalls and errors it made. Its text comes
// in part from the log, so each writer must escape it. Its lists are never nil.
type Incident struct {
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
