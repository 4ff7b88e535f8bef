package diagnose

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const kindClockSkew = "clock.skew"

// clockSkew finds credentials from the future, and etcd members whose clocks differ:
//
//	x509: certificate has expired or is not yet valid: current time 15:30:47Z is before 15:30:52Z
type clockSkew struct {
	ignoresAll
	notYetValid *signal
	drift       *signal
}

func newClockSkew(all *signals) *clockSkew {
	return &clockSkew{notYetValid: all.add(2 * time.Minute), drift: all.add(2 * time.Minute)}
}

// isNotYetValid knows the words of crypto/x509, of the service account validator, of go-jose and of go-oidc.
func isNotYetValid(text string) bool {
	if says(text, "x509: certificate has expired or is not yet valid: current time ") {
		return says(text, " is before ")
	}
	return says(text, "service account token is not valid yet", "service account token is issued in the future",
		"validation failed, token not valid yet (nbf)", " before the nbf (not before) time: ")
}

func (k *clockSkew) seeProblem(p *problem) bool {
	o := p.occurrence()
	switch {
	case p.Event == etcd.PeerClockDrift:
		o.Start = o.End // Its length is the drift.
		o.label = p.Detail(etcd.Peer).Text
		k.drift.add("", o)
	case isNotYetValid(p.text):
		k.notYetValid.add("", o)
	default:
		return false
	}
	return true
}

func (k *clockSkew) seeRequest(r *request.Request) bool {
	if !isNotYetValid(serverError(r)) {
		return false
	}
	k.notYetValid.add("", occurrenceOf(r))
	return true
}

func (k *clockSkew) find(a *analysis) (findings []*finding) {
	const nextStep = "Repair time synchronisation (chrony or systemd-timesyncd) on the control-plane nodes, and wherever the credential was issued."
	for _, e := range a.above(k.notYetValid, threshold{count: 3}) {
		f := newFinding(kindClockSkew, 5, e)
		f.what = because("A clock is wrong: the apiserver's is behind that of whoever issued a certificate or token, which it refuses as not yet valid", e.reason())
		f.quoteReason(e, "refusal")
		f.nextStep = nextStep
		findings = append(findings, f)
	}
	for _, e := range a.above(k.drift, threshold{count: 3, lasting: time.Minute}) {
		f := newFinding(kindClockSkew, 2, e)
		f.what = "A clock is wrong: those of etcd's members differ by up to " + seconds(e.longest)
		f.quote(e, "warning")
		f.nextStep = nextStep
		f.deeper = storageKinds // etcd takes a slow answer for a drift.
		findings = append(findings, f)
	}
	return findings
}
