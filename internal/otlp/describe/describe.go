// Package describe writes the attributes that records and spans share.
package describe

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Text sets an attribute unless its value is empty.
func Text(to pcommon.Map, key, value string) {
	if value != "" {
		to.PutStr(key, value)
	}
}

// Int sets an attribute unless its value is 0.
func Int(to pcommon.Map, key string, value int) {
	if value != 0 {
		to.PutInt(key, int64(value))
	}
}

// Flag sets an attribute if it is true.
func Flag(to pcommon.Map, key string, value bool) {
	if value {
		to.PutBool(key, true)
	}
}

// Damage marks what is cut short or past a limit.
func Damage(to pcommon.Map, incomplete bool, reached limit.Name) {
	Flag(to, attr.Incomplete, incomplete)
	Text(to, attr.Limit, string(reached))
}

// Target writes what a request names.
func Target(to pcommon.Map, t *apiurl.Target, verb, method string) {
	Text(to, attr.Verb, verb)
	Text(to, attr.Method, method)
	Text(to, attr.URLPath, t.Path)
	Text(to, attr.URLQuery, t.Query)
	Text(to, attr.Route, t.Route)
	Text(to, attr.APIGroup, t.Group)
	Text(to, attr.APIVersion, t.Version)
	Text(to, attr.Namespace, t.Namespace)
	Text(to, attr.Resource, t.Resource)
	Text(to, attr.Name, t.Name)
	Text(to, attr.Subresource, t.Subresource)
}

// Request writes what audit events and HTTP lines both say of a request.
func Request(to pcommon.Map, part *request.Part) {
	Target(to, &part.Target, part.Verb, part.Method)
	Text(to, attr.AuditID, part.AuditID)
	Text(to, attr.UserAgent, part.UserAgent)
	Text(to, attr.ClientAddress, part.Address)
	Text(to, attr.PriorityLevel, part.PriorityLevel)
	Text(to, attr.FlowSchema, part.FlowSchema)
	Int(to, attr.ClientPort, part.Port)
	Int(to, attr.StatusCode, part.Status)
	Flag(to, attr.LongRunning, part.LongRunning)
}

// User writes who made a request.
func User(to pcommon.Map, part *request.Part) {
	Text(to, attr.UserName, part.User)
	Text(to, attr.UserID, part.UserID)
	Text(to, attr.ImpersonatedUser, part.Impersonated)
}

// Latencies writes an audit event's latency annotations, in seconds.
func Latencies(to pcommon.Map, part *request.Part, keys *KeyCache) {
	for _, latency := range part.Latencies {
		layer := strings.ReplaceAll(latency.Layer, "-", "_")
		to.PutDouble(keys.Join(attr.LatencyPrefix, layer), latency.Duration.Seconds())
	}
}
