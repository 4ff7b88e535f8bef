package span

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// requestKeys are the attributes that a request's span takes from its record.
// Naming them keeps objects, annotations and a shipper's additions off spans.
var requestKeys = map[string]bool{
	attr.APIGroup: true, attr.APIVersion: true, attr.AuditID: true, attr.Cause: true, attr.ClientAddress: true,
	attr.ClientPort: true, attr.FlowSchema: true, attr.ImpersonatedUser: true, attr.LongRunning: true, attr.Method: true,
	attr.Name: true, attr.Namespace: true, attr.PriorityLevel: true, attr.Resource: true, attr.Route: true,
	attr.StatusCode: true, attr.Subresource: true, attr.URLPath: true, attr.URLQuery: true, attr.UserAgent: true,
	attr.UserID: true, attr.UserName: true, attr.Verb: true,
}

func (o Options) addRequest(out *lazySpans, r plog.LogRecord) {
	from := r.Attributes()
	seconds, finished := from.Get(attr.Duration)
	if !finished {
		return
	}
	duration, status := time.Duration(math.Round(seconds.Double()*1e9)), int(describe.IntOf(from, attr.StatusCode))
	if duration < 0 || int64(duration) >= int64(r.Timestamp()) || !request.Notable(status, duration, o.MinDuration, describe.BoolOf(from, attr.LongRunning)) {
		return
	}
	s := out.add()
	s.SetName(strings.TrimSpace(cmp.Or(describe.TextOf(from, attr.Method), "HTTP") + " " + describe.TextOf(from, attr.Route)))
	s.SetKind(ptrace.SpanKindServer)
	s.SetStartTimestamp(r.Timestamp() - pcommon.Timestamp(duration))
	s.SetEndTimestamp(r.Timestamp())
	o.setRequestIDs(s, r, duration)

	to := s.Attributes()
	to.EnsureCapacity(from.Len())
	to.PutStr(attr.SpanType, attr.SpanRequest)
	to.PutStr(attr.Cause, cause.Unknown.String())
	for key, value := range from.All() {
		if requestKeys[key] || strings.HasPrefix(key, attr.LatencyPrefix) {
			value.CopyTo(to.PutEmpty(key))
		}
	}
	if status >= http.StatusInternalServerError {
		to.PutStr(attr.ErrorType, strconv.Itoa(status))
		setError(s, describe.TextOf(from, attr.StatusMessage))
	}
}

func (o Options) setRequestIDs(s ptrace.Span, r plog.LogRecord, duration time.Duration) {
	from := r.Attributes()
	auditID := describe.TextOf(from, attr.AuditID)
	// No year or zone changes the time within a quarter of an hour.
	moment := int64(r.Timestamp()) % int64(15*time.Minute)
	digest := id.Of(r.EventName(), auditID, describe.TextOf(from, attr.Verb), describe.TextOf(from, attr.URLPath), describe.TextOf(from, attr.URLQuery),
		describe.TextOf(from, attr.ClientAddress), strconv.FormatInt(describe.IntOf(from, attr.ClientPort), 10),
		strconv.FormatInt(moment, 10), strconv.FormatInt(int64(duration), 10))
	s.SetTraceID(digest.Trace())
	s.SetSpanID(digest.Span())
	if auditID == "" {
		return
	}
	s.SetTraceID(id.FromAudit(auditID))
	if o.ParentBlocks {
		s.SetSpanID(id.RequestSpan(s.TraceID()))
	}
}
