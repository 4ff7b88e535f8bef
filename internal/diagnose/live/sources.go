package live

import (
	"maps"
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
	// onTime is how far an entry's time can be from its arrival in a log that is being followed.
	onTime = 90 * time.Second
	// A log whose times are further off is being followed if they keep pace with the wall clock for paceLength,
	// within paceSlack. So it is with a wrong clock or time zone, and with a replay at the original speed.
	paceLength = 8 * time.Second
	paceSlack  = 3 * time.Second
	// backlogPause is the longest pause inside a backlog, as between two of its files.
	backlogPause = 10 * time.Second
	// recent is how far from a followed log's latest entry something can be, and still be current.
	recent = 45 * time.Second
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
	// delay is how late its entries have been since paceSince.
	delay      time.Duration
	paceSince  time.Time
	isFollowed bool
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

// advance notes that a batch has arrived. latest is its last time, or 0 if it has none.
func (all *sources) advance(s *source, latest int64, now time.Time) {
	if latest <= 0 {
		return
	}
	s.latest = time.Unix(0, latest)
	s.heardAt = now
	delay := now.Sub(s.latest)
	if s.paceSince.IsZero() || (delay-s.delay).Abs() > paceSlack {
		s.delay = delay
		s.paceSince = now
	}
	s.isFollowed = delay.Abs() <= onTime || now.Sub(s.paceSince) >= paceLength
	if s.isFollowed {
		all.hasFollowed = true
	} else {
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
	// reached is the latest time that any log has come to, and followed has that of each log that is being followed.
	reached  time.Time
	followed []int64
	// hasBacklog says that more old entries can be expected.
	hasBacklog bool
}

func (all *sources) moment(now time.Time) *moment {
	at := &moment{now: now, hasBacklog: now.Sub(all.backlogAt) < backlogPause}
	for _, s := range all.byOrigin {
		if s.latest.After(at.reached) {
			at.reached = s.latest
		}
		if s.isFollowed && now.Sub(s.heardAt) < recent {
			at.followed = append(at.followed, s.latest.UnixNano())
		}
	}
	return at
}

// isCurrent reports whether a time of the logs is their present.
func (m *moment) isCurrent(at int64) bool {
	return slices.ContainsFunc(m.followed, func(latest int64) bool { return time.Duration(latest-at).Abs() < recent })
}
