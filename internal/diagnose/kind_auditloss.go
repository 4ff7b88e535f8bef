package diagnose

import (
	"fmt"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindAuditLoss = "audit.loss"

// auditLoss finds audit events that a backend could not take:
//
//	Error in audit plugin 'buffered' affecting 2 audit events: audit buffer queue blocked
type auditLoss struct {
	ignoresAll
	losses *signal
}

func newAuditLoss(all *signals) *auditLoss { return &auditLoss{losses: all.add(5 * time.Minute)} }

func (k *auditLoss) seeProblem(p *problem) bool {
	if p.Event != event.AuditLost {
		return false
	}
	o := p.occurrence()
	o.text, _, _ = strings.Cut(o.text, "\nImpacted events:") // The rest is the events themselves.
	o.label = p.Detail(event.AuditPluginKey).Text
	o.amount = p.Detail(event.LostEventsKey).Int
	k.losses.add("", o)
	return true
}

func (k *auditLoss) find(a *analysis) (findings []*finding) {
	for _, e := range a.above(k.losses, threshold{count: 1}) {
		f := newFinding(kindAuditLoss, 3, e)
		f.what = because(fmt.Sprintf("The audit log is losing events: its %s backend could not take them", e.topLabel()), e.reason())
		f.note("The apiserver reported %s as lost, so the audit log is incomplete for this time.", words.Plural(e.amount, "audit event"))
		f.quote(e, "error")
		f.nextStep = "Free the disk that holds the audit log, or repair the audit webhook's backend. If the buffer overflows, log less in the audit policy."
		findings = append(findings, f)
	}
	return findings
}
