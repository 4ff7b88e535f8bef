package metric

import (
	"cmp"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// other takes the place of a name that is not valid, or that has no series of its own.
	other = "_OTHER"
	// none is the resource of a path such as /healthz.
	none = "none"
	// unknown is the client of a request that shows neither a user nor a user agent.
	unknown = "unknown"
	// kubelet is the one client that all nodes count as.
	kubelet = "kubelet"

	// maxLabelName and maxDomainName are the lengths that Kubernetes allows for a resource and for an API group.
	maxLabelName  = 63
	maxDomainName = 253
)

// call is a client, a verb and a resource. No two calls have the same labels.
type call struct {
	client      string
	verb        string
	resource    string
	subresource string
	// group is empty for a resource that is built into the apiserver.
	group string
}

// callOf shares its strings with the part.
func callOf(part *request.Part) call {
	c := call{client: clientOf(part), verb: verbOf(part)}
	switch {
	case part.Resource == "":
		c.resource = none
	case !isResource(part):
		c.resource = other
	default:
		c.resource = part.Resource
		c.subresource = part.Subresource
		if !request.IsBuiltInGroup(part.Group) {
			c.group = part.Group
		}
	}
	return c
}

// overflow returns the call that counts the requests of one that has no series.
func (c call) overflow() call { return call{client: other, verb: c.verb, resource: other} }

// detached returns a copy that does not keep a batch in memory. The verb is a constant already.
func (c call) detached() call {
	c.client = strings.Clone(c.client)
	c.resource = strings.Clone(c.resource)
	c.subresource = strings.Clone(c.subresource)
	c.group = strings.Clone(c.group)
	return c
}

// resourceLabel spells the resource as kubectl does: pods/status, widgets.example.com.
func (c call) resourceLabel() string {
	label := c.resource
	if c.group != "" {
		label += "." + c.group
	}
	if c.subresource != "" {
		label += "/" + c.subresource
	}
	return label
}

func (c call) String() string { return c.verb + " " + c.resourceLabel() + " " + c.client }

func clientOf(part *request.Part) string {
	if strings.HasPrefix(part.User, "system:node:") {
		return kubelet
	}
	if part.User != "" {
		return strings.ToValidUTF8(clip.Prefix(part.User, clip.Name), "\uFFFD")
	}
	// Anyone can choose a user agent. Without colons, it cannot pass for the user of a component or a service account.
	program, _, _ := strings.Cut(part.UserAgent, "/")
	program, _, _ = strings.Cut(program, " ")
	if !isName(program, maxLabelName, "._ABCDEFGHIJKLMNOPQRSTUVWXYZ") {
		return other
	}
	return cmp.Or(program, unknown)
}

func isResource(part *request.Part) bool {
	return isName(part.Resource, maxLabelName, "") && isName(part.Subresource, maxLabelName, "") && isName(part.Group, maxDomainName, ".")
}

// isName reports whether a text is short, and has only lower-case letters, digits, hyphens and some other characters.
func isName(text string, maxLength int, alsoAllowed string) bool {
	if len(text) > maxLength {
		return false
	}
	for i := range len(text) {
		c := text[i]
		isUsual := (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-'
		if !isUsual && strings.IndexByte(alsoAllowed, c) < 0 {
			return false
		}
	}
	return true
}

// verbs are spelled as the audit log spells them. It has the last four for paths that name no resource.
var verbs = [...]string{"get", "list", "watch", "update", "patch", "create", "delete", "deletecollection", "connect", "post", "put", "head", "options"}

func verbOf(part *request.Part) string {
	verb := part.Verb
	if part.Kind == request.HTTPLine && part.Resource != "" {
		verb = resourceVerbOfLine(part)
	}
	for _, known := range verbs {
		if len(verb) == len(known) && strings.EqualFold(verb, known) {
			return known
		}
	}
	return other
}

// resourceVerbOfLine also reads the lines of 1.21 and earlier, which print only the HTTP method.
func resourceVerbOfLine(part *request.Part) string {
	isOfCollection := part.Name == ""
	switch {
	case part.Verb == "POST":
		return "create"
	case part.Verb == "PUT":
		return "update"
	case part.Verb == "APPLY":
		return "patch"
	case part.Verb == "DELETE" && isOfCollection:
		return "deletecollection"
	case part.Verb == "GET" && isOfCollection && part.LongRunning:
		return "watch"
	case part.Verb == "GET" && isOfCollection:
		return "list"
	}
	return part.Verb
}
