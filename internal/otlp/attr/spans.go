package attr

import semconv "go.opentelemetry.io/otel/semconv/v1.43.0"

// URLScheme is set on the span of a request.
const URLScheme = string(semconv.URLSchemeKey)

// SpanEtcd is the SpanType of a span that is made from etcd's own log.
const SpanEtcd = "etcd"
