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
	// reasons has the type of error as its subject.
	reasons *signal
	// refused has the user agent as its subject, and is labelled with the addresses. A 401 has no user.
	refused *signal
}

// issuerDown is the subject of the errors that are no client's fault.
const issuerDown = "issuer"

func newAuthenticationFailing(all *signals) *authenticationFailing {
	return &authenticationFailing{reasons: all.add(time.Minute), refused: all.add(time.Minute)}
}

func (k *authenticationFailing) seeProblem(p *problem) bool {
	isIssuers := p.Event == event.AuthenticationWebhookFailed || p.Event == event.AuthenticationOIDCFailed
	if !isIssuers && p.Event != event.AuthenticationFailed {
		return false
	}
	// An error can repeat the claims of a token, which anyone can make up.
	own := withoutEchoes(p.text)
	if clientLeft(own) {
		return true
	}
	o := p.occurrence()
	if isIssuers || isIssuerFailure(own) {
		o.text = withoutIssuersPage(o.text)
		k.reasons.add(issuerDown, o)
	} else {
		k.reasons.add(event.ErrorTypeOf(own), o)
	}
	return true
}

// isIssuerFailure leaves out x509 alone, which is about the client's own certificate.
func isIssuerFailure(text string) bool {
	return containsAny(text, "oidc: authenticator not initialized", "failed to verify signature: fetching keys ") ||
		isConnectionFailure(strings.ReplaceAll(text, "x509: ", ""))
}

func (k *authenticationFailing) seeRequest(r *request.Request) bool {
	if r.Status != http.StatusUnauthorized || isAnothersAnswer(r) {
		return false
	}
	o := occurrenceOf(r)
	o.text = ""
	o.label = r.Address
	k.refused.add(r.Agent, o)
	return true
}

// fewClients is the most that are blamed. If more are refused at once, the fault is in what they share.
const fewClients = 3

// refusalStorm is more than the stale token here and there that is part of every cluster's day.
var refusalStorm = threshold{count: 20, lasting: 5 * time.Second, perMinute: 12}

// refusals are errors in the log, and the clients that got 401 for them. Either can be empty.
type refusals struct{ errors, clients []*episode }

// find gives each refused client to one finding.
func (k *authenticationFailing) find(a *analysis) (findings []*finding) {
	unassigned := k.refused.episodes()
	var credentials []*episode
	for _, e := range k.reasons.episodes() {
		least := refusalStorm
		if e.subject == issuerDown || e.subject == "certificate_expired" {
			least = threshold{count: 5, lasting: 5 * time.Second, perMinute: 2}
		}
		if !a.passes(e, least) || a.servers.isPassingAtStart(e.Interval) {
			continue
		}
		if e.subject != issuerDown {
			credentials = append(credentials, e)
			continue
		}
		clients := take(&unassigned, func(c *episode) bool {
			return c.Overlaps(e.Interval, time.Second) && c.Start >= e.Start-int64(time.Minute)
		})
		findings = append(findings, describeIssuerFailure(e, clients))
	}
	for _, group := range matchClients(credentials, &unassigned) {
		findings = append(findings, describeBadCredentials(group))
	}
	for _, group := range groupClients(a, unassigned) {
		findings = append(findings, describeBadCredentials(group))
	}
	return findings
}

// take removes the episodes that fit from a list, and returns them.
func take(from *[]*episode, fits func(*episode) bool) (taken []*episode) {
	var rest []*episode
	for _, e := range *from {
		if fits(e) {
			taken = append(taken, e)
		} else {
			rest = append(rest, e)
		}
	}
	*from = rest
	return taken
}

// matchClients takes the clients behind each error. Errors that one client could be behind
// stay together, because the logs do not show which is whose.
func matchClients(errors []*episode, unassigned *[]*episode) (groups []refusals) {
	for _, e := range errors {
		// A client makes up a good part of the errors, and not far more than all.
		count := e.count()
		isBehind := func(c *episode) bool {
			return c.Overlaps(e.Interval, time.Second) && 10*c.count() >= count && c.count() <= 2*count
		}
		i := slices.IndexFunc(groups, func(g refusals) bool { return slices.ContainsFunc(g.clients, isBehind) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, refusals{})
		}
		groups[i].errors = append(groups[i].errors, e)
		groups[i].clients = append(groups[i].clients, take(unassigned, isBehind)...)
	}
	return groups
}

// groupClients takes the clients whose errors the logs do not have. Each stands alone, unless many began together.
func groupClients(a *analysis, clients []*episode) (groups []refusals) {
	const together = 30 * time.Second
	for _, e := range slices.Clone(clients) {
		if !slices.Contains(clients, e) || !a.passes(e, refusalStorm) {
			continue
		}
		rest := clients
		peers := take(&rest, func(c *episode) bool { return time.Duration(c.Start-e.Start).Abs() <= together && c.count() > 1 })
		if len(peers) > fewClients {
			clients = rest
		} else {
			peers = take(&clients, func(c *episode) bool { return c == e })
		}
		groups = append(groups, refusals{clients: peers})
	}
	return groups
}

func (r refusals) finding() *finding {
	f := newFinding(kindAuthenticationFailing, 3, mergeAll(slices.Concat(r.clients, r.errors)))
	for _, e := range r.errors[:min(len(r.errors), 3)] {
		f.quoteReason(e, "error")
	}
	for _, e := range r.clients[:min(len(r.clients), fewClients)] {
		f.cite(e, "%s got 401 %s.", refusedName(e), words.Plural(e.count(), "time"))
	}
	return f
}

func describeIssuerFailure(e *episode, clients []*episode) *finding {
	f := refusals{errors: []*episode{e}, clients: clients}.finding()
	f.gravity = 4
	f.what = because("Clients cannot be authenticated, because an OIDC issuer or an authentication webhook fails", e.reason())
	f.nextStep = "Repair the issuer or webhook, and check that the control plane can reach it and trusts its certificate. New tokens will not help."
	if mayBeEgress(e.example.text) {
		f.deeper = []string{kindEgressFailing}
	}
	return f
}

// isLookupFailure reports whether the server could not check a token, which is no fault of the client.
func isLookupFailure(e *episode) bool {
	return e.subject == "timeout" || strings.HasPrefix(e.subject, "etcd_")
}

func describeBadCredentials(r refusals) *finding {
	f := r.finding()
	isServers := slices.ContainsFunc(r.errors, isLookupFailure)
	isShared := isServers || len(r.clients) > fewClients
	f.what = "Clients are refused again and again with 401"
	f.nextStep = "Renew the token or certificate, and make the client load it again and back off."
	if isShared {
		f.nextStep = "Look at what these clients share: the key or authority that signed their credentials, and the storage in which tokens are looked up."
	} else if len(r.clients) > 0 {
		f.blameRefused(r.clients)
	}
	if isServers || (isShared && len(r.errors) == 0) {
		f.deeper = slices.Clone(serverKinds)
	}
	if len(r.errors) == 0 {
		f.deeper = append(f.deeper, kindClockSkew)
		f.nextStep += " The apiserver's own log says why they are refused."
		return f
	}
	if len(r.errors) == 1 && r.errors[0].subject == "certificate_expired" {
		f.what += ", because a client certificate has expired"
	}
	var reasons []string
	for _, e := range r.errors[:min(len(r.errors), 3)] {
		reasons = append(reasons, e.reason())
	}
	f.what = because(f.what, strings.Join(reasons, "; "))
	if len(r.clients) == 0 {
		f.nextStep += " The audit log shows who is refused, by user agent and address."
	}
	return f
}

// blameRefused makes culprits of a few clients, which are then no victims.
func (f *finding) blameRefused(clients []*episode) {
	for _, e := range clients {
		f.blame(clientCulprit, refusedName(e))
	}
	f.victims = victims{}
	f.what = "The client " + f.culpritNames() + " is refused again and again with 401"
	if len(f.culprits) > 1 {
		f.what = "The clients " + f.culpritNames() + " are refused again and again with 401"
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
