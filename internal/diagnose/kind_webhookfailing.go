package diagnose

import (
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
	ignoresAll
	admission *signal
	// conversion has an API group as its subject, because no log names such a webhook.
	conversion *signal
}

func newWebhookFailing() *webhookFailing {
	return &webhookFailing{admission: newSignal(2 * time.Minute), conversion: newSignal(2 * time.Minute)}
}

// failedWebhookIn returns the name in `failed calling webhook "name"`, or "".
func failedWebhookIn(text string) string {
	_, rest, _ := strings.Cut(text, `failed calling webhook "`)
	name, _, _ := strings.Cut(rest, `"`)
	return name
}

// conversionIn reads `conversion webhook for GROUP/VERSION, Kind=KIND failed`.
func conversionIn(text string) (group, kind string) {
	_, rest, _ := strings.Cut(text, "conversion webhook for ")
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
	switch {
	case name == "" && group == "":
		return false
	case clientLeft(o.text):
	case name != "":
		k.admission.add(name, o)
	default:
		o.label = kind
		k.conversion.add(group, o)
	}
	return true
}

func (k *webhookFailing) find(a *analysis) (findings []*finding) {
	least := threshold{count: 5, perMinute: 1}
	for _, e := range a.above(k.admission, least) {
		findings = append(findings, describeAdmissionFailure(a, e))
	}
	for _, e := range a.aboveAfterStart(k.conversion, least) {
		f := newFinding(kindWebhookFailing, 4, e)
		f.deeper = []string{kindEgressFailing}
		f.blame(webhookCulprit, "conversion webhook of "+e.subject)
		f.what = because("The conversion webhook of the API group "+e.subject+" fails, so its custom resources cannot be read or cached", e.reason())
		f.quote(e, "failed conversion")
		f.note("These kinds need it: %s.", words.Counts(e.labels.Counts(maxLabels), 5))
		f.nextStep = "Repair the service that spec.conversion of those CustomResourceDefinitions names. If its operator is gone, remove the definitions too."
		findings = append(findings, f)
	}
	// A webhook is gone for a few seconds whenever its only pod restarts.
	const moment = 10 * time.Second
	for _, f := range findings {
		if f.Length() < moment && !a.lastsToTheEnd(f.Interval) {
			f.gravity /= 2
		}
	}
	return findings
}

func describeAdmissionFailure(a *analysis, e *episode) *finding {
	f := newFinding(kindWebhookFailing, 5, e)
	outcome := ", so the requests that need it are refused"
	switch {
	case e.labels.Count(failedClosed) > 0:
	case e.labels.Count(failedOpen) > 0:
		f.gravity = 2.5
		outcome = ", and requests go on without it"
	default:
		outcome = ""
	}
	f.blame(webhookCulprit, e.subject)
	f.what = because("The admission webhook "+e.subject+" cannot be called"+outcome, e.reason())
	f.quote(e, "failed call")
	if a.servers.isPassingAtStart(e.Interval) {
		f.gravity /= 2
		f.note("It failed only while the apiserver was starting, as happens when the webhook's own pod is starting too.")
	}
	f.deeper = []string{kindEgressFailing, kindClockSkew}
	// A request that runs out of time elsewhere fails in whatever it is doing at that moment.
	if event.ErrorTypeOf(e.example.text) == "timeout" {
		f.deeper = append(f.deeper, serverKinds...)
	}
	f.nextStep = "Repair the webhook's pods and service. If it is not needed, delete its configuration: kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations."
	return f
}

// explain takes failures whose log does not give their message, if there are about as many as failed calls.
func (k *webhookFailing) explain(a *analysis, s *slowdown) *finding {
	f := a.accountingFor(s, kindWebhookFailing)
	if f == nil || f.size < s.count()/2 || s.waitsOnEtcd() {
		return nil
	}
	return f
}
