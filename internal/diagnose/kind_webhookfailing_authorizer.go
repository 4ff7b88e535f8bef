package diagnose

import (
	"cmp"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// authorizerFailing finds an authorization webhook that cannot be called:
//
//	Failed to make webhook authorizer request: Post "https://127.0.0.1:21362/authorize?timeout=30s": ... connection refused
type authorizerFailing struct {
	ignoresAll
	// failures has the webhook's host as its subject, because no log names such a webhook.
	failures *signal
}

func newAuthorizerFailing(all *signals) *authorizerFailing {
	return &authorizerFailing{failures: all.add(2 * time.Minute)}
}

func (k *authorizerFailing) seeProblem(p *problem) bool {
	if p.Event != event.AuthorizationWebhookFailed {
		return false
	}
	if !clientLeft(p.text) {
		k.failures.add(callIn(p.text).host, p.occurrence())
	}
	return true
}

// seeRequest goes by the path that was called, because a request's error does not say what the call was for.
func (k *authorizerFailing) seeRequest(r *request.Request) bool {
	text := strings.TrimPrefix(serverError(r), "Internal error occurred: ")
	if !strings.HasPrefix(text, `Post "https://`) || isAnothersAnswer(r) || clientLeft(text) {
		return false
	}
	called := callIn(text)
	if called.path != "authorize" && !strings.HasSuffix(called.path, "subjectaccessreviews") {
		return false
	}
	k.failures.add(called.host, occurrenceOf(r))
	return true
}

func (k *authorizerFailing) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.failures, leastFailedCalls) {
		f := newFinding(kindWebhookFailing, 5, e)
		f.blame(webhookCulprit, e.subject)
		host := cmp.Or(e.subject, "an address that the log does not show")
		f.what = "The authorization webhook at " + host + " cannot be called"
		if e.bySource.Count(event.AuthorizationWebhookFailed) == 0 {
			f.inferred = true
			f.what = "Requests fail because " + host + ", which is probably an authorization webhook, cannot be called"
		}
		f.what = because(f.what, e.reason())
		f.quoteReason(e, "failed call")
		f.deeper = causesOfFailedCall(e.example.text)
		f.nextStep = "Repair the webhook that --authorization-webhook-config-file or --authorization-config names." +
			" Check that it runs, and that the control plane can reach it and trusts its certificate."
		f.discountIfBrief(a)
		findings = append(findings, f)
	}
	return findings
}
