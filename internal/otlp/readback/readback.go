// Package readback recovers what a parsed record says. It is the one place where
// records are read back: a connector gets nothing else, because an OTLP hop can lie before it.
package readback

import (
	"encoding/hex"
	"math"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// Block fills a part from the record of a Trace block, and reports whether the record still holds one.
func Block(r plog.LogRecord, part *request.Part) bool {
	block, ok := traceblock.Parse(r.Body().Str())
	if !ok {
		return false
	}
	attributes := r.Attributes()
	part.ReadBlock(block, describe.IntOf(attributes, attr.TraceStart))
	part.MarkPiece(describe.BoolOf(attributes, attr.Incomplete), limit.Known(describe.TextOf(attributes, attr.Limit)))

	// The processor has worked these out, unless something has taken them off the record since.
	why, hasCause := cause.Named(describe.TextOf(attributes, attr.Cause))
	if !hasCause || r.TraceID().IsEmpty() || r.SpanID().IsEmpty() {
		part.Analyze()
		return true
	}
	part.TraceID = r.TraceID()
	part.RootID = r.SpanID()
	part.Cause = why
	return true
}

// Outcome fills a part with the times and status in the record of an audit event or an HTTP line, and
// reports whether the request has finished. That tells the few requests that need Details from the rest.
func Outcome(r plog.LogRecord, kind request.Kind, part *request.Part) bool {
	attributes := r.Attributes()
	seconds, finished := attributes.Get(attr.Duration)
	if !finished {
		return false
	}
	end := int64(r.Timestamp())
	*part = request.Part{
		Kind:        kind,
		Finished:    true,
		Interval:    clock.Interval{Start: end - int64(duration(seconds)), End: end},
		Status:      int(describe.IntOf(attributes, attr.StatusCode)),
		LongRunning: describe.BoolOf(attributes, attr.LongRunning),
	}
	if part.LongRunning {
		if initialList, ok := attributes.Get(attr.InitialList); ok {
			part.NarrowToInitialList(duration(initialList))
		}
	}
	return true
}

// Details adds the rest to what Outcome has read. It takes each value from its own attribute,
// so that whatever a processor has masked or removed there stays off the span too.
func Details(r plog.LogRecord, part *request.Part) {
	for key, value := range r.Attributes().All() {
		if text := textField(part, key); text != nil {
			*text = value.Str()
			continue
		}
		layer, isLatency := strings.CutPrefix(key, attr.LatencyPrefix)
		switch {
		case strings.HasPrefix(key, failedOpenPrefix):
			part.AuditMembers = append(part.AuditMembers, klog.Pair{Key: key[len(attr.AuditPrefix):], Value: value.Str()})
		case isLatency:
			part.Latencies = append(part.Latencies, audit.Latency{Layer: layer, Duration: duration(value)})
		case key == attr.ClientPort:
			part.Port = int(value.Int())
		case key == attr.SpanIDs:
			readIDs(value.Str(), part)
		case key == attr.Cause:
			part.Cause, _ = cause.Named(value.Str())
		}
	}
}

// readIDs takes the trace id and span id of a request whose query is masked.
func readIDs(encoded string, part *request.Part) {
	ids, err := hex.DecodeString(encoded)
	if err != nil || len(ids) != len(part.TraceID)+len(part.RootID) {
		return
	}
	n := copy(part.TraceID[:], ids)
	copy(part.RootID[:], ids[n:])
	part.HasOwnIDs = true
}

func duration(seconds pcommon.Value) time.Duration {
	return time.Duration(math.Round(seconds.Double() * 1e9))
}

// textField returns the field of a part that an attribute holds, or nil.
func textField(part *request.Part, key string) *string {
	switch key {
	case attr.Verb:
		return &part.Verb
	case attr.Method:
		return &part.Method
	case attr.URLPath:
		return &part.Path
	case attr.URLQuery:
		return &part.Query
	case attr.Route:
		return &part.Route
	case attr.APIGroup:
		return &part.Group
	case attr.APIVersion:
		return &part.Version
	case attr.Namespace:
		return &part.Namespace
	case attr.Resource:
		return &part.Resource
	case attr.Name:
		return &part.Name
	case attr.Subresource:
		return &part.Subresource
	case attr.AuditID:
		return &part.AuditID
	case attr.UserName:
		return &part.User
	case attr.UserID:
		return &part.UserID
	case attr.ImpersonatedUser:
		return &part.Impersonated
	case attr.UserAgent:
		return &part.UserAgent
	case attr.ClientAddress:
		return &part.Address
	case attr.PriorityLevel:
		return &part.PriorityLevel
	case attr.FlowSchema:
		return &part.FlowSchema
	case attr.StatusMessage:
		return &part.StatusMessage
	}
	return nil
}
