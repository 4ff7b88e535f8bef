package diagnose

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindDatastoreSlow = "datastore.slow"

// datastoreSlow finds trouble in the SQL database behind kine or dqlite:
//
//	level=info msg="Slow SQL (started: ...) (total time: 8.4s): DELETE FROM kine ..."
type datastoreSlow struct {
	// trouble is labelled by what it is.
	trouble *signal
	// outages are the calls that failed because the database is gone, full or damaged.
	outages *signal
}

// kine compacts every five minutes, and a failing compaction is one fault.
func newDatastoreSlow(all *signals) *datastoreSlow {
	return &datastoreSlow{trouble: all.add(6 * time.Minute), outages: all.add(time.Minute)}
}

const (
	databaseLocked   = "database is locked"
	slowQuery        = "slow query"
	failedCompaction = "failed compaction"
)

// lockedErrors has the words of each of Go's two common drivers for SQLite.
var lockedErrors = []string{databaseLocked, databaseLocked + " (5) (SQLITE_BUSY)"}

func (k *datastoreSlow) seeProblem(p *problem) bool {
	o := p.occurrence()
	switch {
	case p.Event == etcd.KineDatabaseFailed:
		k.outages.add("", o)
		return true
	case p.Event == etcd.KineSlowSQL:
		o.label = slowQuery
	case p.Event == etcd.KineCompactionFailed:
		o.label = failedCompaction
	case p.Event == etcd.KineDatabaseLocked, p.hasStorageError(lockedErrors...):
		o.label = databaseLocked
	default:
		return false
	}
	k.trouble.add("", o)
	return true
}

func (k *datastoreSlow) seeRequest(r *request.Request) bool {
	if !failedInStorage(r, lockedErrors...) {
		return false
	}
	o := occurrenceOf(r)
	o.length = 0
	o.label = databaseLocked
	k.trouble.add("", o)
	return true
}

func (k *datastoreSlow) find(a *analysis) (findings []*finding) {
	for _, e := range a.above(k.outages, threshold{count: 3, lasting: 5 * time.Second}) {
		f := newFinding(kindDatastoreSlow, 8, e)
		f.what = because("The SQL datastore that stands in for etcd (kine) fails its calls", e.reason())
		f.quote(e, "failed call")
		f.nextStep = "Check that the database runs, that kine can reach it and that its disk has room. If it is damaged, restore it from a backup."
		findings = append(findings, f)
	}
	for _, e := range k.trouble.episodes() {
		failures := e.labels.Count(failedCompaction) + e.labels.Count(databaseLocked)
		isSlow := e.count() >= 3 && (e.longest >= 5*time.Second || (e.count() >= 10 && e.perMinute() >= 2))
		if isSlow || failures >= 3 || (a.isExcerpt && e.count() >= 2) {
			findings = append(findings, k.describe(e))
		}
	}
	return findings
}

func (k *datastoreSlow) describe(e *episode) *finding {
	var signs []string
	if e.labels.Count(slowQuery) > 0 {
		signs = append(signs, "queries took up to "+seconds(e.longest))
	}
	if e.labels.Count(failedCompaction) > 0 {
		signs = append(signs, "compaction fails")
	}
	if e.labels.Count(databaseLocked) > 0 {
		signs = append(signs, "the "+databaseLocked)
	}
	f := newFinding(kindDatastoreSlow, 6, e)
	f.what = "The SQL datastore that stands in for etcd (kine) is slow: " + strings.Join(signs, ", and ")
	f.note("Its log has: %s.", words.Counts(e.labels.Counts(maxLabels), 3))
	f.cite(e, "The first: %s", clip.Prefix(e.example.text, quoteBytes))
	f.nextStep = "Check the database's size, its disk and its connections. If compaction fails, the table keeps growing: compact and vacuum it, or move to etcd."
	return f
}

func (k *datastoreSlow) explain(a *analysis, s *slowdown) *finding {
	if f := a.accountingFor(s, kindDatastoreSlow); f != nil {
		return f
	}
	if trouble := k.trouble.sum(s.Interval, 0); trouble.count() >= 2 {
		return k.describe(trouble)
	}
	return nil
}
