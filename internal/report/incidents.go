package report

import "github.com/apiserverlog/apiserverlog/internal/diagnose"

// IncidentList is the incidents, worst first.
type IncidentList struct {
	Incidents []diagnose.Incident `json:"incidents"`
	// Verdict says, when there is no incident, that the log looks calm and what it could not have shown.
	Verdict string `json:"verdict"`
}
