package diagnose

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const kindEtcdSlow = "etcd.slow"

// etcdSlow finds requests that wait on etcd or time out there, where nothing shows why.
type etcdSlow struct {
	ignoresAll
	etcdLog  *etcdLog
	timeouts *signal
}

func newEtcdSlow(log *etcdLog) *etcdSlow {
	return &etcdSlow{etcdLog: log, timeouts: newSignal(time.Minute)}
}

func isEtcdTimeout(text string) bool {
	return containsAny(text, "etcdserver: request timed out", "etcdserver: too many requests")
}

func (k *etcdSlow) seeProblem(p *problem) bool {
	isClientTimeout := p.Event == event.EtcdCallRetried && p.errorType() == "timeout"
	if !isClientTimeout && !isEtcdTimeout(p.text) {
		return false
	}
	k.timeouts.add("", p.occurrence())
	return true
}

// seeRequest leaves the request to the slowdown that it is part of.
func (k *etcdSlow) seeRequest(r *request.Request) bool {
	if isEtcdTimeout(serverError(r)) {
		o := occurrenceOf(r)
		o.victim = nil
		k.timeouts.add("", o)
	}
	return false
}

func (k *etcdSlow) find(a *analysis) (findings []*finding) {
	for _, e := range k.timeouts.episodes() {
		if a.passes(e, threshold{count: 5, perMinute: 1}) || (a.isExcerpt && e.count() >= 2) {
			findings = append(findings, k.describe(e.Interval, "Calls to etcd time out"))
		}
	}
	// Where the logs show requests, they decide whether etcd's slow calls did harm.
	if a.load.requests > 0 {
		return findings
	}
	for _, e := range a.above(k.etcdLog.slowCalls, threshold{count: 10, lasting: 5 * time.Second}) {
		findings = append(findings, k.describe(e.Interval, "etcd is slow: its calls took up to "+seconds(e.longest)))
	}
	return findings
}

func (k *etcdSlow) describe(during clock.Interval, what string) *finding {
	timeouts := k.timeouts.sum(during, time.Second)
	f := &finding{kind: kindEtcdSlow, Interval: during, gravity: 4, size: timeouts.count(), what: what}
	f.deeper = append([]string{kindClientOverload, kindEncryptionFailing}, storageKinds...)
	if timeouts.count() > 0 {
		f.what = because(f.what, timeouts.reason())
		f.quote(timeouts, "timeout")
	}
	if upkeep := k.etcdLog.upkeep.overlapping(during, time.Second); len(upkeep) > 0 {
		f.what += ", during its " + upkeep[0].subject
	}
	k.etcdLog.addEvidence(f, during)
	f.nextStep = "Give the log of every etcd member for this time: it shows whether the disk, an election or the load is at fault."
	if k.etcdLog.covers(during) || k.etcdLog.slowCalls.sum(during, 0).count() > 0 {
		f.nextStep = "Check etcd's disk, CPU and database size: its metrics etcd_disk_wal_fsync_duration_seconds and etcd_disk_backend_commit_duration_seconds show the disk. The audit log shows who calls."
	}
	return f
}

func (k *etcdSlow) explain(a *analysis, s *slowdown) *finding {
	if f := a.accountingFor(s, kindEtcdSlow); f != nil {
		return f
	}
	etcdSaysSo := 5*k.etcdLog.slowCalls.sum(s.Interval, time.Second).count() >= s.count() || k.timeouts.sum(s.Interval, time.Second).count() > 0
	switch {
	case s.mostlyWaitedOn(cause.Etcd), etcdSaysSo:
		return k.describe(s.Interval, "etcd is slow: requests waited on it for up to "+seconds(s.longest))
	case s.suggestsEtcd() && !a.servers.isPassingAtStart(s.Interval):
		f := k.describe(s.Interval, "etcd is probably slow: unrelated requests, writes among them, slowed down together to as much as "+seconds(s.longest))
		f.inferred = true
		return f
	}
	return nil
}
