package diagnose

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const kindEtcdQuota = "etcd.quota"

// etcdQuota finds a full database:
//
//	etcdserver: mvcc: database space exceeded
type etcdQuota struct {
	refusals *signal
	cleared  *signal
}

func newEtcdQuota(all *signals) *etcdQuota {
	return &etcdQuota{refusals: all.add(5 * time.Minute), cleared: all.add(time.Minute)}
}

const spaceExceeded = "etcdserver: mvcc: database space exceeded"

func (k *etcdQuota) seeProblem(p *problem) bool {
	switch {
	case p.Event == etcd.AlarmCleared && p.Detail(etcd.Alarm).Text != corruptAlarm:
		k.cleared.add("", p.occurrence())
	case p.Event == etcd.QuotaExceeded, p.hasStorageError(spaceExceeded):
		k.refusals.add("", p.occurrence())
	default:
		return false
	}
	return true
}

func (k *etcdQuota) seeRequest(r *request.Request) bool {
	if !failedInStorage(r, spaceExceeded) {
		return false
	}
	k.refusals.add("", occurrenceOf(r))
	return true
}

func (k *etcdQuota) find(a *analysis) (findings []*finding) {
	for _, e := range a.above(k.refusals, threshold{count: 1}) {
		f := newFinding(kindEtcdQuota, 8, e)
		f.what = "etcd's database has passed its space quota, so writes fail while reads work (" + spaceExceeded + ")"
		f.quote(e, "refusal")
		if cleared := k.cleared.sum(e.Interval, time.Minute); cleared.End > 0 && cleared.End >= e.End {
			f.cite(cleared, "The alarm was cleared at %s.", a.clock(cleared.End))
		}
		f.nextStep = "Delete what fills it, then run etcdctl compact, etcdctl defrag on each member, and etcdctl alarm disarm. If the data is needed, raise --quota-backend-bytes."
		findings = append(findings, f)
	}
	return findings
}

// explain takes failures whose log does not give their message, such as HTTP lines.
func (k *etcdQuota) explain(a *analysis, s *slowdown) *finding {
	if s.failed < s.slow {
		return nil
	}
	return a.accountingFor(s, kindEtcdQuota)
}
