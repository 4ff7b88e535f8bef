package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	corruptAlarm        = "CORRUPT"
	corruptCluster      = "etcdserver: corrupt cluster"
	certificateExpired  = "x509: certificate has expired"
	certificateNextStep = "Renew or correct etcd's server and peer certificates and those of its clients, such as the apiserver " +
		"(kubeadm certs check-expiration), then restart them."
)

// etcdRefusals finds an etcd that runs and still cannot be used. It is a part of etcdUnreachable:
//
//	"msg":"rejected connection","error":"tls: failed to verify client certificate: x509: certificate has expired ..."
//	etcdserver: corrupt cluster
type etcdRefusals struct {
	// expired is labelled with the address or the member whose certificate it is.
	expired *signal
	corrupt *signal
}

func newEtcdRefusals(all *signals) etcdRefusals {
	return etcdRefusals{expired: all.add(dialGap), corrupt: all.add(5 * time.Minute)}
}

func (k etcdRefusals) seeProblem(p *problem) bool {
	o := p.occurrence()
	// In the text format the error is followed by the server's name, which the client chooses.
	o.text, _, _ = strings.Cut(p.text, `", ServerName `)
	switch {
	case p.Event == etcd.ConnectionRejected && strings.Contains(o.text, certificateExpired):
		o.label = p.Detail(attr.ClientAddress).Text
		k.expired.add("", o)
	case p.Event == etcd.PeerLost && strings.Contains(o.text, certificateExpired):
		o.label = p.Detail(etcd.Peer).Text
		k.expired.add("", o)
	case p.Event == etcd.AlarmRaised && p.Detail(etcd.Alarm).Text == corruptAlarm, p.hasStorageError(corruptCluster):
		k.corrupt.add("", o)
	default:
		return false
	}
	return true
}

func (k etcdRefusals) seeRequest(r *request.Request) bool {
	if !failedInStorage(r, corruptCluster) {
		return false
	}
	k.corrupt.add("", occurrenceOf(r))
	return true
}

// findExpired adds its reason to a finding of the apiserver's failed handshakes, or else returns a finding of its own.
// It blames no one, because the log does not show whether an address is a member, an apiserver or a monitor.
func (k etcdRefusals) findExpired(a *analysis, failedDials []*finding) (findings []*finding) {
	for _, e := range a.above(k.expired, threshold{count: 5, lasting: 30 * time.Second}) {
		var holders []string
		for _, holder := range e.labels.Counts(3) {
			holders = append(holders, holder.Name)
		}
		what := "etcd refuses the expired certificate of a peer or client"
		if len(holders) > 0 {
			what += ", " + enumerate(holders)
		}
		_, detail, _ := strings.Cut(e.example.text, certificateExpired)
		what = because(what, certificateExpired+detail)

		i := slices.IndexFunc(failedDials, func(f *finding) bool { return f.nextStep == certificateNextStep && f.Overlaps(e.Interval, causeSlack) })
		if i >= 0 {
			failedDials[i].what += "; " + what
			failedDials[i].quote(e, "refused certificate")
			continue
		}
		f := newFinding(kindEtcdUnreachable, 4, e)
		f.size = 0 // The number of lines says only how fast it tries again.
		f.what = what
		f.quote(e, "refused certificate")
		f.nextStep = certificateNextStep
		markAsCauseOfElections(a, f)
		findings = append(findings, f)
	}
	return findings
}

func (k etcdRefusals) findCorrupt(a *analysis) (findings []*finding) {
	for _, e := range a.above(k.corrupt, threshold{count: 1}) {
		f := newFinding(kindEtcdUnreachable, 9, e)
		f.what = because("etcd has found that its members' data differ, and refuses calls while its CORRUPT alarm is on", corruptCluster)
		f.quote(e, "error")
		f.nextStep = "Find the member that differs with etcdctl alarm list and etcdctl endpoint hashkv --cluster. " +
			"Replace it, or restore the cluster from a snapshot, and only then run etcdctl alarm disarm."
		findings = append(findings, f)
	}
	return findings
}

// markAsCauseOfElections makes a lost leader the symptom of a finding that says why a member is out of reach.
// Otherwise it is the other way round, because failed connections say less than an election does.
func markAsCauseOfElections(a *analysis, cause *finding) {
	cause.deeper = nil
	for _, f := range a.findings {
		if f.kind == kindEtcdLeader && f.Overlaps(cause.Interval, causeSlack) {
			f.deeper = append(f.deeper, kindEtcdUnreachable)
		}
	}
}
