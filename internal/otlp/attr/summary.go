package attr

// EventSummary is the event name of a record that stands for several routine audit events.
const EventSummary = "apiserver.audit.summary"

// Names that describe a summary.
const (
	// Count is the number of finished requests.
	Count = "apiserver.count"
	// SummaryUnfinished is the number of events of earlier stages.
	SummaryUnfinished = "apiserver.summary.unfinished"
	// SummaryRows holds the time and length of each event, packed.
	SummaryRows = "apiserver.summary.rows"
	// SummarySenders names the nodes or addresses that lists came from.
	SummarySenders = "apiserver.summary.senders"
)
