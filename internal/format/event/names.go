package event

// The names of the catalogue's events that other code acts on.
const (
	APIServiceOpenAPIFailed     = "apiserver.api_service.openapi_failed"
	APIServiceUnavailable       = "apiserver.api_service.unavailable"
	AuditLost                   = "apiserver.audit.lost"
	AuthenticationFailed        = "apiserver.authentication.failed"
	AuthenticationOIDCFailed    = "apiserver.authentication.oidc_failed"
	AuthenticationWebhookFailed = "apiserver.authentication.webhook_failed"
	AuthorizationWebhookFailed  = "apiserver.authorization.webhook_failed"
	ControllerStopped           = "apiserver.controller.stopped"
	EgressConnectionFailed      = "apiserver.egress.connection_failed"
	EgressNoBackend             = "apiserver.egress.no_backend"
	EncryptionConfigFailed      = "apiserver.encryption.config_failed"
	EncryptionKMSUnhealthy      = "apiserver.encryption.kms_unhealthy"
	EncryptionTransformFailed   = "apiserver.encryption.transform_failed"
	EtcdCallFailed              = "apiserver.etcd.call_failed"
	EtcdCallRetried             = "apiserver.etcd.call_retried"
	GRPCConnectionFailed        = "apiserver.grpc.connection_failed"
	ManagedFieldsUpdateFailed   = "apiserver.managed_fields.update_failed"
	RequestBeforeReady          = "apiserver.request.before_ready"
	RequestInternalError        = "apiserver.request.internal_error"
	RequestPanicked             = "apiserver.request.panicked"
	RequestPostTimeout          = "apiserver.request.post_timeout"
	RequestTimeout              = "apiserver.request.timeout"
	ServerExiting               = "apiserver.server.exiting"
	ServerListening             = "apiserver.server.listening"
	ServerShutdownPhase         = "apiserver.server.shutdown_phase"
	ServerStartFailed           = "apiserver.server.start_failed"
	ServerStoppedListening      = "apiserver.server.stopped_listening"
	ServerVersion               = "apiserver.server.version"
	TLSHandshakeFailed          = "apiserver.tls.handshake_failed"
	WatchCacheFailed            = "apiserver.watch_cache.failed"
	WatchCacheTerminated        = "apiserver.watch_cache.terminated"
	WatchClosedUnresponsive     = "apiserver.watch.closed_unresponsive"
	WebhookError                = "apiserver.webhook.error"
	WebhookFailedClosed         = "apiserver.webhook.failed_closed"
	WebhookFailedOpen           = "apiserver.webhook.failed_open"
	WebhookRejected             = "apiserver.webhook.rejected"
)

// The keys of the attributes of AuditLost.
const (
	AuditPluginKey = "apiserver.audit.plugin"
	LostEventsKey  = "apiserver.audit.lost_events"
)
