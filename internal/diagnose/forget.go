package diagnose

import (
	"maps"
	"slices"
	"time"
)

// Forget drops what lies before a time. A Diagnoser that runs for months needs that: when it reaches a bound
// it keeps the largest trouble, and so the faults of the past would leave no room for a new one.
func (d *Diagnoser) Forget(before int64) {
	for _, s := range *d.signals {
		s.forget(before)
	}
	d.load.forget(before)
	d.servers.forget(before)
	covered := &d.sources.covered
	covered.Start = min(max(covered.Start, before), covered.End)
}

// forget also drops noise that has gone on since before that time, because its length would hide the rate of a new storm.
func (s *signal) forget(before int64) {
	s.size = 0
	for subject, episodes := range s.bySubject {
		episodes = slices.DeleteFunc(episodes, func(e *episode) bool {
			return e.End < before || (e.wasNoise && e.Start < before)
		})
		s.size += len(episodes)
		if len(episodes) == 0 {
			delete(s.bySubject, subject)
		} else {
			s.bySubject[subject] = episodes
		}
	}
}

func (l *load) forget(before int64) {
	for index, s := range l.seconds {
		if index < secondOf(before) {
			l.cells -= len(s.cells)
			delete(l.seconds, index)
		}
	}
	l.order = nil
	maps.DeleteFunc(l.minutes, func(index int64, _ *minute) bool { return index < before/int64(time.Minute) })
}

// forget keeps old logs while there is room, because a server can log nothing for hours before it is killed.
func (s *servers) forget(before int64) {
	s.starts = slices.DeleteFunc(s.starts, func(one start) bool { return one.at < before })
	if len(s.logs) > maxServers/4 {
		maps.DeleteFunc(s.logs, func(_ logKey, log *serverLog) bool { return log.covered.End < before })
	}
}
