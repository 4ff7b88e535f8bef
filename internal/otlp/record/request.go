package record

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// readHTTPLine reads an HTTP line of any version into p.request.
func (p *Parser) readHTTPLine(message string, pairs klog.Pairs) (ok bool) {
	if message == "HTTP" {
		p.request, ok = request.FromPairs(pairs)
	} else if len(pairs) == 0 && request.MayBeText(message) {
		p.request, ok = request.FromText(message)
	}
	return ok
}

func (p *Parser) putRequest(r *request.Request) {
	describe.Target(p.attrs, &r.Target, r.Verb)
	p.putAuditID(r.AuditID)
	describe.Text(p.attrs, attr.UserAgent, r.UserAgent)
	describe.Text(p.attrs, attr.ClientAddress, r.Client)
	describe.Text(p.attrs, attr.PriorityLevel, r.PriorityLevel)
	describe.Text(p.attrs, attr.FlowSchema, r.FlowSchema)
	if r.ClientPort != 0 {
		p.attrs.PutInt(attr.ClientPort, int64(r.ClientPort))
	}
	if r.Status != 0 {
		p.attrs.PutInt(attr.StatusCode, int64(r.Status))
	}
	longRunning := r.IsLongRunning()
	if longRunning {
		p.attrs.PutBool(attr.LongRunning, true)
	}
	if !r.Finished {
		return
	}
	p.attrs.PutDouble(attr.Duration, r.Duration.Seconds())
	if why := r.Shares.Largest(r.Duration); why != cause.Unknown || request.Notable(r.Status, r.Duration, request.Slow, longRunning) {
		p.attrs.PutStr(attr.Cause, why.String())
	}
}

func (p *Parser) putAudit() {
	const usualAttributes = 20
	a := &p.audit
	if !a.Time.IsZero() {
		p.setDate(clock.Date{Time: a.Time})
	}
	p.setSeverity('I')
	p.record.SetEventName(attr.EventAudit)
	p.record.Body().SetStr(a.Summary())
	p.attrs.EnsureCapacity(p.attrs.Len() + usualAttributes + len(a.Other) + len(a.Latencies))
	p.putPairs(&p.auditKeys, attr.AuditPrefix, a.Other)
	p.putRequest(&a.Request)
	describe.Text(p.attrs, attr.AuditStage, a.Stage)
	describe.Text(p.attrs, attr.UserName, a.User)
	describe.Text(p.attrs, attr.UserID, a.UserID)
	describe.Text(p.attrs, attr.ImpersonatedUser, a.Impersonated)
	describe.Text(p.attrs, attr.StatusMessage, a.StatusMessage)
	if a.Groups != "" {
		p.putJSON(p.attrs.PutEmpty(attr.UserGroups), a.Groups)
	}
	for _, l := range a.Latencies {
		p.attrs.PutDouble(p.latencyKeys.join(attr.LatencyPrefix, strings.ReplaceAll(l.Layer, "-", "_")), l.Duration.Seconds())
	}
	if p.KeepAuditObjects {
		p.putPairs(&p.auditKeys, attr.AuditPrefix, a.Objects)
	}
}
