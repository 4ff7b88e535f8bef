package report

import "github.com/apiserverlog/apiserverlog/internal/diagnose"

// IncidentList is the incidents, worst first.
type IncidentList struct {
	Incidents []diagnose.Incident `json:"incidents"`
}
