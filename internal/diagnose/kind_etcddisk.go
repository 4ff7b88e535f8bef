package diagnose

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	kindEtcdDisk = "etcd.disk"
	diskNextStep = "Test the disk with fio (the 99th percentile of fdatasync should be under 10 ms), look for other writers on it, and give etcd a disk of its own."
)

// etcdDisk finds a slow disk that etcd itself reports:
//
//	{"level":"warn","msg":"slow fdatasync","took":"1.1s","expected-duration":"1s"}
type etcdDisk struct {
	ignoresAll
	etcdLog *etcdLog
	syncs   *signal
}

func newEtcdDisk(log *etcdLog) *etcdDisk {
	return &etcdDisk{etcdLog: log, syncs: newSignal(2 * time.Minute)}
}

func (k *etcdDisk) seeProblem(p *problem) bool {
	if p.Event != etcd.SlowSync {
		return false
	}
	o := p.occurrence()
	o.label = p.server()
	k.syncs.add("", o)
	return true
}

func (k *etcdDisk) find(a *analysis) (findings []*finding) {
	const longStall = 3 * time.Second
	for _, e := range k.syncs.episodes() {
		if a.isExcerpt || e.count() >= 3 || e.total >= longStall {
			findings = append(findings, k.describe(e))
		}
	}
	return findings
}

func (k *etcdDisk) describe(e *episode) *finding {
	f := newFinding(kindEtcdDisk, 6, e)
	f.what = "etcd's disk is slow: writing its log (fdatasync) took up to " + seconds(e.longest)
	for _, server := range e.labels.Counts(3) {
		f.blame(etcdCulprit, k.etcdLog.members.nameOf(server.Name))
	}
	if len(f.culprits) > 0 {
		f.what += " on " + f.culpritNames()
	}
	f.cite(e, "etcd logged %s.", words.Plural(e.count(), "slow fdatasync"))
	k.etcdLog.addEvidence(f, e.Interval)
	f.nextStep = diskNextStep
	if e.count() == 1 {
		f.deeper = []string{kindEtcdLeader} // A member that freezes in the middle of a write reports one long sync.
	}
	return f
}

// explain also takes a sync or two that are too little by themselves, if they fill much of the slowdown.
func (k *etcdDisk) explain(a *analysis, s *slowdown) *finding {
	if f := a.accountingFor(s, kindEtcdDisk); f != nil {
		return f
	}
	if syncs := k.syncs.sum(s.Interval, 0); syncs.count() > 0 && 3*syncs.total >= s.Length() {
		return k.describe(syncs)
	}
	return nil
}

// etcdDiskByPattern finds a disk that is slow, but not by the whole second from which etcd says so.
// It is asked later than etcdDisk, because overload and elections make commits slow too.
type etcdDiskByPattern struct {
	ignoresAll
	etcdLog *etcdLog
}

func (k *etcdDiskByPattern) explain(a *analysis, s *slowdown) *finding {
	commits := k.etcdLog.slowCommits.sum(s.Interval, time.Second)
	if commits.count() < max(3, int64(s.slow)/10) || a.accountingFor(s, kindEtcdNetwork) != nil {
		return nil
	}
	f := &finding{kind: kindEtcdDisk, gravity: 6, inferred: true}
	f.what = "etcd's disk is probably slow: writes waited up to " + seconds(commits.longest) + " to be committed"
	f.cite(commits, "In %s the longest step was %q, which holds the write to disk and the round trip between members.",
		words.Plural(commits.count(), "slow write"), raftStep)
	k.etcdLog.addEvidence(f, s.Interval)
	f.nextStep = diskNextStep + " If the disk is fast, check the round trips between the members."
	return f
}
