package attr

// Names that only metrics have.
const (
	// Client is the user who made a request, or its program where the log names no user.
	Client = "apiserver.client"
	// EventName holds a record's event name.
	EventName = "event.name"
)

// The names of metrics.
const (
	MetricEvents          = "apiserver_log.events"
	MetricRequests        = "apiserver_log.requests"
	MetricRequestDuration = "apiserver_log.requests.duration"
)
