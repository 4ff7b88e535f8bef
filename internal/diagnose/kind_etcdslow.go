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
	etcdLog *etcdLog
	// failures are labelled with etcdTimeout or etcdRejection.
	failures *signal
}

func newEtcdSlow(all *signals, log *etcdLog) *etcdSlow {
	return &etcdSlow{etcdLog: log, failures: all.add(time.Minute)}
}

const (
	etcdTimeout   = "timeout"
	etcdRejection = "rejection"
	// tooManyRequests is etcd's immediate answer to a write while it is far behind in applying those that it has committed.
	tooManyRequests = "etcdserver: too many requests"
)

var timeoutErrors = []string{
	"etcdserver: request timed out",
	"etcdserver: request timed out, possibly due to previous leader failure",
	"etcdserver: request timed out, possibly due to connection lost",
	"etcdserver: request timed out, waiting for the applied index took too long",
}

func (k *etcdSlow) seeProblem(p *problem) bool {
	o := p.occurrence()
	isClientTimeout := p.Event == event.EtcdCallRetried && p.errorType() == "timeout"
	switch {
	case p.hasStorageError(tooManyRequests):
		o.label = etcdRejection
	case isClientTimeout, p.hasStorageError(timeoutErrors...):
		o.label = etcdTimeout
	default:
		return false
	}
	k.failures.add("", o)
	return true
}

// seeRequest leaves the request to the slowdown that it is part of.
func (k *etcdSlow) seeRequest(r *request.Request) bool {
	o := occurrenceOf(r)
	o.victim = nil
	switch {
	case failedInStorage(r, tooManyRequests):
		o.label = etcdRejection
	case failedInStorage(r, timeoutErrors...):
		o.label = etcdTimeout
	default:
		return false
	}
	k.failures.add("", o)
	return false
}

func describeEtcdFailures(e *episode) string {
	switch {
	case e.labels.Count(etcdRejection) == 0:
		return "Calls to etcd time out"
	case e.labels.Count(etcdTimeout) == 0:
		return "etcd rejects writes at once, because it is far behind in applying earlier ones"
	}
	return "etcd is far behind: it rejects some calls, and others time out"
}

func (k *etcdSlow) find(a *analysis) (findings []*finding) {
	for _, e := range k.failures.episodes() {
		if a.passes(e, threshold{count: 5, perMinute: 1}) || (a.isExcerpt && e.count() >= 2) {
			findings = append(findings, k.describe(a, e.Interval, describeEtcdFailures(e)))
		}
	}
	// Where the logs show requests, they decide whether etcd's slow calls did harm.
	if a.load.requests > 0 {
		return findings
	}
	for _, e := range a.above(k.etcdLog.slowCalls, threshold{count: 10, lasting: 5 * time.Second}) {
		findings = append(findings, k.describe(a, e.Interval, "etcd is slow: its calls took up to "+seconds(e.longest)))
	}
	return findings
}

func (k *etcdSlow) describe(a *analysis, during clock.Interval, what string) *finding {
	failures := k.failures.sum(during, time.Second)
	f := &finding{kind: kindEtcdSlow, Interval: during, gravity: 4, size: failures.count(), what: what}
	f.deeper = append([]string{kindClientOverload, kindEncryptionFailing}, storageKinds...)
	if failures.count() > 0 {
		f.what = because(f.what, failures.reason())
		noun := etcdTimeout
		if failures.labels.Count(etcdRejection) > 0 {
			noun = "failed call"
		}
		f.quote(failures, noun)
	}
	if upkeep := k.etcdLog.upkeep.overlapping(during, time.Second); len(upkeep) > 0 {
		f.what += ", during its " + upkeep[0].subject
	}
	k.etcdLog.addEvidence(f, during)
	f.nextStep = k.nextStep(a, during)
	return f
}

func (k *etcdSlow) nextStep(a *analysis, during clock.Interval) string {
	if !a.sources.hasEtcdLog {
		return "Give the log of every etcd member for this time: it shows whether the disk, an election or the load is at fault."
	}
	step := "Check etcd's disk, CPU and database size: its metrics etcd_disk_wal_fsync_duration_seconds and etcd_disk_backend_commit_duration_seconds show the disk."
	if k.etcdLog.slowCalls.sum(during, 0).count() == 0 {
		step += " These logs of etcd show no slow call at that time, so look at every member."
	}
	if !a.sources.hasAuditLog {
		step += " The audit log shows who calls."
	}
	return step
}

func (k *etcdSlow) explain(a *analysis, s *slowdown) *finding {
	if f := a.accountingFor(s, kindEtcdSlow); f != nil {
		return f
	}
	failures := k.failures.sum(s.Interval, time.Second)
	etcdSaysSo := 5*k.etcdLog.slowCalls.sum(s.Interval, time.Second).count() >= s.count() || failures.count() > 0
	switch {
	case s.slow == 0 && failures.count() > 0:
		return k.describe(a, s.Interval, describeEtcdFailures(failures))
	case s.mostlyWaitedOn(cause.Etcd), etcdSaysSo:
		return k.describe(a, s.Interval, "etcd is slow: requests waited on it for up to "+seconds(s.longest))
	case s.suggestsEtcd() && !a.servers.isPassingAtStart(s.Interval):
		f := k.describe(a, s.Interval, "etcd is probably slow: unrelated requests, writes among them, slowed down together to as much as "+seconds(s.longest))
		f.inferred = true
		return f
	}
	return nil
}
