package diagnose

import (
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// inquiry is what the kinds consult when they draw their conclusions.
type inquiry struct {
	load      *load
	servers   *servers
	slowdowns []*slowdown
	findings  []*finding
	covered   clock.Interval
	zone      *time.Location
	// isExcerpt says that someone has cut these few lines out of a log because they looked wrong.
	// An excerpt cannot show that a fault went on, so less of one is asked for.
	isExcerpt bool
}

func newInquiry(d *Diagnoser, zone *time.Location) *inquiry {
	in := &inquiry{load: d.load, servers: d.servers, covered: d.sources.covered, zone: zone, isExcerpt: d.sources.isExcerpt()}
	in.slowdowns = findSlowdowns(d.load, in.covered, in.isExcerpt)
	return in
}

func (in *inquiry) add(f *finding) {
	if !slices.Contains(in.findings, f) {
		in.findings = append(in.findings, f)
	}
}

// threshold says how much of a signature is more than noise.
type threshold struct {
	count int64
	// lasting and perMinute are not asked of an excerpt.
	lasting   time.Duration
	perMinute float64
}

// excerptCount is the most that is asked of an excerpt.
const excerptCount = 2

func (in *inquiry) passes(e *episode, t threshold) bool {
	if in.isExcerpt {
		return e.count() >= min(t.count, excerptCount)
	}
	return e.count() >= t.count && e.Length() >= t.lasting && e.perMinute() >= t.perMinute
}

// above returns the episodes of a signal that pass a threshold.
func (in *inquiry) above(s *signal, t threshold) []*episode {
	return slices.DeleteFunc(s.episodes(), func(e *episode) bool { return !in.passes(e, t) })
}

// aboveAfterStart is above for a signature that every start shows for a moment, while things come up.
func (in *inquiry) aboveAfterStart(s *signal, t threshold) []*episode {
	return slices.DeleteFunc(in.above(s, t), func(e *episode) bool { return in.servers.isPassingAtStart(e.Interval) })
}

// accountingFor returns a finding of a kind that can have caused a slowdown, or nil.
// One that came only in the slowdown's later course is no cause of it.
func (in *inquiry) accountingFor(s *slowdown, kind string) *finding {
	lateness := max(10*time.Second, s.Length()/4)
	for _, f := range in.findings {
		if f.kind == kind && f.Overlaps(s.Interval, 5*time.Second) && f.Start <= s.Start+int64(lateness) {
			return f
		}
	}
	return nil
}

// lastsToTheEnd reports whether something was still going on where the logs end.
func (in *inquiry) lastsToTheEnd(during clock.Interval) bool {
	return in.covered.End-during.End < int64(2*time.Second)
}

// clock writes a time of day, with its date if the logs cover several days.
func (in *inquiry) clock(at int64) string {
	first := clock.In(in.zone, in.covered.Start)
	last := clock.In(in.zone, in.covered.End)
	if first.Format(time.DateOnly) != last.Format(time.DateOnly) {
		return clock.In(in.zone, at).Format("Jan 2 15:04:05")
	}
	return clock.In(in.zone, at).Format(time.TimeOnly)
}

// when writes "from A to B", or "at A".
func (in *inquiry) when(during clock.Interval) string {
	if during.Start == 0 {
		return "at a time that the log does not show"
	}
	from := in.clock(during.Start)
	to := in.clock(during.End)
	if from == to {
		return "at " + from
	}
	return "from " + from + " to " + to
}
