package diagnose

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindAuthenticationFailing = "authentication.failing"

// authenticationFailing finds refused credentials, and authenticators that are down:
//
//	"Unable to authenticate the request" err="[invalid bearer token, service account token has expired]"
//
// The log has the reason and the audit log has the client, so the two are matched by their times.
type authenticationFailing struct {
	ignoresAll
	// reasons has the type of error as its subject.
	reasons *signal
	// refused has the user agent as its subject, and is labelled with the addresses. A 401 has no user.
	refused *signal
}

// issuerDown is the subject of the errors that are no client's fault.
const issuerDown = "issuer"

func newAuthenticationFailing() *authenticationFailing {
	return &authenticationFailing{reasons: newSignal(time.Minute), refused: newSignal(time.Minute)}
}

func (k *authenticationFailing) seeProblem(p *problem) bool {
	isIssuers := p.Event == event.AuthenticationWebhookFailed || p.Event == event.AuthenticationOIDCFailed ||
		strings.Contains(p.text, "oidc: authenticator not initialized")
	switch {
	case !isIssuers && p.Event != event.AuthenticationFailed:
		return false
	case clientLeft(p.text):
	case isIssuers || isConnectionFailure(strings.ReplaceAll(p.text, "x509: ", "")):
		k.reasons.add(issuerDown, p.occurrence())
	default:
		k.reasons.add(p.errorType(), p.occurrence())
	}
	return true
}

func (k *authenticationFailing) seeRequest(r *request.Request) bool {
	if r.Status != http.StatusUnauthorized {
		return false
	}
	o := occurrenceOf(r)
	o.text = ""
	o.label = r.Address
	k.refused.add(r.Agent, o)
	return true
}

func (k *authenticationFailing) find(a *analysis) (findings []*finding) {
	// A stale token here and there is part of every cluster's day.
	storm := threshold{count: 20, lasting: 5 * time.Second, perMinute: 12}
	refused := a.above(k.refused, storm)
	for _, e := range k.reasons.episodes() {
		least := storm
		if e.subject == issuerDown || e.subject == "certificate_expired" {
			least = threshold{count: 5, lasting: 5 * time.Second, perMinute: 2}
		}
		if !a.passes(e, least) || a.servers.isPassingAtStart(e.Interval) {
			continue
		}
		clients := k.clientsOf(e)
		refused = slices.DeleteFunc(refused, func(other *episode) bool { return slices.Contains(clients, other) })
		findings = append(findings, describeRefusals(e, clients))
	}
	for _, e := range refused {
		f := describeRefusals(nil, []*episode{e})
		f.deeper = append([]string{kindClockSkew}, serverKinds...)
		findings = append(findings, f)
	}
	return findings
}

// clientsOf returns the refused clients that can be behind some errors: each makes up a good part of
// them, and not far more than all.
func (k *authenticationFailing) clientsOf(errors *episode) []*episode {
	return slices.DeleteFunc(k.refused.overlapping(errors.Interval, time.Second), func(e *episode) bool {
		isTooFew := errors.subject != issuerDown && 10*e.count() < errors.count()
		return isTooFew || (errors.subject != issuerDown && e.count() > 2*errors.count())
	})
}

// describeRefusals takes the errors in the log, which may be nil, and the clients that got 401.
func describeRefusals(errors *episode, clients []*episode) *finding {
	whole := newEpisode("")
	for _, e := range clients {
		whole.merge(e)
	}
	if errors != nil {
		whole.merge(errors)
	}
	f := newFinding(kindAuthenticationFailing, 3, whole)
	if errors != nil {
		f.quote(errors, "error")
	}
	for _, e := range clients[:min(len(clients), 3)] {
		f.cite(e, "%s got 401 %s.", refusedName(e), words.Plural(e.count(), "time"))
	}
	if errors != nil && errors.subject == issuerDown {
		f.gravity = 4
		f.what = because("Clients cannot be authenticated, because an OIDC issuer or an authentication webhook fails", errors.reason())
		f.nextStep = "Repair the issuer or webhook that the error names, and check that the control plane can reach it and trusts its certificate."
		f.deeper = []string{kindEgressFailing}
		return f
	}
	describeBadCredentials(f, errors, clients)
	return f
}

func describeBadCredentials(f *finding, errors *episode, clients []*episode) {
	// If many clients are refused at once, the fault is in what they share.
	const fewClients = 3
	who := "Clients are"
	if len(clients) > 0 && len(clients) <= fewClients {
		var names []string
		for _, e := range clients {
			names = append(names, refusedName(e))
			f.blame(clientCulprit, refusedName(e))
		}
		who = "The clients " + enumerate(names) + " are"
		if len(names) == 1 {
			who = "The client " + names[0] + " is"
		}
		f.victims = victims{}
	}
	f.what = who + " refused again and again with 401"
	f.nextStep = "Renew the token or certificate, and make the client load it again and back off."
	if errors == nil {
		f.nextStep += " The apiserver's own log says what is wrong with it."
		return
	}
	if errors.subject == "certificate_expired" {
		f.what += ", because a client certificate has expired"
	}
	f.what = because(f.what, errors.reason())
	if len(clients) == 0 {
		f.nextStep += " The audit log shows whose it is, by user agent and address."
	}
}

func refusedName(e *episode) string {
	if e.labels.Len() > 1 {
		return cmp.Or(e.subject, "a client") + " at several addresses"
	}
	return cmp.Or(client{agent: e.subject, address: e.topLabel()}.name(), "a client that the log does not name")
}

func (k *authenticationFailing) explain(a *analysis, s *slowdown) *finding {
	if !s.mostlyWaitedOn(cause.Auth) {
		return nil
	}
	return a.accountingFor(s, kindAuthenticationFailing)
}
