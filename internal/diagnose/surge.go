package diagnose

import (
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	// growth is by how much a call's rate must exceed its calm level.
	growth = 2
	// leastSurge is the least number of requests that make a surge.
	leastSurge = 8
	// leastCalm is the least number of seconds that show a calm level.
	leastCalm = 3
)

// surge compares what one client asked for in some time with its own calm level.
// A culprit's calls grow in number. A victim's time in flight grows too, but its calls do not.
type surge struct {
	client
	during  usage
	seconds float64
	// before is the calm time that came just before. hasCalm says that the log shows a calm level at all.
	before  usage
	hasCalm bool

	// grown sums up the client's calls that grew, and top is the one of them that took the most time.
	grown    cell
	top      usageRow
	calmRate float64
	// others sums up the calls of all other clients.
	others cell
}

func measureSurge(l *load, who client, during clock.Interval) *surge {
	first := secondOf(during.Start)
	s := &surge{client: who, during: l.usageDuring(during), before: l.usageBetween(first-contextBefore, first-1)}
	s.seconds = max(during.Length().Seconds(), 1)
	if l.dropped {
		s.seconds = float64(max(s.during.seconds, 1))
	}
	outside := l.covered.Length().Seconds() - during.Length().Seconds()
	s.hasCalm = l.requests > 0 && (s.before.seconds >= leastCalm || outside >= 10)
	s.others = s.during.total(func(c *call) bool { return c.client != who })
	for _, row := range s.during.rows {
		if row.client != who {
			continue
		}
		calm := 0.0
		if s.hasCalm {
			calm = s.calmRateOf(row, outside)
		}
		if float64(row.sum.count)/s.seconds < growth*calm {
			continue
		}
		if s.top.call == nil {
			s.top = row
		}
		s.grown.merge(&row.sum)
		s.calmRate += calm
	}
	return s
}

// calmRateOf takes the time just before if the log has it, and else the rest of the log.
func (s *surge) calmRateOf(row usageRow, outsideSeconds float64) float64 {
	if s.before.seconds >= leastCalm {
		return s.before.rate(row.call)
	}
	return float64(row.count-int64(row.sum.count)) / outsideSeconds
}

// inFlight is the mean number of the grown calls that the server was working on.
func (s *surge) inFlight() float64 { return s.grown.busy.Seconds() / s.seconds }

func (s *surge) rate() float64 { return float64(s.grown.count) / s.seconds }

// share is the grown calls' part of all the time in flight.
func (s *surge) share() float64 {
	all := s.during.total(func(*call) bool { return true })
	return s.grown.busy.Seconds() / max(all.busy.Seconds(), 1e-9)
}

// isSpread reports whether no one call stands for the surge, as when a controller starts and lists everything once.
func (s *surge) isSpread() bool { return 4*s.top.sum.busy < s.grown.busy }

// describeCalls says what the client asks for.
func (s *surge) describeCalls() string {
	var text string
	switch {
	case s.isSpread():
		text = s.top.verb + " calls for many resources"
	case s.top.listsAll:
		text = "lists of all " + s.top.target() + ", with no limit or selector"
	case s.top.verb == "list":
		text = "lists of " + s.top.target()
	default:
		text = s.top.verb + " calls for " + s.top.target()
	}
	senders := len(s.top.sum.senders)
	switch {
	case senders < 3:
	case s.user == kubelet:
		text += ", from " + words.Plural(int64(senders), "node")
	default:
		text += ", from " + words.Number(int64(senders)) + " addresses"
	}
	return text
}

func (s *surge) addEvidence(f *finding) {
	f.note("%s made %s of %s on average, which kept %.1f in flight: %.0f%% of the server's time.",
		s.name(), words.Plural(int64(s.grown.count), "such call"), seconds(s.grown.mean()), s.inFlight(), 100*s.share())
	switch {
	case !s.hasCalm:
		f.note("These logs do not show its calm level; an audit log that starts earlier would.")
	case s.calmRate == 0:
		f.note("That is %.1f a second, and it made none in the calm time.", s.rate())
	default:
		f.note("That is %.1f a second, against %.1f in the calm time.", s.rate(), s.calmRate)
	}
}

// noteGrowth tells of a client whose calls grew with a slowdown, though too little or too late for it to be blamed.
func noteGrowth(l *load, f *finding, s *slowdown) {
	if len(s.usage.rows) == 0 || s.usage.rows[0].name() == "" {
		return
	}
	heaviest := measureSurge(l, s.usage.rows[0].client, s.Interval)
	if heaviest.hasCalm && heaviest.grown.count >= leastSurge && heaviest.share() >= 0.5 {
		f.note("%s made %.1f %s a second, against %.1f before. These logs do not show whether that is a cause or an effect.",
			heaviest.name(), heaviest.rate(), heaviest.describeCalls(), heaviest.calmRate)
	}
}
