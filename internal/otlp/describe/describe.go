// Package describe writes the attributes that records and spans share, and reads them back.
package describe

import (
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// Text sets an attribute unless its value is empty.
func Text(to pcommon.Map, key, value string) {
	if value != "" {
		to.PutStr(key, value)
	}
}

// Damage marks what is cut short or past a limit.
func Damage(to pcommon.Map, incomplete bool, reached limit.Name) {
	if incomplete {
		to.PutBool(attr.Incomplete, true)
	}
	Text(to, attr.Limit, string(reached))
}

// Target writes what a request names.
func Target(to pcommon.Map, t *apiurl.Target, verb string) {
	Text(to, attr.Verb, verb)
	Text(to, attr.Method, apiurl.Method(verb))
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

// Block writes what a block's record and its root span both carry.
func Block(to pcommon.Map, b *traceblock.Block, cause string) {
	if b.Number >= 0 {
		to.PutInt(attr.TraceNumber, b.Number)
	}
	to.PutStr(attr.Cause, cause)
	Node(to, &b.Root)
	Damage(to, b.Incomplete, b.Limit)
}

// Node writes the fields of a trace or step.
func Node(to pcommon.Map, n *traceblock.Node) {
	var target apiurl.Target
	var verb string
	isRequest := n.IsRequest()
	if isRequest {
		target, verb = requestOf(n)
		Target(to, &target, verb)
		if target.IsLongRunning(verb) {
			to.PutBool(attr.LongRunning, true)
		}
	}
	if n.IsEtcd() {
		to.PutStr(attr.DBSystem, "etcd")
	}
	for _, field := range n.Fields {
		if isRequest && requestPart(&target, &verb, field.Key) != nil {
			continue
		}
		if n.IsStep || !traceField(to, n, field) {
			plainField(to, field)
		}
	}
}

// plainField types the fields that are known to be counts. Nothing else in a block shows its type.
func plainField(to pcommon.Map, f traceblock.Field) {
	switch f.Key {
	case "len", "count", "size", "limit", "object-count", "event-count", "Depth", "BatchSize", "pendingNotifications":
		if n, err := strconv.ParseInt(f.Value, 10, 64); err == nil {
			to.PutInt(attr.PairPrefix+f.Key, n)
			return
		}
	}
	to.PutStr(attr.PairPrefix+f.Key, f.Value)
}

// verbsOfNames gives request traces before 1.26 the verb that later ones print.
var verbsOfNames = map[string]string{
	"Get": "GET", "List": "LIST", "Create": "POST", "Update": "PUT", "Patch": "PATCH", "Delete": "DELETE", "WatchList": "WATCH",
}

// requestOf returns what a request's trace names. From 1.26 its fields say what its path otherwise has to.
func requestOf(n *traceblock.Node) (target apiurl.Target, verb string) {
	target, verb = apiurl.ParsePath(n.Fields.Get("url")), verbsOfNames[n.Name]
	for _, f := range n.Fields {
		if part := requestPart(&target, &verb, f.Key); part != nil && f.Value != "" {
			*part = f.Value
		}
	}
	return target, verb
}

// requestPart returns where a request's field belongs, or nil if it is no part of its target.
func requestPart(t *apiurl.Target, verb *string, key string) *string {
	switch key {
	case "url":
		return &t.Path
	case "verb":
		return verb
	case "api-group":
		return &t.Group
	case "api-version":
		return &t.Version
	case "namespace":
		return &t.Namespace
	case "resource":
		return &t.Resource
	case "name":
		return &t.Name
	case "subresource":
		return &t.Subresource
	}
	return nil
}

// traceField writes a field that has a name of its own.
func traceField(to pcommon.Map, n *traceblock.Node, f traceblock.Field) bool {
	switch key, named := fieldNames[f.Key]; {
	case named:
		Text(to, key, f.Value)
	case f.Key == "protocol":
		Text(to, attr.ProtocolVersion, protocolVersion(f.Value))
	case f.Key == "resource" && n.IsWebhook(): // apps/v1, Resource=deployments
		groupVersion, resource, _ := strings.Cut(f.Value, ", Resource=")
		group, version, _ := strings.Cut(groupVersion, "/")
		Text(to, attr.APIGroup, group)
		Text(to, attr.APIVersion, version)
		Text(to, attr.Resource, resource)
	case f.Key == "resource": // leases.coordination.k8s.io
		resource, group, _ := strings.Cut(f.Value, ".")
		Text(to, attr.Resource, resource)
		Text(to, attr.APIGroup, group)
	default:
		return false
	}
	return true
}

// protocolVersion writes HTTP/2.0 as the conventions do: "2".
func protocolVersion(protocol string) string {
	if protocol == "HTTP/2.0" {
		return "2"
	}
	return strings.TrimPrefix(protocol, "HTTP/")
}

var fieldNames = map[string]string{
	"audit-id":      attr.AuditID,
	"client":        attr.ClientAddress,
	"configuration": attr.WebhookConfiguration,
	"group":         attr.APIGroup,
	"key":           attr.StorageKey,
	"method":        attr.Method,
	"scope":         attr.Scope,
	"subresource":   attr.Subresource,
	"type":          attr.StorageType,
	"url":           attr.URLPath,
	"user-agent":    attr.UserAgent,
	"webhook":       attr.WebhookName,
}
