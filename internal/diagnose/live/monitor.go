// Package live follows the incidents of one cluster while its logs are being written.
//
// It runs the report's diagnosis again and again over what has come so far. What an incident is, when it
// began and which id it has depend only on the entries and their own times. The wall clock decides when to speak:
//
//   - sources.go tells the logs that are being followed from a backlog.
//   - repeats.go drops the entries that come twice.
//   - reorder.go puts the batches of a file back in order.
//   - tracker.go turns one diagnosis after another into starts and ends.
package live

import (
	"cmp"
	"iter"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Period is how often a Monitor should be advanced.
const Period = 2 * time.Second

const (
	// shortWait is how long a request waits for its other parts, and a batch for those before it. It lets one period pass.
	shortWait = Period / 2
	// outcomeWait is how long a block waits for the audit event that names its user.
	outcomeWait = 3 * Period
	// longestWait is how long anything waits for a backlog to end.
	longestWait = 5 * time.Minute

	// The diagnosis looks back over memory, and further while an incident is open, but never past longestMemory.
	memory        = time.Hour
	longestMemory = 6 * time.Hour
	forgetEvery   = 10 * time.Minute
)

// Entries yields parsed entries, each with what it says of a request or with nil. Both are valid only until the next.
type Entries = iter.Seq2[*format.Parsed, *request.Part]

// Monitor finds the incidents of one cluster in bounded memory. One goroutine may use it at a time.
type Monitor struct {
	diagnoser *diagnose.Diagnoser
	joiner    *request.Joiner
	sources   sources
	repeats   repeats
	reorder   reorder
	tracker   tracker

	// waitingSince says when each request that the joiner holds was first noticed.
	waitingSince map[*request.Request]time.Time
	hasOutcomes  bool
	// needsDiagnosis says that the diagnoser has been shown something since it was last asked.
	needsDiagnosis bool
	forgotAt       time.Time
}

// NewMonitor returns a Monitor that has seen nothing.
func NewMonitor() *Monitor {
	m := &Monitor{diagnoser: diagnose.New()}
	m.joiner = request.NewJoiner(joinObserver{m})
	m.reorder.release = m.addEntry
	return m
}

// joinObserver hands the joiner's requests to the diagnosis.
type joinObserver struct{ monitor *Monitor }

func (o joinObserver) Joined(_ *request.Request, part *request.Part, _ []request.Span) {
	o.monitor.diagnoser.Expect(part.Interval)
}

func (joinObserver) Merged(_, _ *request.Request) {}

func (o joinObserver) Settled(r *request.Request) {
	o.monitor.diagnoser.AddRequest(r)
	o.monitor.needsDiagnosis = true
}

// Add takes a batch of one source's entries, which has arrived at now.
func (m *Monitor) Add(from Origin, entries Entries, now time.Time) {
	source := m.sources.of(from)
	held := &batch{source: source, arrived: now}
	entry := source.blankEntry()
	var earliest, latest int64
	m.repeats.beginBatch()
	for parsed, part := range entries {
		if m.repeats.isRepeat(parsed, part) {
			continue
		}
		if parsed.Time > 0 {
			earliest = min(cmp.Or(earliest, parsed.Time), parsed.Time)
			latest = max(latest, parsed.Time)
		}
		if part != nil && entry.Role != diagnose.Other {
			part.Place = entry.Place
			m.addPart(source, part)
		}
		// The order of audit events does not matter, which spares most entries a copy.
		if parsed.Audit == nil {
			held.add(parsed)
			continue
		}
		entry.Parsed = parsed
		entry.At = parsed.Time
		m.addEntry(&entry)
	}
	m.sources.advance(source, earliest, latest, now)
	m.reorder.hold(held)
}

func (m *Monitor) addPart(from *source, part *request.Part) {
	if part.Block == nil {
		// Nothing says whether the other kind of outcome will come. An HTTP line always waits, because it names no user.
		// Audit events wait only at the start of their log, which spares a cluster without HTTP lines the copies.
		if part.Kind == request.HTTPLine || !from.logsRequests {
			m.joiner.ExpectBothOutcomes()
		}
		from.logsRequests = true
		m.hasOutcomes = true
	}
	m.joiner.Add(part)
}

func (m *Monitor) addEntry(e *diagnose.Entry) {
	m.diagnoser.AddEntry(e)
	m.needsDiagnosis = true
}

// Advance returns the incidents that have started or ended since the last call.
func (m *Monitor) Advance(now time.Time) []Change {
	at := m.sources.moment(now)
	m.reorder.releaseArrivedBy(now.Add(-shortWait))
	m.settleRequests(at)
	m.diagnose(at)
	changes := m.tracker.changes(at)
	if now.Sub(m.forgotAt) >= forgetEvery {
		m.forget(at)
	}
	return changes
}

// Finish tells all that is untold, and ends every incident. The Monitor must not be used afterwards.
func (m *Monitor) Finish(now time.Time) []Change {
	at := m.sources.moment(now)
	m.reorder.releaseArrivedBy(now)
	m.joiner.Finish()
	m.diagnose(at)
	return m.tracker.finish(at)
}

// Open counts by kind the incidents that are going on now. Those of a backlog are not among them.
func (m *Monitor) Open() map[string]int { return m.tracker.open() }

func (m *Monitor) diagnose(at *moment) {
	if m.needsDiagnosis {
		m.tracker.update(m.diagnoser.IncidentsSoFar(m.sources.hasFollowed), at)
	}
	m.needsDiagnosis = false
}

func (m *Monitor) settleRequests(at *moment) {
	stillWaiting := map[*request.Request]time.Time{}
	m.joiner.SettleIf(func(r *request.Request) bool {
		since, wasNoticed := m.waitingSince[r]
		if !wasNoticed {
			since = at.now
		}
		isDue := at.now.Sub(since) >= m.waitFor(r, at)
		if !isDue {
			stillWaiting[r] = since
		}
		return isDue
	})
	m.waitingSince = stillWaiting
}

// waitFor returns how long a request waits for its other parts.
func (m *Monitor) waitFor(r *request.Request, at *moment) time.Duration {
	hasOutcome := r.Has(request.AuditEvent) || r.Has(request.HTTPLine)
	switch {
	case at.hasBacklog && !at.isCurrent(time.Unix(0, r.End)):
		return longestWait // They can be in a file that is still to be read.
	case m.hasOutcomes && !hasOutcome:
		return outcomeWait
	}
	return shortWait
}

// forget drops the distant past. What that changes in the diagnosis is no news.
func (m *Monitor) forget(at *moment) {
	m.forgotAt = at.now
	slowest, isKnown := m.sources.slowestSince(at.now.Add(-forgetEvery))
	if !isKnown || m.tracker.awaitsBacklog() {
		return
	}
	before := slowest.Add(-memory)
	// An incident is judged against the calm time before it.
	for start := range m.tracker.startsOfUnfinished() {
		if start.Add(-forgetEvery).Before(before) {
			before = start.Add(-forgetEvery)
		}
	}
	m.diagnoser.Forget(max(before.UnixNano(), slowest.Add(-longestMemory).UnixNano()))
	m.tracker.updateSilently(m.diagnoser.IncidentsSoFar(m.sources.hasFollowed), at)
}
