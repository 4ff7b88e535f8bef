package diagnose

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// kind is one kind of incident.
type kind interface {
	// seeProblem sees each warning and error, and each of etcd's events. It returns true to keep it from later kinds.
	seeProblem(p *problem) (claimed bool)
	// seeRequest sees each request that was slow, was refused or failed. It returns true if the
	// request itself shows this kind to be the reason, so that it counts towards no slowdown.
	seeRequest(r *request.Request) (claimed bool)
	// find returns the findings that the kind's own signals show.
	find(a *analysis) []*finding
	// explain returns the finding that accounts for a slowdown, or nil. It can be one that find has returned.
	explain(a *analysis, s *slowdown) *finding
}

// ignoresAll does nothing. A kind embeds it, and writes the methods that it needs.
type ignoresAll struct{}

func (ignoresAll) seeProblem(*problem) bool              { return false }
func (ignoresAll) seeRequest(*request.Request) bool      { return false }
func (ignoresAll) find(*analysis) []*finding             { return nil }
func (ignoresAll) explain(*analysis, *slowdown) *finding { return nil }

// newKinds lists the kinds, the deepest cause first.
func newKinds(all *signals, servers *servers, etcdLog *etcdLog) []kind {
	return []kind{
		newAuditLoss(all),
		newClockSkew(all),
		newEgressFailing(all),
		newEgressByPattern(all),
		newEncryptionFailing(all),
		newEtcdQuota(all),
		newEtcdDisk(etcdLog),
		newDatastoreSlow(all),
		&clientOverload{etcdLog: etcdLog},
		newEtcdLeader(all),
		newEtcdUnreachable(all),
		&etcdExit{etcdLog: etcdLog},
		&serverFailed{servers: servers},
		newWebhookFailing(all),
		newAuthorizerFailing(all),
		newAuthenticationFailing(all),
		newAPIServiceUnavailable(all),
		newEvictionBlocked(all),
		newWatchCacheUnready(all),
		newAPFThrottling(all),
		newWebhookSlow(all),
		newClientRetryLoop(all),
		&etcdDiskByPattern{etcdLog: etcdLog},
		newEtcdNetwork(all, etcdLog),
		newEtcdSlow(all, etcdLog),
		newUnexplained(all),
	}
}

// Kinds returns the name of every kind of incident.
func Kinds() []string {
	return []string{
		kindAPFThrottling, kindAPIServiceUnavailable, kindAuditLoss, kindAuthenticationFailing, kindClientOverload, kindClientRetryLoop,
		kindClockSkew, kindDatastoreSlow, kindEgressFailing, kindEncryptionFailing, kindEtcdDisk, kindEtcdLeader, kindEtcdNetwork,
		kindEtcdQuota, kindEtcdSlow, kindEtcdUnreachable, kindEvictionBlocked, kindServerFailed, kindUnexplained, kindWatchCacheUnready,
		kindWebhookFailing, kindWebhookSlow,
	}
}

// Diagnoser finds the incidents in the entries and requests that it is shown. It keeps nothing of their batches.
type Diagnoser struct {
	kinds   []kind
	signals *signals
	load    *load
	servers *servers
	etcdLog *etcdLog
	sources sources
	// problem is reused from entry to entry.
	problem problem
}

// New returns a Diagnoser that has seen nothing.
func New() *Diagnoser {
	all := new(signals)
	d := &Diagnoser{signals: all, load: newLoad(), servers: newServers(all), etcdLog: newEtcdLog(all)}
	d.kinds = newKinds(all, d.servers, d.etcdLog)
	return d
}

// AddEntry takes an entry of any component.
func (d *Diagnoser) AddEntry(e *Entry) {
	d.sources.addEntry(e)
	d.etcdLog.addEntry(e)
	d.servers.addEntry(e)
	if !d.problem.read(e) {
		return
	}
	d.sources.troubled++
	for _, k := range d.kinds {
		if k.seeProblem(&d.problem) {
			break
		}
	}
	d.problem = problem{}
}

// Expect announces a slow or failed request that will be added much later, so that the load around it is kept.
func (d *Diagnoser) Expect(during clock.Interval) { d.load.expect(during.Start) }

// AddRequest takes a request whose parts have all been joined. It must see every request, fast ones too.
func (d *Diagnoser) AddRequest(r *request.Request) {
	if isProbe(r) || isProxied(r) {
		return
	}
	claimed := false
	if r.Status >= 400 || r.IsSlow() || len(r.FailedOpen) > 0 {
		for _, k := range d.kinds {
			claimed = k.seeRequest(r)
			if claimed {
				break
			}
		}
	}
	d.load.add(r, claimed)
}

// Diagnosis is what a Diagnoser has found.
type Diagnosis struct {
	// Incidents are the worst first, and never nil.
	Incidents []Incident
	// Verdict is one or two sentences on the whole: whether the log is calm, and what it could not have shown.
	Verdict string
	// Approximate says that a bound on memory may have lowered some incident's counts.
	Approximate bool
}

// Diagnose returns the worst incidents, with their times in a zone. More can be added afterwards.
func (d *Diagnoser) Diagnose(zone *time.Location) Diagnosis {
	a := newAnalysis(d, zone, false)
	findings := d.find(a)
	return Diagnosis{
		Incidents:   incidentsOf(a, findings[:min(len(findings), maxIncidents)]),
		Verdict:     verdict(a, len(findings)),
		Approximate: (d.load.lostDetail || a.isCut) && len(findings) > 0,
	}
}

// IncidentsSoFar is Diagnose for a caller that asks again and again. It has the slight incidents too, and its times are in UTC.
// goesOn says that the logs are still being written, so that they are no excerpt and have no end.
func (d *Diagnoser) IncidentsSoFar(goesOn bool) []Incident {
	a := newAnalysis(d, time.UTC, goesOn)
	return incidentsOf(a, d.find(a))
}

func incidentsOf(a *analysis, findings []*finding) []Incident {
	incidents := []Incident{}
	for _, f := range findings {
		incidents = append(incidents, f.incident(a))
	}
	return incidents
}

// find returns one finding for each incident, the worst first.
func (d *Diagnoser) find(a *analysis) []*finding {
	for _, k := range d.kinds {
		a.findings = append(a.findings, k.find(a)...)
	}
	a.keepWorstFindings()
	for _, s := range a.slowdowns {
		d.explain(a, s)
	}
	a.keepWorstFindings()
	return worstFirst(joinRepeats(a, keepDeepest(a, a.findings)))
}

func (d *Diagnoser) explain(a *analysis, s *slowdown) {
	for _, k := range d.kinds {
		if f := k.explain(a, s); f != nil {
			f.addSlowdown(a, s)
			a.add(f)
			return
		}
	}
}
