package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindWebhookFailing = "webhook.failing"

// The labels of a failed call say what came of it.
const (
	failedOpen   = "open"
	failedClosed = "closed"
)

// webhookFailing finds webhooks that cannot be called:
//
//	Failed calling webhook, failing closed a.example.com: ... connect: connection refused
//	conversion webhook for example.io/v1, Kind=Widget failed: ...
type webhookFailing struct {
	admission *signal
	// conversion has an API group as its subject, because no log names such a webhook.
	conversion *signal
}

func newWebhookFailing(all *signals) *webhookFailing {
	return &webhookFailing{admission: all.add(2 * time.Minute), conversion: all.add(2 * time.Minute)}
}

// failedWebhookIn returns the name in `failed calling webhook "name"`, or "".
func failedWebhookIn(text string) string {
	_, rest, _ := strings.Cut(text, admissionMark)
	name, _, _ := strings.Cut(rest, `"`)
	if name == "" || !says(text, admissionMark) {
		return ""
	}
	return name
}

// conversionIn reads `conversion webhook for GROUP/VERSION, Kind=KIND failed`.
func conversionIn(text string) (group, kind string) {
	if !strings.Contains(text, conversionMark) {
		return "", ""
	}
	_, rest, _ := strings.Cut(withoutEchoes(text), conversionMark)
	groupVersion, rest, found := strings.Cut(rest, ", Kind=")
	if !found {
		return "", ""
	}
	group, _, _ = strings.Cut(groupVersion, "/")
	kind, _, _ = strings.Cut(rest, " ")
	return group, kind
}

// clientLeft reports whether a call ended only because its request did.
func clientLeft(text string) bool { return event.ErrorTypeOf(text) == "canceled" }

func (k *webhookFailing) seeProblem(p *problem) bool {
	o := p.occurrence()
	name := failedWebhookIn(p.text)
	switch p.Event {
	case event.WebhookFailedOpen:
		name = p.Detail(attr.WebhookName).Text
		o.label = failedOpen
	case event.WebhookFailedClosed:
		name = p.Detail(attr.WebhookName).Text
		o.label = failedClosed
	}
	return k.add(name, o)
}

func (k *webhookFailing) seeRequest(r *request.Request) bool {
	for _, name := range r.FailedOpen {
		// The request went on, and its own status says nothing of the webhook.
		k.admission.add(name, occurrence{Interval: r.Interval, source: "annotation", place: r.Place, label: failedOpen})
	}
	if text := serverError(r); text != "" {
		o := occurrenceOf(r)
		o.label = failedClosed
		return k.add(failedWebhookIn(text), o)
	}
	return false
}

// add takes an occurrence that names an admission webhook or a failed conversion, and reports whether it does.
func (k *webhookFailing) add(name string, o occurrence) bool {
	group, kind := conversionIn(o.text)
	if name == "" && group == "" {
		return false
	}
	// A call that ended because its client left says nothing of the webhook, nor of anything else.
	if clientLeft(o.text) {
		return true
	}
	if name != "" {
		k.admission.add(name, o)
		return true
	}
	o.label = kind
	k.conversion.add(group, o)
	return true
}

func (k *webhookFailing) find(a *analysis) (findings []*finding) {
	failures := a.above(k.admission, leastFailedCalls)
	if !a.isExcerpt {
		failures = slices.DeleteFunc(failures, isHarmlessBurst)
	}
	for _, webhooks := range groupByService(failures) {
		findings = append(findings, describeAdmissionFailure(a, webhooks))
	}
	for _, e := range a.aboveAfterStart(k.conversion, leastFailedCalls) {
		findings = append(findings, describeConversionFailure(e))
	}
	for _, f := range findings {
		f.discountIfBrief(a)
	}
	return findings
}

// isHarmlessBurst reports whether the calls failed within one moment, and refused no request.
func isHarmlessBurst(e *episode) bool {
	return e.Length() < time.Second && e.labels.Count(failedClosed) == 0
}

var leastFailedCalls = threshold{count: 5, perMinute: 1}

// discountIfBrief ranks a fault lower if it passed at once, as when a webhook's only pod restarts.
func (f *finding) discountIfBrief(a *analysis) {
	const moment = 10 * time.Second
	if f.Length() < moment && !a.lastsToTheEnd(f.Interval) {
		f.gravity /= 2
	}
}

// groupByService puts together the webhooks that fail at one host, at one time and with one reason.
func groupByService(episodes []*episode) (groups [][]*episode) {
	type failure struct{ host, reason string }
	latest := map[failure]int{}
	for _, e := range episodes {
		key := failure{host: callIn(e.example.text).host, reason: event.ErrorTypeOf(e.example.text)}
		i, isKnown := latest[key]
		if isKnown && key.host != "" && groups[i][0].Overlaps(e.Interval, time.Minute) {
			groups[i] = append(groups[i], e)
			continue
		}
		latest[key] = len(groups)
		groups = append(groups, []*episode{e})
	}
	return groups
}

func describeAdmissionFailure(a *analysis, webhooks []*episode) *finding {
	e := mergeAll(webhooks)
	f := newFinding(kindWebhookFailing, 5, e)
	for _, one := range webhooks {
		f.blame(webhookCulprit, one.subject)
	}
	who := "The admission webhook " + f.culpritNames()
	pronoun := "it"
	if len(f.culprits) > 1 {
		who = words.Plural(int64(len(f.culprits)), "admission webhook") + " at " + callIn(e.example.text).host
		pronoun = "them"
	}
	// The outcome stays empty where a line reports a failed call and not what came of it.
	outcome := ""
	if e.labels.Count(failedClosed) > 0 {
		outcome = ", so the requests that need " + pronoun + " are refused"
	} else if e.labels.Count(failedOpen) > 0 {
		f.gravity = 2.5
		outcome = ", and requests go on without " + pronoun
	}
	f.what = because(who+" cannot be called"+outcome, e.reason())
	f.quoteReason(e, "failed call")
	if a.servers.isPassingAtStart(e.Interval) {
		f.gravity /= 2
		f.note("It failed only while the apiserver was starting, as happens when the webhook's own pod is starting too.")
	}
	f.deeper = causesOfFailedCall(e.example.text)
	f.nextStep = repairStep(e.example.text) +
		" If the webhook is gone for good, find and delete its configuration: kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations."
	return f
}

func describeConversionFailure(e *episode) *finding {
	f := newFinding(kindWebhookFailing, 4, e)
	if mayBeEgress(e.example.text) {
		f.deeper = []string{kindEgressFailing}
	}
	f.blame(webhookCulprit, conversionName(e.subject))
	f.what = because("The conversion webhook of the API group "+e.subject+" fails, so its custom resources cannot be read or cached", e.reason())
	f.quoteReason(e, "failed conversion")
	f.note("These kinds need it: %s.", words.Counts(e.labels.Counts(maxLabels), 5))
	f.nextStep = repairStep(e.example.text) +
		" spec.conversion of those CustomResourceDefinitions names the service. If their operator is gone, remove the definitions too."
	return f
}

func conversionName(group string) string { return group + " (conversion)" }

// causesOfFailedCall lists the kinds of which a failed call to a webhook can be a symptom.
func causesOfFailedCall(text string) []string {
	kinds := []string{kindClockSkew}
	if mayBeEgress(text) {
		kinds = append(kinds, kindEgressFailing)
	}
	// A request that runs out of time elsewhere fails in whatever it is doing at that moment.
	if event.ErrorTypeOf(text) == "timeout" {
		kinds = append(kinds, serverKinds...)
	}
	return kinds
}

// explain takes failures whose log does not give their message, if there are about as many as failed calls.
func (k *webhookFailing) explain(a *analysis, s *slowdown) *finding {
	f := a.accountingFor(s, kindWebhookFailing)
	if f == nil || f.size < s.count()/2 || s.waitsOnEtcd() {
		return nil
	}
	return f
}
