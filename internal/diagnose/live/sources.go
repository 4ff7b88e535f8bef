package live

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	maxSources = 256
	maxName    = 1024
	// recent is how far from the present a time can be, and still be current.
	recent = 45 * time.Second
	// A log whose times are further off is being followed if they keep pace with the wall clock for paceLength,
	// within paceSlack. So it is with a wrong clock or time zone, and with a replay at the original speed.
	paceLength = 8 * time.Second
	paceSlack  = 3 * time.Second
	// backlogPause is the longest pause inside a backlog, as between two of its files.
	backlogPause = 10 * time.Second
)

// Origin says which program wrote some entries, and where. The fields are those of diagnose.Entry.
type Origin struct {
	File         string
	Host         string
	Service      string
	Role         diagnose.Role
	IsUnlabelled bool
}

// source is the entries of one origin.
type source struct {
	Origin
	// latest is the last time in its last batch, which arrived at heardAt.
	latest  time.Time
	heardAt time.Time
	// reached is the last time in any of its batches, which can overtake each other.
	reached time.Time
	// delay is how late its entries have been since paceSince.
	delay     time.Duration
	paceSince time.Time
	// offset is the last delay that kept pace. The log's present is that far behind the wall clock, also while reading pauses.
	offset     time.Duration
	isFollowed bool
	// logsRequests says that it has audit events or HTTP lines. Such a log is never quiet while its server runs.
	logsRequests bool
}

func (s *source) present(now time.Time) time.Time { return now.Add(-s.offset) }

// keepPace learns the offset from how late a batch is.
func (s *source) keepPace(delay time.Duration, now time.Time) {
	if s.paceSince.IsZero() || (delay-s.delay).Abs() > paceSlack {
		s.delay = delay
		s.paceSince = now
	}
	switch {
	case now.Sub(s.paceSince) >= paceLength:
		s.offset = s.delay
	case delay.Abs() < min(recent, (delay-s.offset).Abs()):
		s.offset = 0 // It has caught up, or its clock has been set right.
	}
}

func (s *source) blankEntry() diagnose.Entry {
	return diagnose.Entry{Place: request.Place{File: s.File}, Role: s.Role, Service: s.Service, IsUnlabelled: s.IsUnlabelled, Host: s.Host}
}

// sources knows how far each log has come, and whether it is being followed or is a backlog.
type sources struct {
	byOrigin map[Origin]*source
	// backlogAt is when a part of a backlog last arrived.
	backlogAt time.Time
	// hasFollowed says that some log has been followed.
	hasFollowed bool
}

func (all *sources) of(origin Origin) *source {
	names := [...]*string{&origin.File, &origin.Host, &origin.Service}
	for _, name := range names {
		*name = clip.Prefix(*name, maxName)
	}
	if known := all.byOrigin[origin]; known != nil {
		return known
	}
	if all.byOrigin == nil {
		all.byOrigin = map[Origin]*source{}
	}
	if len(all.byOrigin) == maxSources {
		all.dropStalerHalf()
	}
	for _, name := range names {
		*name = strings.Clone(*name)
	}
	added := &source{Origin: origin}
	all.byOrigin[origin] = added
	return added
}

// dropStalerHalf drops the sources that have been silent longest.
func (all *sources) dropStalerHalf() {
	byAge := slices.SortedFunc(maps.Values(all.byOrigin), func(a, b *source) int { return a.heardAt.Compare(b.heardAt) })
	for _, stale := range byAge[:len(byAge)/2] {
		delete(all.byOrigin, stale.Origin)
	}
}

// advance notes that a batch has arrived. earliest and latest are its first and last time, or 0 if it has none.
func (all *sources) advance(s *source, earliest, latest int64, now time.Time) {
	if latest <= 0 {
		return
	}
	s.latest = time.Unix(0, latest)
	s.heardAt = now
	s.keepPace(now.Sub(s.latest), now)
	present := s.present(now)
	s.isFollowed = present.Sub(s.latest).Abs() < recent
	hadWrongTime := s.isFollowed && s.reached.Sub(present) >= recent
	if s.latest.After(s.reached) || hadWrongTime {
		s.reached = s.latest
	}
	if s.isFollowed {
		all.hasFollowed = true
	}
	if !s.isFollowed || present.Sub(time.Unix(0, earliest)) >= recent {
		all.backlogAt = now
	}
}

// slowestSince returns the time that all the logs have reached which were heard since a moment.
func (all *sources) slowestSince(since time.Time) (slowest time.Time, isKnown bool) {
	for _, s := range all.byOrigin {
		if s.heardAt.After(since) && (!isKnown || s.latest.Before(slowest)) {
			slowest = s.latest
			isKnown = true
		}
	}
	return slowest, isKnown
}

// moment is how the logs stand at a time of the wall clock.
type moment struct {
	now time.Time
	// presents has the present of each log that is being followed.
	presents []time.Time
	// anyReached is the latest time that any log has come to, and requestsReached that of the logs of requests.
	anyReached      time.Time
	requestsReached time.Time
	// hasBacklog says that more old entries can be expected.
	hasBacklog bool
}

func (all *sources) moment(now time.Time) *moment {
	at := &moment{now: now, hasBacklog: now.Sub(all.backlogAt) < backlogPause}
	for _, s := range all.byOrigin {
		if s.reached.After(at.anyReached) {
			at.anyReached = s.reached
		}
		if s.logsRequests && s.reached.After(at.requestsReached) {
			at.requestsReached = s.reached
		}
		if s.isFollowed && now.Sub(s.heardAt) < recent {
			at.presents = append(at.presents, s.present(now))
		}
	}
	return at
}

// age returns how far a time of the logs is from their present. With no log being followed, every time is very old.
func (m *moment) age(at time.Time) time.Duration {
	least := time.Duration(math.MaxInt64)
	for _, present := range m.presents {
		least = min(least, present.Sub(at).Abs())
	}
	return least
}

// isCurrent reports whether a time of the logs is their present.
func (m *moment) isCurrent(at time.Time) bool { return m.age(at) < recent }

// reachedSince returns how far the logs have been read. A log of requests decides if it ran at the given time, because
// when reading pauses, the few lines of a quiet log still get through.
func (m *moment) reachedSince(since time.Time) time.Time {
	if m.requestsReached.After(since.Add(-recent)) {
		return m.requestsReached
	}
	return m.anyReached
}
