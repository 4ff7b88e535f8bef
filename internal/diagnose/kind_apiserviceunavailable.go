package diagnose

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	kindAPIServiceUnavailable = "apiservice.unavailable"
	apiServiceKey             = "apiserver.api_service"
)

// apiServiceUnavailable finds aggregated APIs whose servers do not answer:
//
//	v1beta1.metrics.k8s.io failed with: failing or missing response from https://...: connection refused
type apiServiceUnavailable struct {
	ignoresAll
	// failures has the API group as its subject, and is labelled with the APIService where the log names it.
	failures *signal
}

// The download of an OpenAPI document is tried only every few minutes.
func newAPIServiceUnavailable(all *signals) *apiServiceUnavailable {
	return &apiServiceUnavailable{failures: all.add(5 * time.Minute)}
}

func (k *apiServiceUnavailable) seeProblem(p *problem) bool {
	if p.Event != event.APIServiceUnavailable && p.Event != event.APIServiceOpenAPIFailed {
		return false
	}
	// A server without an OpenAPI document can be well.
	if p.Event == event.APIServiceOpenAPIFailed && !isConnectionFailure(p.text) && p.errorType() != "unavailable" {
		return true
	}
	o := p.occurrence()
	o.label = p.Detail(apiServiceKey).Text
	_, group, _ := strings.Cut(o.label, ".")
	k.failures.add(group, o)
	return true
}

func (k *apiServiceUnavailable) seeRequest(r *request.Request) bool {
	if r.Status != http.StatusServiceUnavailable || request.IsBuiltInGroup(r.Group) || isAnothersAnswer(r) {
		return false
	}
	k.failures.add(r.Group, occurrenceOf(r))
	return true
}

func (k *apiServiceUnavailable) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.failures, threshold{count: 5, lasting: 10 * time.Second, perMinute: 0.3}) {
		name := cmp.Or(e.topLabel(), e.subject)
		f := newFinding(kindAPIServiceUnavailable, 3, e)
		f.blame(apiServiceCulprit, name)
		f.deeper = []string{kindServerFailed, kindEtcdUnreachable}
		if mayBeEgress(e.example.text) {
			f.deeper = append(f.deeper, kindEgressFailing)
		}
		f.what = because("The aggregated API "+name+" is unavailable", e.reason())
		if e.labels.Len() == 0 {
			f.inferred = true
			f.deeper = append(f.deeper, serverKinds...)
			f.what = "The aggregated API " + name + " is probably unavailable: its requests get 503"
		}
		f.quoteReason(e, "failure")
		f.nextStep = repairStep(e.example.text) + " kubectl get apiservices shows its service; delete the APIService only if that is gone for good." +
			" Until then, discovery and the deletion of namespaces can fail."
		findings = append(findings, f)
	}
	return findings
}
