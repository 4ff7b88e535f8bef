package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// analysis is what the kinds consult when they draw their conclusions.
type analysis struct {
	load      *load
	servers   *servers
	sources   *sources
	slowdowns []*slowdown
	findings  []*finding
	covered   clock.Interval
	zone      *time.Location
	// isExcerpt says that someone has cut these few lines out of a log because they looked wrong.
	// An excerpt cannot show that a fault went on, so less of one is asked for.
	isExcerpt bool
	// goesOn says that the logs are still being written.
	goesOn bool
	// isCut says that the least slowdowns or findings were left out.
	isCut bool
}

// Each finding is compared with every other, so their number is bounded.
const (
	maxSlowdowns = 500
	maxFindings  = 1000
)

func newAnalysis(d *Diagnoser, zone *time.Location, goesOn bool) *analysis {
	a := &analysis{load: d.load, servers: d.servers, sources: &d.sources, covered: d.sources.covered, zone: zone, goesOn: goesOn}
	a.isExcerpt = !goesOn && d.sources.isExcerpt()
	a.slowdowns = findSlowdowns(d.load, a.covered, a.isExcerpt)
	if len(a.slowdowns) > maxSlowdowns {
		a.isCut = true
		a.slowdowns = keepLargest(a.slowdowns, maxSlowdowns, func(s *slowdown) float64 { return float64(s.count()) })
	}
	return a
}

func (a *analysis) keepWorstFindings() {
	if len(a.findings) > maxFindings {
		a.isCut = true
		a.findings = keepLargest(a.findings, maxFindings, (*finding).score)
	}
}

// keepLargest leaves the items that it keeps in their order.
func keepLargest[T comparable](items []T, most int, size func(T) float64) []T {
	ranked := slices.Clone(items)
	slices.SortStableFunc(ranked, func(a, b T) int { return cmp.Compare(size(b), size(a)) })
	isKept := map[T]bool{}
	for _, item := range ranked[:min(len(ranked), most)] {
		isKept[item] = true
	}
	return slices.DeleteFunc(items, func(item T) bool { return !isKept[item] })
}

func (a *analysis) add(f *finding) {
	if !slices.Contains(a.findings, f) {
		a.findings = append(a.findings, f)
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

func (a *analysis) passes(e *episode, t threshold) bool {
	if a.isExcerpt {
		return e.count() >= min(t.count, excerptCount)
	}
	passes := e.count() >= t.count && e.Length() >= t.lasting && e.perMinute() >= t.perMinute
	e.wasNoise = !passes
	return passes
}

// above returns the episodes of a signal that pass a threshold.
func (a *analysis) above(s *signal, t threshold) []*episode {
	return slices.DeleteFunc(s.episodes(), func(e *episode) bool { return !a.passes(e, t) })
}

// aboveAfterStart is above for a signature that every start shows for a moment, while things come up.
func (a *analysis) aboveAfterStart(s *signal, t threshold) []*episode {
	return slices.DeleteFunc(a.above(s, t), func(e *episode) bool { return a.servers.isPassingAtStart(e.Interval) })
}

// accountingFor returns a finding of a kind that can have caused a slowdown, or nil.
// One that came only in the slowdown's later course is no cause of it.
func (a *analysis) accountingFor(s *slowdown, kind string) *finding {
	lateness := max(10*time.Second, s.Length()/4)
	for _, f := range a.findings {
		if f.kind == kind && f.Overlaps(s.Interval, 5*time.Second) && f.Start <= s.Start+int64(lateness) {
			return f
		}
	}
	return nil
}

// lastsToTheEnd reports whether something was still going on where the logs end.
func (a *analysis) lastsToTheEnd(during clock.Interval) bool {
	return a.covered.End-during.End < int64(2*time.Second)
}

// clock writes a time of day, with its date if the logs cover several days.
func (a *analysis) clock(at int64) string {
	first := clock.In(a.zone, a.covered.Start)
	last := clock.In(a.zone, a.covered.End)
	if first.Format(time.DateOnly) != last.Format(time.DateOnly) {
		return clock.In(a.zone, at).Format("Jan 2 15:04:05")
	}
	return clock.In(a.zone, at).Format(time.TimeOnly)
}

// when writes "from A to B", or "at A".
func (a *analysis) when(during clock.Interval) string {
	if during.Start == 0 {
		return "at a time that the log does not show"
	}
	from := a.clock(during.Start)
	to := a.clock(during.End)
	if from == to {
		return "at " + from
	}
	return "from " + from + " to " + to
}
