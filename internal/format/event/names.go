package event

// The names of the catalogue's events that other code acts on.
const (
	AuditLost           = "apiserver.audit.lost"
	EtcdCallFailed      = "apiserver.etcd.call_failed"
	ServerListening     = "apiserver.server.listening"
	ServerStartFailed   = "apiserver.server.start_failed"
	ServerVersion       = "apiserver.server.version"
	WebhookError        = "apiserver.webhook.error"
	WebhookFailedClosed = "apiserver.webhook.failed_closed"
	WebhookFailedOpen   = "apiserver.webhook.failed_open"
	WebhookRejected     = "apiserver.webhook.rejected"
)

// The keys of the attributes of AuditLost.
const (
	AuditPluginKey = "apiserver.audit.plugin"
	LostEventsKey  = "apiserver.audit.lost_events"
)
