// Package request is the model.
package request

import (
	"net/http"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// Slow is the length from which the apiserver itself treats a request as slow.
const Slow = 500 * time.Millisecond

// Request is what HTTP lines and audit events have in common.
type Request struct {
	apiurl.Target
	Verb      string
	AuditID   string
	UserAgent string
	Client    string
	// ClientPort and Status are 0 where the entry has none.
	ClientPort int
	Status     int
	// Finished says that the request is over and Duration is its length.
	Finished bool
	Duration time.Duration
	Hijacked bool

	PriorityLevel, FlowSchema string
	Shares                    cause.Shares
}

// IsLongRunning reports whether the request lasts by design.
func (r *Request) IsLongRunning() bool { return r.Hijacked || r.Target.IsLongRunning(r.Verb) }

// Notable reports whether a finished request deserves a span.
func Notable(status int, duration, slow time.Duration, longRunning bool) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || duration >= slow && !longRunning
}
