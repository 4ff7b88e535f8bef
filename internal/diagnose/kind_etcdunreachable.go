package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const kindEtcdUnreachable = "etcd.unreachable"

// etcdUnreachable finds connections to etcd that fail, and tells an outage from the absence of one member:
//
//	grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", ...}. Err: ... connection refused
type etcdUnreachable struct {
	// dials are the failed connections to each address, labelled with the apiserver that dialled.
	dials *signal
	// calls are the calls that failed for want of any connection.
	calls *signal
	// addresses has the addresses that each apiserver has been seen to dial.
	addresses map[string][]string
	refusals  etcdRefusals
	// harmless are the findings of the latest analysis that are the cause of no slowdown.
	harmless []*finding
}

const (
	// dialGap is longer than gRPC's longest pause between two attempts.
	dialGap = 3 * time.Minute
	// dialTimeout is how long requests can hang before gRPC gives up a connection and says so.
	dialTimeout = time.Minute
	// longAbsence is longer than a member takes to restart.
	longAbsence  = 2 * time.Minute
	maxAddresses = 16
)

var lastingFailure = threshold{count: 3, lasting: 5 * time.Second}

func newEtcdUnreachable(all *signals) *etcdUnreachable {
	return &etcdUnreachable{dials: all.add(dialGap), calls: all.add(dialGap), addresses: map[string][]string{}, refusals: newEtcdRefusals(all)}
}

// isConnectionFailure leaves out a connection that the apiserver itself gave up, which it does by the hundred.
func isConnectionFailure(text string) bool {
	return containsAny(text, "connection refused", "x509: ", "tls: ", "no route to host", "network is unreachable",
		"no such host", "i/o timeout", "no such file or directory")
}

// isCancelled reports whether the apiserver itself gave up a connection.
func isCancelled(text string) bool {
	return containsAny(text, "operation was canceled", "context canceled", "use of closed network connection", "connection is closing")
}

func (k *etcdUnreachable) seeProblem(p *problem) bool {
	switch {
	case p.Event == event.GRPCConnectionFailed:
		return k.seeDial(p)
	case p.Event == event.EtcdCallRetried && isConnectionFailure(p.text):
		k.calls.add("", p.occurrence())
		return true
	}
	return k.refusals.seeProblem(p)
}

func (k *etcdUnreachable) seeDial(p *problem) bool {
	address := clip.Prefix(dialledAddress(p.text), clip.Long)
	if !mayBeEtcd(address) {
		return false
	}
	server := clip.Prefix(p.server(), clip.Long)
	known, isKnown := k.addresses[server]
	hasRoom := len(known) < maxAddresses && (isKnown || len(k.addresses) < maxServers)
	if hasRoom && !slices.Contains(known, address) {
		k.addresses[strings.Clone(server)] = append(known, strings.Clone(address))
	}
	if isCancelled(p.text) {
		return false
	}
	o := p.occurrence()
	o.label = server
	k.dials.add(address, o)
	return true
}

func (k *etcdUnreachable) seeRequest(r *request.Request) bool {
	text := serverError(r)
	if !strings.HasPrefix(text, grpcError) || !isConnectionFailure(text) {
		return k.refusals.seeRequest(r)
	}
	k.calls.add("", occurrenceOf(r))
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

// outage is a time in which the apiserver had no connection to etcd, or suffered from the loss of one.
type outage struct {
	*episode
	addresses []string
}

func (k *etcdUnreachable) find(a *analysis) (findings []*finding) {
	k.harmless = nil
	outages, absences := k.sortDials(a)
	for _, o := range k.addCalls(a, outages) {
		findings = append(findings, describeOutage(a, o))
	}
	for _, e := range absences {
		f := describeAbsence(a, e)
		k.harmless = append(k.harmless, f)
		findings = append(findings, f)
	}
	certificates := k.refusals.findExpired(a, findings)
	k.harmless = append(k.harmless, certificates...)
	return slices.Concat(findings, certificates, k.refusals.findCorrupt(a))
}

// sortDials tells outages from the long absences of one member of several. It leaves out a short absence that did no harm.
func (k *etcdUnreachable) sortDials(a *analysis) (outages []outage, absences []*episode) {
	episodes := slices.DeleteFunc(k.dials.episodes(), func(e *episode) bool { return a.servers.isPassingAtStart(e.Interval) })
	inOutage := map[*episode]bool{}
	for i, e := range episodes {
		// Those that began earlier and still go on are down together with it.
		down := slices.DeleteFunc(slices.Clone(episodes[:i+1]), func(other *episode) bool { return !other.Overlaps(e.Interval, time.Second) })
		if len(down) < k.countMembers(e) {
			continue
		}
		o := outageOf(down)
		if !a.passes(o.episode, lastingFailure) || k.wasServedThroughout(a, o.Interval) {
			continue
		}
		outages = append(outages, o)
		for _, one := range down {
			inOutage[one] = inOutage[one] || one.Length() < o.Length()+dialGap
		}
	}
	for _, e := range episodes {
		switch {
		case inOutage[e] || !a.passes(e, lastingFailure):
		case k.didHarm(a, e.Interval) && !slices.ContainsFunc(outages, func(o outage) bool { return o.Overlaps(e.Interval, 0) }):
			outages = append(outages, outageOf([]*episode{e}))
		case e.Length() >= longAbsence:
			absences = append(absences, e)
		}
	}
	return outages, absences
}

// countMembers counts the addresses of etcd that are known to the apiserver which failed most often.
func (k *etcdUnreachable) countMembers(e *episode) int {
	return len(k.addresses[e.topLabel()])
}

// outageOf returns the time in which all of some addresses were down.
func outageOf(down []*episode) outage {
	o := outage{episode: newEpisode("")}
	common := down[0].Interval
	for _, e := range down {
		o.merge(e)
		o.addresses = append(o.addresses, e.subject)
		common.Start = max(common.Start, e.Start)
		common.End = min(common.End, e.End)
	}
	slices.Sort(o.addresses)
	o.Interval = clock.Interval{Start: common.Start, End: max(common.Start, common.End)}
	return o
}

// wasServedThroughout reports whether the logs have every request of that time and none suffered, so that another member must have answered.
func (k *etcdUnreachable) wasServedThroughout(a *analysis, during clock.Interval) bool {
	hasRequests := (a.sources.hasAuditLog || a.sources.hasHTTPLines) && a.load.covered.Start < during.Start && a.load.covered.End > during.End
	hasSlowdown := slices.ContainsFunc(a.slowdowns, func(s *slowdown) bool { return s.Overlaps(during, 5*time.Second) })
	return hasRequests && !hasSlowdown && !k.didHarm(a, during)
}

// didHarm reports whether calls failed for want of a connection, the apiserver exited, or a slowdown began when an address went down.
func (k *etcdUnreachable) didHarm(a *analysis, during clock.Interval) bool {
	if len(k.calls.overlapping(during, 5*time.Second)) > 0 || exitedOverEtcd(a, during) {
		return true
	}
	onset := clock.Interval{Start: during.Start, End: during.Start}
	return slices.ContainsFunc(a.slowdowns, func(s *slowdown) bool {
		return s.Overlaps(onset, 5*time.Second) && s.Start >= during.Start-int64(dialTimeout)
	})
}

// exitedOverEtcd reports whether the apiserver exited at that time with an error that a missing etcd gives.
func exitedOverEtcd(a *analysis, during clock.Interval) bool {
	return slices.ContainsFunc(a.servers.fatal.overlapping(during, causeSlack), func(e *episode) bool {
		return containsAny(e.example.text, "context deadline exceeded", "storage backend", "storage factory")
	})
}

// addCalls adds each spell of failed calls to the outage that it belongs to, or as an outage of its own.
func (k *etcdUnreachable) addCalls(a *analysis, outages []outage) []outage {
	for _, e := range k.calls.episodes() {
		i := slices.IndexFunc(outages, func(o outage) bool { return o.Overlaps(e.Interval, causeSlack) })
		switch {
		case i >= 0:
			outages[i].merge(e)
		case a.passes(e, lastingFailure) && !a.servers.isPassingAtStart(e.Interval):
			outages = append(outages, outage{episode: e})
		}
	}
	return outages
}

func describeOutage(a *analysis, o outage) *finding {
	f := newFinding(kindEtcdUnreachable, 6, o.episode)
	f.size = o.requests() // Every cache dials for itself, so the number of lines says nothing.
	f.deeper = []string{kindEtcdLeader}
	if strings.Contains(o.example.text, "code = Unknown") {
		f.deeper = append(f.deeper, kindDatastoreSlow) // kine passes on the errors of its database with this code.
	}
	for _, address := range o.addresses {
		f.blame(etcdCulprit, address)
	}
	f.what = "The apiserver cannot connect to etcd"
	if len(f.culprits) > 0 {
		f.what += " at " + f.culpritNames()
	}
	f.what = because(f.what, o.reason())
	if exitedOverEtcd(a, o.Interval) {
		f.what += ", and exited because of it"
	}
	f.quote(o.episode, "failed connection")
	f.nextStep = connectionNextStep(a, o.episode)
	return f
}

func describeAbsence(a *analysis, e *episode) *finding {
	f := newFinding(kindEtcdUnreachable, 2, e)
	f.size = 0
	f.deeper = []string{kindEtcdLeader}
	f.blame(etcdCulprit, e.subject)
	f.what = because("One etcd member of several, at "+e.subject+", stays unreachable", e.reason())
	f.quote(e, "failed connection")
	f.nextStep = connectionNextStep(a, e)
	return f
}

func connectionNextStep(a *analysis, e *episode) string {
	switch {
	case containsAny(e.example.text, "x509: ", "tls: "):
		return certificateNextStep
	case strings.Contains(e.example.text, "lookup "):
		return "Check that the names in --etcd-servers resolve on the apiserver's node, and the DNS server that it asks."
	case a.sources.hasEtcdLog:
		return "Check that etcd runs there, that it is not starved of CPU or memory, and that nothing blocks its port."
	}
	return "Check that etcd runs there and that nothing blocks its port. Its own log says why it stopped."
}

func (k *etcdUnreachable) explain(a *analysis, s *slowdown) *finding {
	harmful := *a
	harmful.findings = slices.DeleteFunc(slices.Clone(a.findings), func(f *finding) bool { return slices.Contains(k.harmless, f) })
	return harmful.accountingFor(s, kindEtcdUnreachable)
}
