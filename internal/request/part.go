// Package request is the model of a request to the apiserver.
//
// A Part is what one entry says of a request: its audit event, its HTTP line or one of its Trace blocks.
// A part has Spans. A Joiner joins the parts of one request into a Request, whatever files they come from.
// Records, spans and the report are all written from these values.
package request

import (
	"cmp"
	"net/http"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/httplog"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// Slow is the length from which the apiserver itself treats a request as slow.
const Slow = 500 * time.Millisecond

// Kind is the kind of entry that a part comes from.
type Kind uint8

// A request has at most one finished part of each kind, except for side blocks.
const (
	AuditEvent Kind = iota
	HTTPLine
	// HandlerBlock is the Trace block of the request's handler, such as "Update".
	HandlerBlock
	// SideBlock is any other block: storage, a webhook or serialization printed apart from
	// the handler's block, or background work that belongs to no request.
	SideBlock
	kindCount
)

// Part is what one entry says of a request. A field is empty where the entry does not show it.
// Its strings share memory with the entry's batch.
type Part struct {
	Kind    Kind
	AuditID string
	// Verb is as printed: PUT or LIST in the log, update or list in the audit log.
	Verb   string
	Method string
	apiurl.Target
	LongRunning bool
	// WatchLength is set if the part is the slow initial list of a streaming list's HTTP line.
	// It is the length of the whole watch, of which Interval covers only that list.
	WatchLength time.Duration

	User         string
	UserID       string
	Impersonated string
	UserAgent    string
	Address      string
	Port         int

	PriorityLevel string
	FlowSchema    string
	Status        int
	StatusMessage string
	// AuditMembers are the members of an audit event that have no field here, by their path.
	AuditMembers klog.Pairs
	// Place is set by whoever knows the entry's file.
	Place Place

	// Finished says that the work is over, and that Interval is when it ran.
	Finished bool
	clock.Interval
	Latencies []audit.Latency
	// Shares is the time that the entry shows for each cause, and Cause is the one that explains most of it.
	Shares cause.Shares
	Cause  cause.Cause

	// HasOwnIDs says that TraceID and RootID are set although the part is no block, because its query is masked.
	HasOwnIDs bool

	// The rest is set only for a block.
	Block      *traceblock.Block
	TraceID    [16]byte
	RootID     [8]byte
	Incomplete bool
	Limit      limit.Name
}

// Read fills the part from an entry, and reports whether the entry says anything of a request.
func (p *Part) Read(parsed *format.Parsed) bool {
	switch {
	case parsed.Audit != nil:
		p.readAudit(parsed.Audit, parsed.Time)
		p.keepUnmaskedIDs(parsed.Unmasked)
	case parsed.HTTP != nil:
		p.readHTTP(parsed.HTTP, parsed.Time)
		p.keepUnmaskedIDs(parsed.Unmasked)
	case parsed.Block != nil:
		p.ReadBlock(parsed.Block, parsed.BlockStart)
		p.Analyze()
		p.keepUnmaskedIDs(parsed.Unmasked)
	default:
		return false
	}
	return true
}

func (p *Part) readAudit(event *audit.Event, at int64) {
	*p = Part{
		Kind:          AuditEvent,
		AuditID:       event.ID,
		Verb:          event.Verb,
		Method:        apiurl.Method(event.Verb),
		Target:        event.Target,
		LongRunning:   event.Target.IsLongRunning(event.Verb),
		User:          event.User,
		UserID:        event.UserID,
		Impersonated:  event.Impersonated,
		UserAgent:     event.UserAgent,
		Address:       event.Address,
		Status:        event.Status,
		StatusMessage: event.StatusMessage,
		Latencies:     event.Latencies,
		AuditMembers:  event.Other,
	}
	if event.Finished {
		p.Shares = latencyShares(event.Latencies)
		p.finish(at, event.Duration)
	}
}

// latencyShares sorts an audit event's latency annotations by cause.
func latencyShares(latencies []audit.Latency) cause.Shares {
	var shares cause.Shares
	for _, latency := range latencies {
		switch latency.Layer {
		case "etcd":
			shares[cause.Etcd] += latency.Duration
		case "mutating-webhook", "validating-webhook":
			shares[cause.Webhook] += latency.Duration
		case "serialize-response-object", "response-write", "transform-response-object":
			// These overlap, because writing happens inside serializing.
			shares[cause.Response] = max(shares[cause.Response], latency.Duration)
		case "apf-queue-wait":
			shares[cause.Queue] += latency.Duration
		case "authentication", "authorization", "impersonation":
			shares[cause.Auth] += latency.Duration
		}
	}
	return shares
}

func (p *Part) readHTTP(line *httplog.Line, at int64) {
	*p = Part{
		Kind:          HTTPLine,
		AuditID:       line.AuditID,
		Verb:          line.Verb,
		Method:        apiurl.Method(line.Verb),
		Target:        line.Target,
		LongRunning:   line.Hijacked || line.Target.IsLongRunning(line.Verb),
		UserAgent:     line.UserAgent,
		Address:       line.Address,
		Port:          line.Port,
		PriorityLevel: line.PriorityLevel,
		FlowSchema:    line.FlowSchema,
		Status:        line.Status,
		Shares:        cause.Shares{cause.Queue: line.QueueWait, cause.Auth: line.AuthTime},
	}
	p.finish(at, line.Duration)
	p.NarrowToInitialList(line.InitialList)
}

// NarrowToInitialList turns a finished watch into the list that it began with, if that list was slow.
// The client waited for the list, as it does for any other, and the rest lasts by design.
func (p *Part) NarrowToInitialList(length time.Duration) {
	if length < Slow || length > p.Length() {
		return
	}
	p.WatchLength = p.Length()
	p.LongRunning = false
	p.finish(p.Start+int64(length), length)
}

func (p *Part) finish(end int64, length time.Duration) {
	p.Finished = true
	p.Interval = clock.Interval{Start: end - int64(length), End: end}
	p.Cause = p.Shares.Largest(length)
}

// MarkPiece adds what the framer found: that the entry was cut short, or reached a limit.
func (p *Part) MarkPiece(incomplete bool, reached limit.Name) {
	if p.Block != nil {
		p.Incomplete = p.Incomplete || incomplete
		p.Limit = cmp.Or(p.Limit, reached)
	}
}

// IsTimed reports whether the part is finished and has believable times. Only such a part can have spans.
func (p *Part) IsTimed() bool { return p.Finished && p.Start > 0 && p.Length() >= 0 }

// IsNotable reports whether a finished part deserves spans: a block always does,
// and an audit event or HTTP line does if the request failed or was slow.
func (p *Part) IsNotable(slow time.Duration) bool {
	if p.Block != nil || isFailure(p.Status) {
		return true
	}
	return p.Length() >= slow && !p.LongRunning
}

func isFailure(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}
