package diagnose

import (
	"cmp"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindEgressFailing = "egress.failing"

// egressFailing finds a broken konnectivity tunnel, behind which webhooks and APIServices fail:
//
//	Get "https://10.96.40.10:443/apis/metrics.k8s.io/v1beta1": No agent available
type egressFailing struct {
	ignoresAll
	failures *signal
}

func newEgressFailing(all *signals) *egressFailing {
	return &egressFailing{failures: all.add(2 * time.Minute)}
}

// isEgressFailure knows the konnectivity server's answers, and a failure to dial its socket.
func isEgressFailure(text string) bool {
	if says(text, ": No agent available", ": No backend available", "desc = No agent available") {
		return true
	}
	return says(text, "/konnectivity-server.socket: connect: ") && says(text, "dial unix /")
}

func (k *egressFailing) seeProblem(p *problem) bool {
	if p.Event != event.EgressConnectionFailed && p.Event != event.EgressNoBackend && !isEgressFailure(p.text) {
		return false
	}
	o := p.occurrence()
	o.label = cmp.Or(p.Detail(attr.WebhookName).Text, p.Detail(apiServiceKey).Text)
	k.failures.add("", o)
	return true
}

func (k *egressFailing) seeRequest(r *request.Request) bool {
	if !isEgressFailure(serverError(r)) {
		return false
	}
	o := occurrenceOf(r)
	o.label = failedWebhookIn(r.StatusMessage)
	k.failures.add("", o)
	return true
}

func (k *egressFailing) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.failures, threshold{count: 5, lasting: 10 * time.Second}) {
		f := newFinding(kindEgressFailing, 5, e)
		f.what = because("The apiserver cannot reach into the cluster, because its konnectivity tunnel is down", e.reason())
		f.quoteReason(e, "failed call")
		if e.labels.Len() > 0 {
			f.note("These fail behind it, through no fault of their own: %s.", words.Counts(e.labels.Counts(maxLabels), 3))
		}
		f.nextStep = "Check that the konnectivity agents run and can reach their server, and that the server runs beside each apiserver."
		findings = append(findings, f)
	}
	return findings
}
