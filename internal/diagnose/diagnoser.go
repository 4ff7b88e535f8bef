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
func newKinds(servers *servers, etcdLog *etcdLog) []kind {
	return []kind{
		newAuditLoss(),
		newClockSkew(),
		newEgressFailing(),
		newEgressByPattern(),
		newEncryptionFailing(),
		newEtcdQuota(),
		newEtcdDisk(etcdLog),
		newDatastoreSlow(),
		&clientOverload{etcdLog: etcdLog},
		newEtcdLeader(),
		newEtcdUnreachable(),
		&etcdExit{etcdLog: etcdLog},
		&serverFailed{servers: servers},
		newWebhookFailing(),
		newAuthorizerFailing(),
		newAuthenticationFailing(),
		newAPIServiceUnavailable(),
		newEvictionBlocked(),
		newWatchCacheUnready(),
		newAPFThrottling(),
		newWebhookSlow(),
		newClientRetryLoop(),
		&etcdDiskByPattern{etcdLog: etcdLog},
		newEtcdNetwork(etcdLog),
		newEtcdSlow(etcdLog),
		newUnexplained(),
	}
}

// Diagnoser finds the incidents in the entries and requests that it is shown. It keeps nothing of their batches.
type Diagnoser struct {
	kinds   []kind
	load    *load
	servers *servers
	etcdLog *etcdLog
	sources sources
	// problem is reused from entry to entry.
	problem problem
}

// New returns a Diagnoser that has seen nothing.
func New() *Diagnoser {
	d := &Diagnoser{load: newLoad(), servers: newServers(), etcdLog: newEtcdLog()}
	d.kinds = newKinds(d.servers, d.etcdLog)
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

// Diagnose returns the incidents, with their times in a zone.
func (d *Diagnoser) Diagnose(zone *time.Location) Diagnosis {
	a := newAnalysis(d, zone)
	for _, k := range d.kinds {
		a.findings = append(a.findings, k.find(a)...)
	}
	a.keepWorstFindings()
	for _, s := range a.slowdowns {
		d.explain(a, s)
	}
	a.keepWorstFindings()
	findings := joinRepeats(a, keepDeepest(a, a.findings))
	diagnosis := Diagnosis{Incidents: []Incident{}, Approximate: (d.load.lostDetail || a.isCut) && len(findings) > 0}
	for _, f := range worstFirst(findings) {
		diagnosis.Incidents = append(diagnosis.Incidents, f.incident(a))
	}
	diagnosis.Verdict = verdict(a, len(findings))
	return diagnosis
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
