package diagnose

import (
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	kindEtcdDisk = "etcd.disk"
	diskNextStep = "Test the disk with fio (the 99th percentile of fdatasync should be under 10 ms), look for other writers on it, and give etcd a disk of its own."

	// accountingShare is how much of a slowdown the slow syncs must fill to be its cause.
	// With suggestiveShare they are its probable cause, if nothing else is.
	accountingShare = 0.2
	suggestiveShare = 0.05
	// recurringSpells is the number of short stalls from which they are a fault of the disk and no chance.
	recurringSpells = 10
)

// etcdDisk finds a slow disk that etcd itself reports:
//
//	{"level":"warn","msg":"slow fdatasync","took":"1.1s","expected-duration":"1s"}
type etcdDisk struct {
	ignoresAll
	etcdLog *etcdLog
}

func newEtcdDisk(log *etcdLog) *etcdDisk { return &etcdDisk{etcdLog: log} }

// seeProblem only claims the entry, which etcdLog has kept.
func (k *etcdDisk) seeProblem(p *problem) bool { return p.Event == etcd.SlowSync }

// find reports each spell by itself, so that the calm time between two of them is the cause of nothing.
func (k *etcdDisk) find(a *analysis) (findings []*finding) {
	spells := k.etcdLog.syncs.episodes()
	takesAll := a.isExcerpt && !slices.ContainsFunc(spells, isLongStall)
	for _, series := range seriesOf(spells) {
		for _, e := range series {
			matters := takesAll || isLongStall(e) || len(series) >= recurringSpells
			if matters && !k.isDwarfed(a, e) {
				findings = append(findings, k.describe(e))
			}
		}
	}
	return findings
}

func isLongStall(e *episode) bool { return e.total >= 3*time.Second }

// seriesOf groups spells, which are in order, that follow each other within minutes.
func seriesOf(spells []*episode) (all [][]*episode) {
	const gap = 5 * time.Minute
	for i, e := range spells {
		if i == 0 || !e.Overlaps(spells[i-1].Interval, gap) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], e)
	}
	return all
}

// isDwarfed reports whether a spell falls with a slowdown that it is far too little to account for.
// It is then only evidence for whatever does.
func (k *etcdDisk) isDwarfed(a *analysis, e *episode) bool {
	return slices.ContainsFunc(a.slowdowns, func(s *slowdown) bool {
		isLittle := e.total.Seconds() < accountingShare*max(s.Length(), e.Length()).Seconds()
		return isLittle && s.Overlaps(e.Interval, causeSlack) && !k.accountsFor(a, s)
	})
}

// accountsFor reports whether slow syncs began with a slowdown and fill enough of it. An excerpt has only some of them.
func (k *etcdDisk) accountsFor(a *analysis, s *slowdown) bool {
	syncs := k.etcdLog.syncs.sum(s.Interval, 5*time.Second)
	if syncs.count() == 0 || syncs.Start > s.Start+int64(max(10*time.Second, s.Length()/4)) {
		return false
	}
	return a.isExcerpt || k.etcdLog.syncShare(s.Interval) >= accountingShare
}

// syncShare estimates the share of an interval that etcd spent in slow syncs.
func (l *etcdLog) syncShare(during clock.Interval) float64 {
	var inSyncs float64
	for _, e := range l.syncs.overlapping(during, 0) {
		common := time.Duration(min(e.End, during.End) - max(e.Start, during.Start))
		inSyncs += e.total.Seconds() * common.Seconds() / max(e.Length(), time.Second).Seconds()
	}
	return inSyncs / max(during.Length(), time.Second).Seconds()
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
	k.etcdLog.addEvidence(f, e.Interval)
	f.nextStep = diskNextStep
	if e.count() == 1 {
		f.deeper = []string{kindEtcdLeader} // A member that freezes in the middle of a write reports one long sync.
	}
	return f
}

// explain also takes a sync or two that are too little by themselves, if they fill much of the slowdown.
func (k *etcdDisk) explain(a *analysis, s *slowdown) *finding {
	if !k.accountsFor(a, s) {
		return nil
	}
	if f := a.accountingFor(s, kindEtcdDisk); f != nil {
		return f
	}
	if k.etcdLog.syncShare(s.Interval) < accountingShare {
		return nil
	}
	return k.describe(k.etcdLog.syncs.sum(s.Interval, 0))
}

// etcdDiskByPattern finds a disk that is slow, but seldom or never by the whole second from which etcd says so.
// It is asked later than etcdDisk, because overload and elections make commits and heartbeats slow too.
type etcdDiskByPattern struct {
	ignoresAll
	etcdLog *etcdLog
}

// find reports heartbeats that are late for minutes. A leader sends them only after it has written to disk.
func (k *etcdDiskByPattern) find(a *analysis) (findings []*finding) {
	for _, e := range k.etcdLog.heartbeats.episodes() {
		hasCause := slices.ContainsFunc(a.findings, func(f *finding) bool {
			return (f.kind == kindEtcdDisk || f.kind == kindClientOverload) && f.Overlaps(e.Interval, 0)
		})
		if hasCause || e.count() < 20 || e.Length() < time.Minute {
			continue
		}
		f := newFinding(kindEtcdDisk, 4, e)
		f.inferred = true
		f.what = "etcd's disk is probably slow: its leader keeps sending heartbeats late, by up to " + seconds(e.longest)
		k.etcdLog.addEvidence(f, e.Interval)
		f.nextStep = diskNextStep + " If the disk is fast, check that etcd is not short of CPU."
		findings = append(findings, f)
	}
	return findings
}

func (k *etcdDiskByPattern) explain(a *analysis, s *slowdown) *finding {
	if a.accountingFor(s, kindEtcdNetwork) != nil {
		return nil
	}
	if f := a.accountingFor(s, kindEtcdDisk); f != nil && f.inferred && s.waitsOnEtcd() {
		return f
	}
	f := &finding{kind: kindEtcdDisk, gravity: 6, inferred: true, nextStep: diskNextStep}
	commits := k.etcdLog.slowCommits.sum(s.Interval, time.Second)
	syncs := k.etcdLog.syncs.sum(s.Interval, 0)
	switch {
	case commits.count() >= max(3, int64(s.slow)/10):
		f.what = "etcd's disk is probably slow: writes waited up to " + seconds(commits.longest) + " to be committed"
		f.cite(commits, "In %s the longest step was %q, which holds the write to disk and the round trip between members.",
			words.Plural(commits.count(), "slow write"), raftStep)
		f.nextStep += " If the disk is fast, check the round trips between the members."
	case syncs.count() >= 3 && k.etcdLog.syncShare(s.Interval) >= suggestiveShare && s.waitsOnEtcd():
		f.what = "etcd's disk is probably slow: requests waited on etcd, and some writes of its log (fdatasync) took up to " + seconds(syncs.longest)
	default:
		return nil
	}
	k.etcdLog.addEvidence(f, s.Interval)
	return f
}
