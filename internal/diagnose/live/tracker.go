package live

import (
	"iter"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
)

const (
	// A current incident is told once the diagnosis has held to it for this long, because the first seconds of a fault can mislead.
	// One that names no cause waits longer for a deeper one.
	confirmation      = 4 * time.Second
	vagueConfirmation = 10 * time.Second
	// An incident ends when it has not shown for leastQuiet. Each time that it comes back, that doubles, up to longestQuiet.
	leastQuiet   = 45 * time.Second
	longestQuiet = 10 * time.Minute
	// leastOpen lets a scrape every minute see even a fault of one moment.
	leastOpen = time.Minute
	// fresh is the age up to which a sign shows that a fault is going on. Older ones come when reading catches up after a pause.
	fresh = 15 * time.Second
	// calmSample is how far the logs of a backlog must go on after an incident to show that it was over.
	calmSample = 5 * time.Second
)

// Ending says why an incident has ended.
type Ending string

// The endings.
const (
	// Calm means that the logs went on without it.
	Calm Ending = "calm"
	// Silence means that the logs stopped, so that the fault may go on.
	Silence Ending = "silence"
	// Revised means that later entries showed it to be a part of another incident, or none.
	Revised Ending = "revised"
	// Shutdown means that the monitor stopped while the incident was open.
	Shutdown Ending = "shutdown"
)

// Change is the start or the end of an incident.
type Change struct {
	diagnose.Incident
	// Ending is "" for a start.
	Ending Ending
}

type state uint8

const (
	// untold is an incident that awaits its confirmation, or the end of a backlog.
	untold state = iota
	started
	// ended can start again, because spells that lie close together are one incident.
	ended
)

// tracked is one incident through all the diagnoses that have had it. Its times beside the Incident's are the wall clock's.
//
//	From     To       When                                                        Change
//	untold   started  it is confirmed, or its backlog has been read               start
//	untold   dropped  the diagnosis loses it                                      none
//	started  ended    it has not shown for quiet, or its backlog goes on past it  end: Calm or Silence
//	ended    started  a fresh sign shows it again, which doubles quiet            start
//	ended    ended    older signs show a later end                                end: Calm or Silence
//	either   dropped  the diagnosis has lost it for confirmation                  end: Revised
//	ended    dropped  it is forgotten                                             none
//
// It is in the gauge while it is started and isCurrent.
type tracked struct {
	diagnose.Incident
	state state
	// isCurrent says that it has gone on in a log that is being followed.
	isCurrent bool
	// isMuted says that it was never told, because it came only of forgetting.
	isMuted bool

	foundAt time.Time
	// grewAt is when its End last moved. lateBy is how old that End was then, or 0 if it was fresh.
	grewAt    time.Time
	lateBy    time.Duration
	startedAt time.Time
	// lostAt is zero while the diagnosis has it.
	lostAt time.Time
	quiet  time.Duration
	// toldEnd is the End that it had when it ended.
	toldEnd time.Time
}

// tracker holds the incidents of the latest diagnosis, whose number is bounded, and those that it has just lost.
type tracker struct{ all []*tracked }

// update takes a new diagnosis, and returns the incidents that are new in it.
func (t *tracker) update(incidents []diagnose.Incident, at *moment) (added []*tracked) {
	unmatched := slices.Clone(t.all)
	for _, incident := range incidents {
		i := slices.IndexFunc(unmatched, func(known *tracked) bool { return known.ID == incident.ID })
		if i < 0 {
			i = slices.IndexFunc(unmatched, func(known *tracked) bool { return known.IsSameFault(&incident) })
		}
		if i < 0 {
			added = append(added, &tracked{Incident: incident, foundAt: at.now, grewAt: at.now, quiet: max(leastQuiet, incident.UsualPause())})
			continue
		}
		unmatched[i].update(incident, at)
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	for _, lost := range unmatched {
		if lost.lostAt.IsZero() {
			lost.lostAt = at.now
		}
	}
	t.all = slices.DeleteFunc(t.all, func(one *tracked) bool { return one.isLost() && (one.state == untold || one.isMuted) })
	t.all = append(t.all, added...)
	slices.SortStableFunc(t.all, func(a, b *tracked) int { return a.Start.Compare(b.Start) })
	return added
}

// updateSilently takes a diagnosis that differs from the last one only by what has been forgotten.
func (t *tracker) updateSilently(incidents []diagnose.Incident, at *moment) {
	wasLost := map[*tracked]bool{}
	for _, one := range t.all {
		wasLost[one] = one.isLost()
	}
	for _, added := range t.update(incidents, at) {
		if !added.reachesThePresent(at) {
			added.state = ended
			added.toldEnd = added.End
			added.isMuted = true
		}
	}
	t.all = slices.DeleteFunc(t.all, func(one *tracked) bool { return one.state == ended && one.isLost() && !wasLost[one] })
}

// update keeps the id that has been told.
func (one *tracked) update(incident diagnose.Incident, at *moment) {
	if one.state != untold {
		incident.ID = one.ID
	}
	if incident.End.After(one.End) {
		one.grewAt = at.now
		one.lateBy = 0
		if age := at.age(incident.End); age >= fresh {
			one.lateBy = age
		}
	}
	one.Incident = incident
	one.lostAt = time.Time{}
}

func (one *tracked) isLost() bool { return !one.lostAt.IsZero() }

func (one *tracked) reachesThePresent(at *moment) bool {
	return !one.End.IsZero() && at.isCurrent(one.End)
}

// changes returns what is due to be told.
func (t *tracker) changes(at *moment) (changes []Change) {
	t.all = slices.DeleteFunc(t.all, func(one *tracked) bool {
		// An open incident stays until the one that replaces it can have been told.
		isRevised := one.isLost() && at.now.Sub(one.lostAt) >= confirmation
		if isRevised {
			changes = append(changes, one.end(Revised))
		}
		return isRevised
	})
	for _, one := range t.all {
		if !one.isLost() {
			changes = append(changes, one.step(at)...)
		}
	}
	return changes
}

func (one *tracked) step(at *moment) (changes []Change) {
	if one.state == ended {
		return one.stepAfterEnd(at)
	}
	one.isCurrent = one.isCurrent || one.reachesThePresent(at)
	if one.state == untold && one.isDueToStart(at) {
		changes = append(changes, one.start(at))
	}
	if one.state == started && one.isDueToEnd(at) {
		changes = append(changes, one.end(one.ending(at)))
	}
	return changes
}

func (one *tracked) stepAfterEnd(at *moment) []Change {
	if !one.End.After(one.toldEnd) {
		return nil
	}
	hasCaughtUp := !at.hasBacklog && at.now.Sub(one.grewAt) >= confirmation
	switch {
	case at.age(one.End) < fresh:
		one.isCurrent = true
		one.quiet = min(2*one.quiet, longestQuiet)
		return []Change{one.start(at)}
	case hasCaughtUp && !one.isMuted:
		return []Change{one.end(one.ending(at))}
	}
	return nil
}

func (one *tracked) isDueToStart(at *moment) bool {
	waited := at.now.Sub(one.foundAt)
	switch {
	case !one.isCurrent:
		return !at.hasBacklog || waited >= longestWait
	case one.IsVague():
		return waited >= vagueConfirmation
	}
	return waited >= confirmation
}

func (one *tracked) isDueToEnd(at *moment) bool {
	sinceItGrew := at.now.Sub(one.grewAt)
	if one.isCurrent {
		// A sign that came late has used up some of the wait, but more such signs may be on their way.
		wait := max(one.quiet-one.lateBy, backlogPause)
		return sinceItGrew >= wait && at.now.Sub(one.startedAt) >= leastOpen
	}
	isOver := one.ending(at) == Calm && !at.hasBacklog
	return isOver || sinceItGrew >= leastQuiet
}

// ending asks more of logs that are being followed, because a pause in reading stops each of them at another time.
func (one *tracked) ending(at *moment) Ending {
	sample := calmSample
	if one.isCurrent {
		sample = leastQuiet / 2
	}
	if at.reachedSince(one.Start).Sub(one.End) >= sample {
		return Calm
	}
	return Silence
}

func (one *tracked) start(at *moment) Change {
	one.state = started
	one.startedAt = at.now
	one.isMuted = false
	return Change{Incident: one.Incident}
}

func (one *tracked) end(why Ending) Change {
	one.state = ended
	one.isCurrent = false
	one.toldEnd = one.End
	return Change{Incident: one.Incident, Ending: why}
}

// finish starts what is untold, and ends everything.
func (t *tracker) finish(at *moment) (changes []Change) {
	for _, one := range t.all {
		if one.state == untold {
			changes = append(changes, one.start(at))
		}
		hasLaterEnd := one.End.After(one.toldEnd) && !one.isMuted
		switch {
		case one.isLost():
			changes = append(changes, one.end(Revised))
		case one.state == started && (one.isCurrent || one.reachesThePresent(at)):
			changes = append(changes, one.end(Shutdown))
		case one.state == started, hasLaterEnd:
			changes = append(changes, one.end(one.ending(at)))
		}
	}
	t.all = nil
	return changes
}

func (t *tracker) open() map[string]int {
	byKind := map[string]int{}
	for _, one := range t.all {
		if one.state == started && one.isCurrent {
			byKind[one.Kind]++
		}
	}
	return byKind
}

// awaitsBacklog reports whether an old incident is still to be told.
func (t *tracker) awaitsBacklog() bool {
	return slices.ContainsFunc(t.all, func(one *tracked) bool { return one.state == untold && !one.isCurrent })
}

// startsOfUnfinished yields the start of each incident that has one and has not ended.
func (t *tracker) startsOfUnfinished() iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for _, one := range t.all {
			if one.state != ended && !one.Start.IsZero() && !yield(one.Start) {
				return
			}
		}
	}
}
