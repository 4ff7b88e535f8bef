package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindWebhookSlow = "webhook.slow"

// webhookSlow finds admission webhooks that hold up writes. A block names the webhook, and an audit event only
// shows its time. With neither, it shows in that the writes of a few resources are slow while other writes are fast.
type webhookSlow struct {
	ignoresAll
	// shown has the webhook's name as its subject, or "". Its occurrences are labelled with their operations.
	shown *signal
	// slowWrites are those of unknown cause, by operation.
	slowWrites *signal
}

func newWebhookSlow(all *signals) *webhookSlow {
	return &webhookSlow{shown: all.add(2 * time.Minute), slowWrites: all.add(30 * time.Second)}
}

func (k *webhookSlow) seeRequest(r *request.Request) bool {
	if !r.IsSlow() {
		return false
	}
	o := occurrenceOf(r)
	why := r.Cause()
	switch {
	case why == cause.Webhook && r.IsUnattached():
		o.source = "block"
		o.victim = nil
		k.shown.add(r.Webhook, o)
		return true
	case why == cause.Webhook:
		o.label = operationOf(r).String()
		k.shown.add(r.Webhook, o)
		return true
	case why == cause.Unknown && operationOf(r).isWrite():
		o.victim = nil // The slowdown counts it, if there is one.
		k.slowWrites.add(operationOf(r).String(), o)
	}
	return false
}

func (k *webhookSlow) find(a *analysis) (findings []*finding) {
	for _, e := range a.above(k.shown, threshold{count: 5, perMinute: 1}) {
		if e.total >= 5*time.Second && isCommon(a, e) {
			findings = append(findings, describeSlowWebhook(e))
		}
	}
	for _, e := range a.above(k.slowWrites, threshold{count: 5, lasting: 5 * time.Second}) {
		if f := inferSlowWebhook(a, e); f != nil {
			findings = append(findings, f)
		}
	}
	return findings
}

// isCommon tells a slow webhook from the rare slow call of one that is called all the time.
func isCommon(a *analysis, e *episode) bool {
	during := a.load.usageDuring(e.Interval)
	all := during.total(func(c *call) bool { return e.labels.Count(c.String()) > 0 })
	return 20*e.count() >= int64(all.count)
}

func describeSlowWebhook(e *episode) *finding {
	f := newFinding(kindWebhookSlow, 4, e)
	f.deeper = []string{kindWebhookFailing, kindEgressFailing, kindClientOverload}
	f.nextStep = "Scale the webhook or find what it waits for. Meanwhile narrow its rules and cut its timeoutSeconds."
	who := "The admission webhook " + e.subject
	if e.subject == "" {
		who = "An admission webhook"
		f.deeper = append(f.deeper, kindWebhookSlow)
		f.nextStep = findWebhookStep
	}
	f.blame(webhookCulprit, e.subject)
	f.what = fmt.Sprintf("%s is slow: it held up %s for up to %s", who, cmp.Or(listNames(e.labels.Counts(maxLabels)), "writes"), seconds(e.longest))
	f.cite(e, "%s spent most of their time in a webhook.", capitalize(words.Plural(e.count(), "slow request")))
	return f
}

const findWebhookStep = "These logs do not name the webhook: the apiserver's log at -v=2 does, and so does its metric apiserver_admission_webhook_admission_duration_seconds. " +
	"Then scale that webhook, narrow its rules and cut its timeoutSeconds."

// inferSlowWebhook returns nil unless one operation was slow while the server, and etcd, did other writes fast.
func inferSlowWebhook(a *analysis, e *episode) *finding {
	during := a.load.usageDuring(e.Interval)
	slowOperations := map[operation]bool{}
	for _, row := range during.rows {
		if row.isWrite() && 2*row.sum.slow >= row.sum.count {
			slowOperations[row.operation] = true
		}
	}
	own := during.total(func(c *call) bool { return c.String() == e.subject })
	otherWrites := during.total(func(c *call) bool { return c.isWrite() && !slowOperations[c.operation] })
	reads := during.total(func(c *call) bool { return c.verb == "get" })
	isFast := func(c *cell) bool { return 10*c.slow <= c.count && 5*c.mean() <= own.mean() }
	if 2*own.slow < own.count || otherWrites.count < 5 || !isFast(&otherWrites) || !isFast(&reads) {
		return nil
	}
	f := newFinding(kindWebhookSlow, 4, e)
	f.inferred = true
	f.deeper = []string{kindWebhookFailing, kindWebhookSlow, kindEgressFailing, kindEncryptionFailing, kindEtcdDisk}
	f.what = fmt.Sprintf("An admission webhook is probably slow: %s took up to %s, while other writes were fast", e.subject, seconds(e.longest))
	f.cite(e, "%s of %s calls of %s were slow.", words.Number(int64(own.slow)), words.Number(int64(own.count)), e.subject)
	f.note("At the same time %s took %s on average, so etcd was well.", words.Plural(int64(otherWrites.count), "other write"), seconds(otherWrites.mean()))
	f.nextStep = findWebhookStep
	if !slices.ContainsFunc(a.slowdowns, func(s *slowdown) bool { return s.Overlaps(e.Interval, 0) }) {
		for _, row := range during.rows {
			if row.String() == e.subject && row.sum.harmed > 0 {
				f.victims.add(row.name(), int64(row.sum.harmed), row.sum.senders...)
			}
		}
	}
	return f
}

// explain takes slow writes of unknown cause. Old versions print a webhook's block apart from its request's.
func (k *webhookSlow) explain(a *analysis, s *slowdown) *finding {
	slowWrites := s.usage.total(func(c *call) bool { return c.isWrite() }).slow
	if s.mostlyWaitedOn(cause.Etcd) || 5*int64(slowWrites) < 4*s.count() {
		return nil
	}
	return a.accountingFor(s, kindWebhookSlow)
}
