package diagnose

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// kubelet is the one client that all nodes count as.
	kubelet     = "kubelet"
	nodePrefix  = "system:node:"
	unnamedUser = "system:anonymous"
)

// client is a user, or else a user agent and an address.
type client struct {
	user    string
	agent   string
	address string
}

func clientOf(r *request.Request) client {
	switch {
	case strings.HasPrefix(r.User, nodePrefix), r.User == "" && r.Agent == kubelet:
		return client{user: kubelet}
	case r.User != "" && r.User != unnamedUser:
		return client{user: clip.Prefix(r.User, clip.Name)}
	}
	// A request that was held has only this much of them, and must still be the same client's.
	return client{agent: clip.Prefix(r.Agent, clip.Short), address: clip.Prefix(r.Address, clip.Short)}
}

// name is "" if the log does not say who the client is.
func (c client) name() string {
	if c.agent != "" && c.address != "" {
		return c.agent + " at " + c.address
	}
	return cmp.Or(c.user, c.agent, c.address)
}

// senderOf stands for the node or the address that a request came from, or is 0.
func senderOf(r *request.Request) uint64 {
	sender := r.Address
	if strings.HasPrefix(r.User, nodePrefix) {
		sender = r.User
	}
	if sender == "" {
		return 0
	}
	// This is FNV-1a, which gives the same result in every run and allocates nothing.
	hash := uint64(14695981039346656037)
	for i := range len(sender) {
		hash = (hash ^ uint64(sender[i])) * 1099511628211
	}
	return hash
}

// operation is a verb on a resource.
type operation struct {
	verb     string
	resource string
	group    string
}

func operationOf(r *request.Request) operation {
	return operation{verb: clip.Prefix(r.Verb, clip.Short), resource: clip.Prefix(r.Resource, clip.Name), group: clip.Prefix(r.Group, clip.Name)}
}

// target names the resource with its API group, as kubectl does: pods.metrics.k8s.io, deployments.apps/scale.
func (o operation) target() string {
	if o.group == "" || strings.HasPrefix(o.resource, "/") {
		return o.resource
	}
	resource, subresource, hasSubresource := strings.Cut(o.resource, "/")
	if hasSubresource {
		return resource + "." + o.group + "/" + subresource
	}
	return resource + "." + o.group
}

func (o operation) String() string { return strings.TrimSpace(o.verb + " " + o.target()) }

// isList also knows the name of an unattached block, such as "List etcd3".
func (o operation) isList() bool {
	return o.verb == "list" || o.verb == "watch" || o.verb == "deletecollection" || strings.Contains(o.verb, "List")
}

func (o operation) isWrite() bool {
	switch o.verb {
	case "create", "update", "patch", "delete":
		// A review or a token is computed, and never reaches etcd.
		return !strings.HasSuffix(o.resource, "reviews") && !strings.HasSuffix(o.resource, "/token")
	}
	return false
}

// hasOutcome reports whether the request is known from a log that has the fast requests too.
func hasOutcome(r *request.Request) bool { return r.Has(request.AuditEvent) || r.Has(request.HTTPLine) }

// isProbe reports whether a request is a health check, which fails by design while a server starts or stops.
func isProbe(r *request.Request) bool {
	return strings.HasPrefix(r.Resource, "/readyz") || strings.HasPrefix(r.Resource, "/livez") || strings.HasPrefix(r.Resource, "/healthz")
}

// isProxied reports whether a request was passed on to a pod or a node, whose status and speed are then its own.
func isProxied(r *request.Request) bool { return strings.HasSuffix(r.Resource, "/proxy") }

// serverError returns what the server said of a request that it failed, or "". A refusal
// such as 403 repeats names that the client chose, and a denial the words of a webhook.
func serverError(r *request.Request) string {
	if r.Status < http.StatusInternalServerError || strings.Contains(r.StatusMessage, "denied the request") {
		return ""
	}
	return r.StatusMessage
}

// requestSource is the source of the occurrences that are requests.
const requestSource = "request"

// occurrenceOf describes a request for a signal, as one whose client suffered.
func occurrenceOf(r *request.Request) occurrence {
	o := occurrence{Interval: r.Interval, source: requestSource, text: r.StatusMessage, place: r.Place, victim: r}
	if r.LongRunning {
		o.Start = o.End // Only its end went wrong.
	}
	o.length = o.Length()
	return o
}
