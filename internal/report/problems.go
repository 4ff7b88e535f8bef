package report

import (
	"cmp"
	"path"
	"strconv"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// maxErrorTypes is more than the catalogue has.
const maxErrorTypes = 40

// ProblemList is the warnings and errors, grouped.
type ProblemList struct {
	Problems []Problem `json:"problems"`
	// etcdErrors counts each failure once, however many problems report it.
	etcdErrors []Count
	// problemIndexes finds a problem by its key.
	problemIndexes map[string]int
}

// Problem is a group of warnings or errors.
type Problem struct {
	Event    string    `json:"event"`
	Source   string    `json:"source"`
	Severity string    `json:"severity"`
	Count    int64     `json:"count"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Example  string    `json:"example"`
	// ErrorTypes tells apart the causes that one event can have.
	ErrorTypes []Count `json:"error_types"`
	// Harmless marks the lines that a healthy server logs as it starts.
	Harmless bool `json:"harmless"`
}

type problems struct {
	ignoresRequests
	groups     profile.Tally[problemGroup]
	etcdErrors etcdErrors
}

type problemGroup struct {
	event      string
	source     string
	example    string
	severity   format.Severity
	harmless   bool
	count      int64
	seen       clock.Interval
	errorTypes profile.Counter
}

// weight ranks by severity, then by count. A harmless group comes after all others.
func (g *problemGroup) weight() float64 {
	if g.harmless {
		return float64(g.count)
	}
	return float64(g.severity)*1e12 + float64(g.count)
}

func newProblems() *problems {
	return &problems{groups: profile.NewTally(maxNames, (*problemGroup).weight), etcdErrors: etcdErrors{}}
}

// problemSource returns the line that logged an entry which has no event.
func problemSource(e *entry) string {
	if e.Event != "" || e.Caller.File == "" {
		return ""
	}
	return clip.Prefix(path.Base(e.Caller.File), clip.Short) + ":" + strconv.Itoa(e.Caller.Line)
}

// problemKey groups by severity and by event, else by the line that logged, else by the message's start.
// Harmless lines form groups of their own, so that they cannot hide a fault with the same event.
func problemKey(e *entry, source string, harmless bool) string {
	return strconv.FormatBool(harmless) + e.problem.String() + cmp.Or(e.Event, source, clip.Prefix(e.Message, clip.Short))
}

func (p *problems) addEntry(e *entry) {
	if e.problem == format.NoSeverity {
		return
	}
	p.etcdErrors.add(e)
	source := problemSource(e)
	harmless := e.isHarmless()
	group := p.groups.Row(problemKey(e, source, harmless))
	if group.count == 0 {
		*group = problemGroup{
			event:      e.Event,
			source:     source,
			example:    e.exampleWithin(2 * clip.Long),
			harmless:   harmless,
			severity:   e.problem,
			errorTypes: profile.NewCounter(maxErrorTypes),
		}
	}
	group.count++
	group.errorTypes.Add(e.errorType(), 1)
	group.seen.Include(e.at)
}

func (p *problems) fill(r *Report) {
	r.Problems = []Problem{}
	r.etcdErrors = p.etcdErrors.counts()
	r.problemIndexes = map[string]int{}
	for i, named := range p.groups.Heaviest(maxListed) {
		r.problemIndexes[named.Name] = i
		group := named.Row
		r.Problems = append(r.Problems, Problem{
			Event:      group.event,
			Source:     group.source,
			Severity:   group.severity.String(),
			Count:      group.count,
			First:      clock.In(r.zone, group.seen.Start),
			Last:       clock.In(r.zone, group.seen.End),
			Example:    group.example,
			ErrorTypes: group.errorTypes.Counts(maxErrorTypes),
			Harmless:   group.harmless,
		})
	}
	if p.groups.Pruned {
		r.approximate("problems")
	}
}
