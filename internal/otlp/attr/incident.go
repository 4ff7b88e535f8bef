package attr

// The event names of the records of incidents.
const (
	EventIncidentStarted = "apiserver.incident.started"
	EventIncidentEnded   = "apiserver.incident.ended"
)

// Names that describe an incident.
const (
	IncidentAffected     = "apiserver.incident.affected"
	IncidentBasis        = "apiserver.incident.basis"
	IncidentCulprits     = "apiserver.incident.culprits"
	IncidentCulpritTypes = "apiserver.incident.culprit_types"
	IncidentEnd          = "apiserver.incident.end"
	IncidentEndedBy      = "apiserver.incident.ended_by"
	IncidentEvidence     = "apiserver.incident.evidence"
	IncidentFlowSchema   = "apiserver.incident.flow_schema"
	IncidentID           = "apiserver.incident.id"
	IncidentKind         = "apiserver.incident.kind"
	IncidentNextStep     = "apiserver.incident.next_step"
	IncidentStart        = "apiserver.incident.start"
)
