package request

import (
	"cmp"
	"hash/maphash"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// Request is the parts of one request joined, or side blocks that no request has claimed.
// It keeps a summary and not the parts themselves, so its size is bounded.
type Request struct {
	TraceID [16]byte
	// Interval is that of the longest part.
	clock.Interval
	Details
	// Webhook is the one whose call took longest.
	Webhook     string
	LongRunning bool
	Incomplete  bool
	SpanCount   int
	// Pinned asks the Joiner to hold the request until the end, so that it can still gain parts.
	Pinned bool

	// kinds has a bit for each kind of part, and roots the id of the first such part's root span.
	kinds uint8
	roots [kindCount][8]byte
	path  PathHash
	// Side blocks each show other work, so their shares add up. The other parts each show all of the request.
	shares     cause.Shares
	sideShares cause.Shares
	// firstStart is where the first part began. It does not change as parts are added.
	firstStart int64
	hasAuditID bool
	// merged marks what turned out to belong to another request.
	merged bool
}

// summarize describes a request by one part. The result shares its strings with the part.
func summarize(part *Part) Request {
	r := Request{
		Interval:    part.Interval,
		Details:     detailsOf(part),
		LongRunning: part.LongRunning,
		Incomplete:  part.Incomplete,
		kinds:       1 << part.Kind,
		firstStart:  part.Start,
		hasAuditID:  part.AuditID != "",
	}
	if part.Kind == SideBlock {
		r.sideShares = part.Shares
	} else {
		r.shares = part.Shares
	}
	return r
}

// newRequest describes a request by one part, for a Joiner to hold.
func newRequest(part *Part, spans []Span) *Request {
	r := summarize(part)
	r.TraceID, r.roots[part.Kind] = part.IDs()
	r.SpanCount = len(spans)
	r.detach()
	r.Webhook = clip.Copy(slowestWebhook(spans), clip.Long)
	if part.Kind != SideBlock {
		r.path = HashPath(part.Path)
	}
	return &r
}

func resourceName(part *Part) string {
	if part.Resource == "" || part.Subresource == "" {
		return part.Resource
	}
	return clip.Prefix(part.Resource, clip.Name) + "/" + clip.Prefix(part.Subresource, clip.Name)
}

// rbacVerb gives a block's or an HTTP line's verb as the audit log spells it.
func rbacVerb(part *Part) string {
	if part.Resource != "" {
		switch part.Verb {
		case http.MethodPost:
			return "create"
		case http.MethodPut:
			return "update"
		case "APPLY":
			return "patch"
		}
	}
	return strings.ToLower(clip.Prefix(part.Verb, 2*clip.Short))
}

func slowestWebhook(spans []Span) (name string) {
	longest := time.Duration(-1)
	for i := range spans {
		called := spans[i].Field("webhook")
		if called != "" && spans[i].Length() > longest {
			name = called
			longest = spans[i].Length()
		}
	}
	return name
}

// PathHash stands for a request's path. It is 0 where the path is unknown.
type PathHash uint64

var hashSeed = maphash.MakeSeed()

// HashPath unescapes first, because a block prints its path decoded and the other parts do not.
func HashPath(path string) PathHash {
	if path == "" {
		return 0
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	return PathHash(maphash.String(hashSeed, path))
}

// MayHavePath reports whether a path could be the request's.
func (r *Request) MayHavePath(path PathHash) bool { return r.path == 0 || path == 0 || r.path == path }

// Has reports whether the request has a part of a kind.
func (r *Request) Has(kind Kind) bool { return r.kinds&(1<<kind) != 0 }

// HasBlock reports whether the apiserver printed a Trace block for the request.
func (r *Request) HasBlock() bool { return r.Has(HandlerBlock) || r.Has(SideBlock) }

// hasOutcome reports whether the request has a part that shows its status.
func (r *Request) hasOutcome() bool { return r.Has(AuditEvent) || r.Has(HTTPLine) }

// IsUnattached reports whether there are only side blocks, which no request has claimed.
func (r *Request) IsUnattached() bool { return r.kinds == 1<<SideBlock }

// IsSlow reports whether the request took long, and not by design.
func (r *Request) IsSlow() bool { return !r.LongRunning && r.Length() >= Slow }

// IsFailure reports whether the request ended with 5xx or 429.
func (r *Request) IsFailure() bool { return isFailure(r.Status) }

// Name returns the verb and the resource.
func (r *Request) Name() string { return strings.TrimSpace(r.Verb + " " + r.Resource) }

// Client returns the user, where an audit event names one, and the program.
func (r *Request) Client() string {
	if r.User != "" && r.Agent != "" {
		return r.User + " (" + r.Agent + ")"
	}
	return cmp.Or(r.User, r.Agent)
}

// Shares returns, for each cause, the most time that the parts show.
func (r *Request) Shares() cause.Shares {
	shares := r.shares
	for c := range shares {
		shares[c] = max(shares[c], r.sideShares[c])
	}
	return shares
}

// Cause applies the rule that gives a part its cause to all that the parts show together.
func (r *Request) Cause() cause.Cause { return r.Shares().Largest(r.Length()) }

// merge adds what other parts of the same request show.
func (r *Request) merge(other *Request) {
	for c := range cause.Count {
		r.shares[c] = max(r.shares[c], other.shares[c])
		r.sideShares[c] += other.sideShares[c]
	}
	// The audit event knows most of who asked for what, and a side block least.
	if other.Has(AuditEvent) || (r.IsUnattached() && !other.IsUnattached()) {
		r.Details = other.or(&r.Details)
		r.path = cmp.Or(other.path, r.path)
	} else {
		r.Details = r.or(&other.Details)
		r.path = cmp.Or(r.path, other.path)
	}
	if other.Length() > r.Length() {
		r.Interval = other.Interval
	}
	for kind, root := range other.roots {
		r.roots[kind] = cmp.Or(r.roots[kind], root)
	}
	r.kinds |= other.kinds
	r.Webhook = cmp.Or(r.Webhook, other.Webhook)
	r.SpanCount += other.SpanCount
	r.LongRunning = r.LongRunning || other.LongRunning
	r.Incomplete = r.Incomplete || other.Incomplete
	other.merged = true
}
