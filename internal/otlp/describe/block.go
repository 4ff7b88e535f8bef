package describe

import (
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// fieldNames gives the attributes of the fields that have a name of their own.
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

// Block writes what a block's record and its root span both carry.
func Block(to pcommon.Map, part *request.Part) {
	if part.Block.Number >= 0 {
		to.PutInt(attr.TraceNumber, part.Block.Number)
	}
	to.PutStr(attr.Cause, part.Cause.String())
	if part.Kind == request.HandlerBlock {
		handler(to, &part.Block.Root, &part.Target, part.Verb)
	}
	fields(to, &part.Block.Root)
	Damage(to, part.Incomplete, part.Limit)
}

// Node writes what a nested trace or a step says.
func Node(to pcommon.Map, node *traceblock.Node) {
	if node.IsRequest() {
		target, verb := request.TargetOf(node)
		handler(to, node, &target, verb)
	}
	fields(to, node)
	Flag(to, attr.EndEstimated, node.EndEstimated)
}

func handler(to pcommon.Map, trace *traceblock.Node, target *apiurl.Target, verb string) {
	Target(to, target, verb, apiurl.Method(verb))
	Flag(to, attr.LongRunning, request.IsLongRunningHandler(trace, target, verb))
}

func fields(to pcommon.Map, node *traceblock.Node) {
	if node.IsEtcd() {
		to.PutStr(attr.DBSystem, "etcd")
	}
	Flag(to, attr.Ambiguous, node.Ambiguous)
	isHandler := node.IsRequest()
	for _, field := range node.Fields {
		switch {
		case node.IsStep:
			plainField(to, field)
		case isHandler && request.IsTargetField(field.Key):
			// It has been written with the target.
		default:
			traceField(to, node, field)
		}
	}
}

func traceField(to pcommon.Map, trace *traceblock.Node, field traceblock.Field) {
	name, hasName := fieldNames[field.Key]
	switch {
	case hasName:
		Text(to, name, field.Value)
	case field.Key == "protocol":
		Text(to, attr.ProtocolVersion, protocolVersion(field.Value))
	case field.Key == "resource" && trace.IsWebhook():
		target := request.ResourceOf(trace, field.Value)
		Text(to, attr.APIGroup, target.Group)
		Text(to, attr.APIVersion, target.Version)
		Text(to, attr.Resource, target.Resource)
	case field.Key == "resource":
		target := request.ResourceOf(trace, field.Value)
		Text(to, attr.Resource, target.Resource)
		Text(to, attr.APIGroup, target.Group)
	default:
		plainField(to, field)
	}
}

// plainField types the fields that are known to be counts. Nothing else in a block shows its type.
func plainField(to pcommon.Map, field traceblock.Field) {
	switch field.Key {
	case "len", "count", "size", "limit", "object-count", "event-count", "Depth", "BatchSize", "pendingNotifications":
		if n, err := strconv.ParseInt(field.Value, 10, 64); err == nil {
			to.PutInt(attr.PairPrefix+field.Key, n)
			return
		}
	}
	to.PutStr(attr.PairPrefix+field.Key, field.Value)
}

// protocolVersion writes HTTP/2.0 as the conventions do: "2".
func protocolVersion(protocol string) string {
	if protocol == "HTTP/2.0" {
		return "2"
	}
	return strings.TrimPrefix(protocol, "HTTP/")
}
