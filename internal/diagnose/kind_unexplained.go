package diagnose

import (
	"cmp"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindUnexplained = "unexplained"

// unexplained reports many slow or failed requests that no other kind accounts for.
type unexplained struct {
	// failures are the lines that say that a request failed. At the default verbosity they are all that a log shows of it.
	failures *signal
	// reasons has the innermost reason of a failure as its subject, and is labelled with what was called.
	reasons *signal
}

func newUnexplained(all *signals) *unexplained {
	const gap = 30 * time.Second
	return &unexplained{failures: all.add(gap), reasons: all.add(gap)}
}

func (k *unexplained) seeProblem(p *problem) bool {
	isFailure := p.Event == event.RequestTimeout || p.Event == event.RequestInternalError
	if !isFailure || clientLeft(p.text) || isProxyPath(p.Detail(attr.URLPath).Text) {
		return false
	}
	o := p.occurrence()
	k.failures.add("", o)
	if p.Event == event.RequestInternalError {
		k.addReason(o, "")
	}
	return true
}

// isProxyPath reports whether a request goes on to an application, whose slowness is its own.
func isProxyPath(path string) bool {
	resource, _ := strings.CutPrefix(path, "/api/v1/")
	segments := strings.SplitN(resource, "/", 6)
	if len(segments) > 2 && segments[0] == "namespaces" {
		segments = segments[2:]
	}
	return len(segments) > 2 && segments[2] == "proxy"
}

// seeRequest claims nothing, because it is the slowdown that says whether these failures matter.
func (k *unexplained) seeRequest(r *request.Request) bool {
	if serverError(r) != "" && !isAnothersAnswer(r) {
		o := occurrenceOf(r)
		o.victim = nil
		k.addReason(o, operationOf(r).String())
	}
	return false
}

func (k *unexplained) addReason(o occurrence, operation string) {
	target := callIn(o.text).target()
	reason := event.Reason(o.text)
	// That a request ran out of time is no reason, unless the error says what it was waiting for.
	isTimeout := event.ErrorTypeOf(reason) == "timeout" || says(o.text, "request did not complete within ", "unable to return a response in the time allotted")
	if reason == "" || clientLeft(o.text) || (isTimeout && target == "") {
		return
	}
	o.label = cmp.Or(target, operation)
	k.reasons.add(reason, o)
}

func (k *unexplained) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.failures, threshold{count: 20, lasting: 5 * time.Second, perMinute: 10}) {
		f := newFinding(kindUnexplained, 3, e)
		f.deeper = append([]string{kindAPFThrottling, kindWebhookSlow, kindWebhookFailing, kindEncryptionFailing,
			kindEgressFailing, kindAPIServiceUnavailable, kindAuthenticationFailing}, serverKinds...)
		if !k.describeErrors(a, f, e.Interval, e.count()) {
			f.what = because("Many requests time out or fail, and these logs do not show why", e.reason())
			f.quoteReason(e, "error")
			f.nextStep = moreLogsStep(a)
		}
		findings = append(findings, f)
	}
	return findings
}

// describeErrors words a finding by the errors that its requests gave, and reports whether enough of them gave one.
func (k *unexplained) describeErrors(a *analysis, f *finding, during clock.Interval, requests int64) bool {
	leading, all := k.leadingReason(during)
	if all == 0 || 5*all < requests {
		return false
	}
	how := "with different errors, such as"
	if 2*leading.count() >= requests {
		how = "with the same error"
	} else if 2*leading.count() >= all {
		how = "some of them with the same error"
	}
	f.what = "Many requests fail, " + how + ": " + strings.TrimRight(leading.reason(), ".")
	if leading.labels.Len() == 1 {
		f.what = because(f.what, leading.topLabel())
	} else if leading.labels.Len() > 1 {
		f.what = because(f.what, "most often "+leading.topLabel())
	}
	f.quoteReason(leading, "failure")
	f.nextStep = errorStep(a, leading)
	return true
}

// leadingReason returns the failures with the most frequent reason of a time, and the number that have any reason.
func (k *unexplained) leadingReason(during clock.Interval) (leading *episode, all int64) {
	leading = newEpisode("")
	byReason := map[string]*episode{}
	for _, e := range k.reasons.overlapping(during, time.Second) {
		all += e.count()
		if byReason[e.subject] == nil {
			byReason[e.subject] = newEpisode(e.subject)
		}
		sum := byReason[e.subject]
		sum.merge(e)
		if sum.count() > leading.count() {
			leading = sum
		}
	}
	return leading, all
}

func errorStep(a *analysis, e *episode) string {
	const kubeletPort = ":10250"
	target := callIn(e.example.text).target()
	switch {
	case event.ErrorTypeOf(e.example.text) == "etcd_request_too_large":
		return "Make the object smaller: etcd refuses a write over its --max-request-bytes, which is 1.5 MiB by default."
	case strings.HasSuffix(target, kubeletPort):
		return "Check that the kubelet at " + target + " runs, and that the control plane can reach that port and trusts its certificate."
	case target != "":
		return "Check what runs at " + target + ", and that the control plane can reach it."
	}
	return "Start from that error. " + moreLogsStep(a)
}

// moreLogsStep asks for the logs that were not given.
func moreLogsStep(a *analysis) string {
	const check = "Check the apiserver's CPU and memory."
	var missing []string
	if !a.sources.hasAuditLog {
		missing = append(missing, "the audit log")
	}
	if !a.sources.hasEtcdLog {
		missing = append(missing, "etcd's log")
	}
	if !a.sources.hasServerLog {
		missing = append(missing, "the apiserver's log")
	}
	step := check
	if len(missing) > 0 {
		step = "Give " + enumerate(missing) + " for this time. " + check
	}
	if a.sources.hasServerLog && a.sources.blocks == 0 {
		step += " At -v=2 it times each step of a slow request."
	}
	return step
}

func (k *unexplained) explain(a *analysis, s *slowdown) *finding {
	if f := a.accountingFor(s, kindUnexplained); f != nil {
		return f
	}
	if a.servers.isPassingAtStart(s.Interval) {
		return nil // Requests wait while a new server fills its caches.
	}
	f := &finding{kind: kindUnexplained, gravity: 3}
	if !k.describeErrors(a, f, s.Interval, s.count()) {
		f.nextStep = moreLogsStep(a)
		f.what = "Many requests are slow or fail, and these logs do not show why"
		for c := cause.Etcd; c < cause.Count; c++ {
			if s.mostlyWaitedOn(c) {
				f.what = "Many requests wait on " + waitNames[c] + ", and these logs do not show why"
			}
		}
	}
	operations := profile.NewCounter(maxCalls)
	for _, row := range s.usage.rows {
		if row.sum.harmed > 0 {
			operations.Add(row.String(), int64(row.sum.harmed))
		}
	}
	if operations.Len() > 0 {
		f.note("They are %s.", words.Counts(operations.Counts(maxLabels), 3))
	}
	return f
}
