package report

import (
	"cmp"
	"hash/maphash"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// clockSlack covers blocks printing whole milliseconds.
const clockSlack = 10 * time.Millisecond

// role is what a tree of spans is to its request. A request has one of each, except for side blocks.
type role uint8

const (
	auditSpan role = iota
	httpSpan
	requestBlock
	sideBlock // storage, a webhook or serialization, printed apart from the request's own block
	roleCount
)

// tree is the spans of one block, or a request span.
type tree struct {
	spans    ptrace.SpanSlice
	from, to int
}

func (t tree) root() ptrace.Span { return t.spans.At(t.from) }

func (t tree) role() role {
	attrs := t.root().Attributes()
	verb := describe.TextOf(attrs, attr.Verb)
	switch {
	case describe.TextOf(attrs, attr.SpanType) == attr.SpanBlock && verb == "":
		return sideBlock
	case describe.TextOf(attrs, attr.SpanType) == attr.SpanBlock:
		return requestBlock
	case describe.TextOf(attrs, attr.UserName) != "" || verb == strings.ToLower(verb):
		return auditSpan // An HTTP line has no user, and its verb is in capitals.
	}
	return httpSpan
}

// webhook names the webhook whose call took longest.
func (t tree) webhook() (name string) {
	longest := time.Duration(-1)
	for i := t.from; i < t.to; i++ {
		s := t.spans.At(i)
		if called := describe.TextOf(s.Attributes(), attr.WebhookName); called != "" && intervalOf(s).length() > longest {
			name, longest = called, intervalOf(s).length()
		}
	}
	return name
}

func intervalOf(s ptrace.Span) interval {
	return interval{int64(s.StartTimestamp()), int64(s.EndTimestamp())}
}

// operation is all that is known of one request, or of blocks that name no request.
type operation struct {
	trace pcommon.TraceID
	// interval is that of the longest tree; anchor is where the first one started.
	interval
	anchor int64
	roots  [roleCount]pcommon.SpanID
	path   uint64 // a hash, or 0 if unknown
	shares cause.Shares

	verb, resource, user, agent, webhook string
	status, spans                        int32
	longRunning, incomplete              bool
	hasAuditID                           bool
	// absorbed marks what turned out to be part of another operation.
	absorbed bool
	detail   *detail // only while it is among the kept traces
}

func newOperation(t tree, as role) *operation {
	root := t.root()
	attrs := root.Attributes()
	o := &operation{
		trace: root.TraceID(), interval: intervalOf(root), anchor: int64(root.StartTimestamp()),
		webhook: keep(t.webhook(), longText), spans: int32(t.to - t.from),
		longRunning: describe.BoolOf(attrs, attr.LongRunning), incomplete: describe.BoolOf(attrs, attr.Incomplete),
		resource: keep(resourceOf(attrs), nameText), hasAuditID: describe.TextOf(attrs, attr.AuditID) != "",
	}
	o.roots[as] = root.SpanID()
	for c, named := cause.Etcd, describe.TextOf(attrs, attr.Cause); c < cause.Count; c++ {
		if c.String() == named {
			o.shares[c] = o.length()
		}
	}
	if as == sideBlock {
		o.verb = keep(root.Name(), shortText)
		return o
	}
	product, _, _ := strings.Cut(describe.TextOf(attrs, attr.UserAgent), "/")
	o.verb, o.path = keep(verbOf(attrs), shortText), hashPath(attrs)
	o.user, o.agent = keep(describe.TextOf(attrs, attr.UserName), nameText), keep(product, shortText)
	o.status = int32(describe.IntOf(attrs, attr.StatusCode))
	if o.resource == "" {
		o.resource = keep(describe.TextOf(attrs, attr.URLPath), nameText)
	}
	return o
}

func resourceOf(attrs pcommon.Map) string {
	resource := describe.TextOf(attrs, attr.Resource)
	if sub := describe.TextOf(attrs, attr.Subresource); sub != "" && resource != "" {
		return prefix(resource, nameText) + "/" + prefix(sub, nameText)
	}
	return resource
}

// verbOf gives a block's or an HTTP line's verb as the audit log and RBAC spell it.
func verbOf(attrs pcommon.Map) string {
	verb := prefix(describe.TextOf(attrs, attr.Verb), 2*shortText)
	if describe.TextOf(attrs, attr.Resource) != "" {
		switch verb {
		case http.MethodPost:
			return "create"
		case http.MethodPut:
			return "update"
		case "APPLY":
			return "patch"
		}
	}
	return strings.ToLower(verb)
}

var hashSeed = maphash.MakeSeed()

// hashPath unescapes first: a block prints its path decoded, and the other forms do not.
func hashPath(attrs pcommon.Map) uint64 {
	path := describe.TextOf(attrs, attr.URLPath)
	if path == "" {
		return 0
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	return maphash.String(hashSeed, path)
}

func (o *operation) has(as role) bool { return !o.roots[as].IsEmpty() }

func (o *operation) hasRequestSpan() bool { return o.has(auditSpan) || o.has(httpSpan) }

func (o *operation) isRequest() bool { return o.hasRequestSpan() || o.has(requestBlock) }

func (o *operation) isSlow() bool { return !o.longRunning && o.length() >= request.Slow }

func (o *operation) isFailure() bool {
	return o.status >= http.StatusInternalServerError || o.status == http.StatusTooManyRequests
}

func (o *operation) samePath(path uint64) bool { return o.path == 0 || path == 0 || o.path == path }

// lacks reports whether a tree could be part of o, times aside. Clients can reuse an audit id.
func (o *operation) lacks(part *operation, as role) bool {
	return as == sideBlock || !o.has(as) && o.samePath(part.path)
}

// absorb adds what another part of the same request shows.
func (o *operation) absorb(part *operation) {
	for c, share := range part.shares {
		if part.isRequest() {
			o.shares[c] = max(o.shares[c], share)
		} else {
			o.shares[c] += share
		}
	}
	first, second := o, part
	if part.has(auditSpan) || !o.isRequest() && part.isRequest() {
		first, second = part, o
	}
	o.verb, o.resource = cmp.Or(first.verb, second.verb), cmp.Or(first.resource, second.resource)
	o.user, o.agent = cmp.Or(first.user, second.user), cmp.Or(first.agent, second.agent)
	o.status, o.path = cmp.Or(first.status, second.status), cmp.Or(first.path, second.path)
	o.webhook = cmp.Or(o.webhook, part.webhook)
	if part.length() > o.length() {
		o.interval = part.interval
	}
	for as, root := range part.roots {
		o.roots[as] = cmp.Or(o.roots[as], root)
	}
	o.spans += part.spans
	o.longRunning, o.incomplete = o.longRunning || part.longRunning, o.incomplete || part.incomplete
	part.absorbed = true
}

// cause is that of the trees which cover at least half of the request.
// A webhook wins, because the apiserver calls webhooks inside etcd updates.
func (o *operation) cause() cause.Cause {
	largest := cause.Webhook
	if 2*o.shares[largest] < o.length() {
		for c := cause.Etcd; c < cause.Count; c++ {
			if o.shares[c] > o.shares[largest] {
				largest = c
			}
		}
	}
	if o.shares[largest] <= 0 || 2*o.shares[largest] < o.length() {
		return cause.Unknown
	}
	return largest
}

// detach stops a request's block from counting as a request.
func (o *operation) detach() {
	o.roots[sideBlock], o.roots[requestBlock] = o.roots[requestBlock], pcommon.SpanID{}
}

func (o *operation) name() string { return strings.TrimSpace(o.verb + " " + o.resource) }

// client is the user, where an audit event names one, and the program.
func (o *operation) client() string {
	if o.user != "" && o.agent != "" {
		return o.user + " (" + o.agent + ")"
	}
	return cmp.Or(o.user, o.agent)
}
