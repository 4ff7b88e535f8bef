package request

import (
	"cmp"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// ReadBlock fills the part from a block that began at start, but for the ids and the cause, which Analyze adds.
func (p *Part) ReadBlock(block *traceblock.Block, start int64) {
	root := &block.Root
	*p = Part{
		Kind:       SideBlock,
		AuditID:    block.AuditID(),
		UserAgent:  root.Fields.Get("user-agent"),
		Address:    root.Fields.Get("client"),
		Finished:   true,
		Interval:   clock.Interval{Start: start, End: start + int64(root.End)},
		Block:      block,
		Incomplete: block.Incomplete,
		Limit:      block.Limit,
	}
	if !root.IsRequest() {
		p.Target = ResourceOf(root, root.Fields.Get("resource"))
		p.Group = cmp.Or(p.Group, root.Fields.Get("group"))
		p.Subresource = root.Fields.Get("subresource")
		p.Path = root.Fields.Get("url")
		return
	}
	p.Kind = HandlerBlock
	p.Target, p.Verb = TargetOf(root)
	p.Method = apiurl.Method(p.Verb)
	p.LongRunning = IsLongRunningHandler(root, &p.Target, p.Verb)
}

// IsLongRunningHandler reports whether a handler's trace lasts by design. That of a
// streaming list does not, although its verb is WATCH: it ends with the initial list.
func IsLongRunningHandler(handler *traceblock.Node, target *apiurl.Target, verb string) bool {
	return !handler.IsInitialList() && target.IsLongRunning(verb)
}

// Analyze works out a block's ids and its cause.
func (p *Part) Analyze() {
	p.deriveBlockIDs(p.Block.Text)
	p.Shares = blockShares(p.Block)
	p.Cause = p.Shares.Largest(p.Length())
}

func (p *Part) deriveBlockIDs(text string) {
	digest := id.Of(text)
	p.RootID = digest.Span()
	p.TraceID = digest.Trace()
	if p.AuditID != "" {
		p.TraceID = id.FromAudit(p.AuditID)
	}
}

// verbsOfHandlers gives a handler's trace before 1.26 the verb that later ones print.
var verbsOfHandlers = map[string]string{
	"Get": "GET", "List": "LIST", "Create": "POST", "Update": "PUT", "Patch": "PATCH", "Delete": "DELETE", "WatchList": "WATCH",
}

// TargetOf returns what a handler's trace names. From 1.26 its fields say what its path otherwise has to.
func TargetOf(handler *traceblock.Node) (target apiurl.Target, verb string) {
	target = apiurl.ParsePath(handler.Fields.Get("url"))
	verb = verbsOfHandlers[handler.Name]
	for _, field := range handler.Fields {
		place := placeOfField(&target, &verb, field.Key)
		if place != nil && field.Value != "" {
			*place = field.Value
		}
	}
	return target, verb
}

// IsTargetField reports whether TargetOf reads the field with a key.
func IsTargetField(key string) bool {
	var target apiurl.Target
	var verb string
	return placeOfField(&target, &verb, key) != nil
}

func placeOfField(target *apiurl.Target, verb *string, key string) *string {
	switch key {
	case "url":
		return &target.Path
	case "verb":
		return verb
	case "api-group":
		return &target.Group
	case "api-version":
		return &target.Version
	case "namespace":
		return &target.Namespace
	case "resource":
		return &target.Resource
	case "name":
		return &target.Name
	case "subresource":
		return &target.Subresource
	}
	return nil
}

// ResourceOf reads the resource field of a trace that is no handler's. A webhook's trace
// prints `apps/v1, Resource=deployments`, and a storage trace `deployments.apps`.
func ResourceOf(trace *traceblock.Node, field string) apiurl.Target {
	var target apiurl.Target
	if !trace.IsWebhook() {
		target.Resource, target.Group, _ = strings.Cut(field, ".")
		return target
	}
	groupVersion, resource, _ := strings.Cut(field, ", Resource=")
	target.Resource = resource
	target.Group, target.Version, _ = strings.Cut(groupVersion, "/")
	return target
}
