package diagnose

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindEtcdNetwork = "etcd.network"

// etcdNetwork finds a slow or broken network, between etcd's members or between the apiserver and etcd.
// The members report the first. The second shows in that requests wait on etcd while etcd finds nothing slow.
type etcdNetwork struct {
	ignoresAll
	etcdLog *etcdLog
	// peerTrouble is labelled with the peer. dropped are the messages among it that did not fit a buffer.
	peerTrouble *signal
	dropped     *signal
}

func newEtcdNetwork(all *signals, log *etcdLog) *etcdNetwork {
	return &etcdNetwork{etcdLog: log, peerTrouble: all.add(time.Minute), dropped: all.add(time.Minute)}
}

func (k *etcdNetwork) seeProblem(p *problem) bool {
	if p.Event != etcd.PeerLost && p.Event != etcd.PeerBufferFull {
		return false
	}
	o := p.occurrence()
	o.label = p.Detail(etcd.Peer).Text
	if p.Event == etcd.PeerBufferFull {
		k.dropped.add("", o)
	}
	k.peerTrouble.add("", o)
	return true
}

// find leaves out the few seconds for which a member that restarts is gone.
func (k *etcdNetwork) find(a *analysis) (findings []*finding) {
	for _, e := range k.peerTrouble.episodes() {
		if k.dropped.sum(e.Interval, 0).count() < 3 && !a.passes(e, threshold{count: 5, lasting: time.Minute}) {
			continue
		}
		f := newFinding(kindEtcdNetwork, 3, e)
		f.size = 0 // Each member repeats itself, so the number of lines says nothing.
		f.deeper = []string{kindEtcdLeader, kindEtcdDisk, kindEtcdUnreachable, kindClientOverload}
		f.what = "etcd's members lose their connections to each other"
		if e.labels.Len() == 1 {
			f.what = "etcd's member " + e.topLabel() + " is cut off, or down"
			f.blame(etcdCulprit, e.topLabel())
		}
		f.quote(e, "warning")
		f.nextStep = "Check that each member runs, and the round trips and packet loss between their peer ports."
		findings = append(findings, f)
	}
	return findings
}

func (k *etcdNetwork) explain(a *analysis, s *slowdown) *finding {
	if !s.waitsOnEtcd() {
		return nil
	}
	if f := a.accountingFor(s, kindEtcdNetwork); f != nil {
		return f
	}
	slowCalls := k.etcdLog.loggedCalls.sum(s.Interval, 0)
	isBusy := len(k.etcdLog.upkeep.overlapping(s.Interval, time.Second)) > 0
	if !k.etcdLog.covers(s.Interval) || isBusy || 10*slowCalls.count() > s.count() || readsWereFast(s) {
		return nil
	}
	f := &finding{kind: kindEtcdNetwork, gravity: 5, inferred: true}
	f.what = "The network between the apiserver and etcd is probably slow: requests waited up to " + seconds(s.longest) + ", while etcd itself answered fast"
	f.note("etcd's log covers that time, and has %s of over 100 ms.", words.Plural(slowCalls.count(), "call"))
	f.nextStep = "Check the round trips and packet loss from the apiserver to each etcd member. If they are fine, give every member's log, and check that the apiserver is not short of CPU."
	return f
}

// readsWereFast rules out the network to etcd, which would hold up reads too. A member whose log is missing can slow only the writes.
func readsWereFast(s *slowdown) bool {
	var reads cell
	for _, row := range s.usage.rows {
		if row.verb == "get" {
			reads.merge(&row.sum)
		}
	}
	return reads.count >= 10 && reads.slow == 0 && reads.busy/time.Duration(reads.count) < 50*time.Millisecond
}
