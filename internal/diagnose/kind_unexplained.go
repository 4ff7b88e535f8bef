package diagnose

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindUnexplained = "unexplained"

// unexplained reports many slow or failed requests that no other kind accounts for.
type unexplained struct {
	ignoresAll
	// failures are the lines that say that a request failed. At the default verbosity they are all that a log shows of it.
	failures *signal
}

func newUnexplained() *unexplained { return &unexplained{failures: newSignal(30 * time.Second)} }

func (k *unexplained) seeProblem(p *problem) bool {
	isFailure := p.Event == event.RequestTimeout || p.Event == event.RequestInternalError || p.Event == event.AuthorizationWebhookFailed
	if !isFailure || clientLeft(p.text) {
		return false
	}
	k.failures.add("", p.occurrence())
	return true
}

func (k *unexplained) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.failures, threshold{count: 20, lasting: 5 * time.Second, perMinute: 10}) {
		f := newFinding(kindUnexplained, 3, e)
		f.deeper = append([]string{kindAPFThrottling, kindWebhookSlow, kindWebhookFailing, kindEncryptionFailing,
			kindEgressFailing, kindAPIServiceUnavailable, kindAuthenticationFailing}, serverKinds...)
		f.what = because("Many requests time out or fail, and these logs do not show why", e.reason())
		f.quote(e, "error")
		f.nextStep = moreLogsStep
		findings = append(findings, f)
	}
	return findings
}

const moreLogsStep = "Give the audit log and etcd's log for this time, and the apiserver's log at -v=2, which times each step of a slow request. Check the apiserver's CPU and memory."

func (k *unexplained) explain(a *analysis, s *slowdown) *finding {
	if f := a.accountingFor(s, kindUnexplained); f != nil {
		return f
	}
	if a.servers.isPassingAtStart(s.Interval) {
		return nil // Requests wait while a new server fills its caches.
	}
	f := &finding{kind: kindUnexplained, gravity: 3, nextStep: moreLogsStep}
	f.what = "Many requests are slow or fail, and these logs do not show why"
	for c := cause.Etcd; c < cause.Count; c++ {
		if s.mostlyWaitedOn(c) {
			f.what = "Many requests wait on " + waitNames[c] + ", and these logs do not show why"
		}
	}
	operations := profile.NewCounter(maxCalls)
	for _, row := range s.usage.rows {
		if row.sum.harmed > 0 {
			operations.Add(row.operation.String(), int64(row.sum.harmed))
		}
	}
	if operations.Len() > 0 {
		f.note("They are %s.", words.Counts(operations.Counts(maxLabels), 3))
	}
	return f
}
