package diagnose

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const kindEtcdUnreachable = "etcd.unreachable"

// etcdUnreachable finds connections to etcd that are refused or fail their handshake:
//
//	grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", ...}. Err: ... connection refused
type etcdUnreachable struct {
	ignoresAll
	// failures are labelled with the address.
	failures *signal
}

func newEtcdUnreachable() *etcdUnreachable {
	return &etcdUnreachable{failures: newSignal(3 * time.Minute)}
}

// isConnectionFailure leaves out a connection that the apiserver itself gave up, which it does by the hundred.
func isConnectionFailure(text string) bool {
	return containsAny(text, "connection refused", "x509: ", "tls: ", "no route to host", "network is unreachable",
		"no such host", "i/o timeout", "no such file or directory")
}

func (k *etcdUnreachable) seeProblem(p *problem) bool {
	address := dialledAddress(p.text)
	isDial := p.Event == event.GRPCConnectionFailed && mayBeEtcd(address)
	if (!isDial && p.Event != event.EtcdCallRetried) || !isConnectionFailure(p.text) {
		return false
	}
	o := p.occurrence()
	o.label = address
	k.failures.add("", o)
	return true
}

func (k *etcdUnreachable) seeRequest(r *request.Request) bool {
	text := serverError(r)
	if !strings.HasPrefix(text, "rpc error: ") || !isConnectionFailure(text) {
		return false
	}
	k.failures.add("", occurrenceOf(r))
	return true
}

// dialledAddress reads the address from gRPC's message, in each form that it has had, or returns "".
func dialledAddress(text string) string {
	_, rest, found := strings.Cut(text, "failed to connect to {")
	if !found {
		return ""
	}
	rest = strings.TrimLeft(rest, " \n")
	for _, key := range [...]string{`Addr: "`, `"Addr": "`, "https://", "http://"} {
		rest = strings.TrimPrefix(rest, key)
	}
	if end := strings.IndexAny(rest, `" }`); end >= 0 {
		return rest[:end]
	}
	return ""
}

// mayBeEtcd rules out the other things that an apiserver dials over gRPC: KMS plugins, konnectivity and a trace collector.
func mayBeEtcd(address string) bool {
	if strings.Contains(address, "/") || strings.Contains(address, ".sock") {
		return strings.Contains(address, "kine")
	}
	return address != "" && !strings.HasSuffix(address, ":4317") && !strings.HasSuffix(address, ":8131")
}

func (k *etcdUnreachable) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.failures, threshold{count: 3, lasting: 5 * time.Second}) {
		f := newFinding(kindEtcdUnreachable, 6, e)
		f.size = e.requests() // Every cache dials for itself, so the number of lines says nothing.
		f.deeper = []string{kindEtcdLeader}
		for _, address := range e.labels.Counts(3) {
			f.blame(etcdCulprit, address.Name)
		}
		f.what = "The apiserver cannot connect to etcd"
		if len(f.culprits) > 0 {
			f.what += " at " + f.culpritNames()
		}
		f.what = because(f.what, e.reason())
		f.quote(e, "failed connection")
		f.nextStep = "Check that etcd runs there and that nothing blocks its port. Its own log says why it stopped."
		if containsAny(e.example.text, "x509: ", "tls: ") {
			f.nextStep = "Renew or correct etcd's server certificate and the apiserver's client certificate (kubeadm certs check-expiration), then restart both."
		}
		findings = append(findings, f)
	}
	return findings
}

func (k *etcdUnreachable) explain(a *analysis, s *slowdown) *finding {
	return a.accountingFor(s, kindEtcdUnreachable)
}
