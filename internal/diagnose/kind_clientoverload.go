package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const kindClientOverload = "client.overload"

const (
	// heavyInFlight is the number of requests in flight from which a client is looked at.
	heavyInFlight = 1.5
	heavyGap      = 5 * time.Second
	heavyLasting  = 4 * time.Second
	// floodRate is how many calls a second other than lists it takes to load a server. It is above
	// kube-scheduler's default rate limit of 50, which is the highest among the control plane's own clients.
	floodRate = 60
)

// clientOverload finds a client whose calls jump and slow down unrelated clients.
// To blame an innocent client is worse than to name none, so isCulprit asks for several signs at once.
type clientOverload struct {
	ignoresAll
	etcdLog *etcdLog
}

// heavySpell is a time in which one client kept far more requests in flight than it does otherwise.
type heavySpell struct {
	client
	clock.Interval
}

func (k *clientOverload) find(a *analysis) (findings []*finding) {
	for _, spell := range findHeavySpells(a.load) {
		s := measureSurge(a.load, spell.client, spell.Interval)
		if isCulprit(a, s, spell.Interval) {
			findings = append(findings, k.describe(a, s, spell.Interval))
		}
	}
	return findings
}

// findHeavySpells returns the longest spells first, up to a bound.
func findHeavySpells(l *load) []heavySpell {
	const maxSpells = 200
	heavyCalls := callsOfHeavyClients(l)
	byClient := map[client][]cell{}
	seconds := 0
	for _, index := range l.sorted() {
		cells := l.seconds[index].cells
		if len(cells) > 0 {
			seconds++
		}
		if len(heavyCalls) == 0 {
			continue
		}
		for who, sum := range sumByClient(cells, func(c *call) bool { return heavyCalls[c] }) {
			byClient[who] = append(byClient[who], sum)
		}
	}
	var spells []heavySpell
	for who, perSecond := range byClient {
		if who.name() != "" {
			spells = append(spells, heavySpellsOf(who, perSecond, seconds)...)
		}
	}
	slices.SortFunc(spells, func(a, b heavySpell) int {
		return cmp.Or(cmp.Compare(b.Length(), a.Length()), cmp.Compare(a.Start, b.Start), cmp.Compare(a.name(), b.name()))
	})
	return spells[:min(len(spells), maxSpells)]
}

// callsOfHeavyClients returns the calls of the clients that were heavy in any second. Most clients never are.
func callsOfHeavyClients(l *load) map[*call]bool {
	isHeavy := map[client]bool{}
	for _, s := range l.seconds {
		for _, who := range s.heavyClients() {
			isHeavy[who] = true
		}
	}
	calls := map[*call]bool{}
	for _, c := range l.calls {
		if isHeavy[c.client] {
			calls[c] = true
		}
	}
	return calls
}

// heavyClients keeps its answer, because a live diagnosis asks about the same seconds again and again.
func (s *second) heavyClients() []client {
	if s.heavyIsKnown {
		return s.heavy
	}
	s.heavy = nil
	s.heavyIsKnown = true
	for who, sum := range sumByClient(s.cells, func(*call) bool { return true }) {
		if sum.busy.Seconds() >= heavyInFlight {
			s.heavy = append(s.heavy, who)
		}
	}
	return s.heavy
}

// sumByClient sums up the times of the calls that match.
func sumByClient(cells map[*call]*cell, matches func(*call) bool) map[client]cell {
	sums := map[client]cell{}
	for c, one := range cells {
		if matches(c) {
			sum := sums[c.client]
			sum.merge(&cell{busy: one.busy, during: one.during})
			sums[c.client] = sum
		}
	}
	return sums
}

// heavySpellsOf takes, in order, the seconds in which a client called, out of a number of seconds in all.
func heavySpellsOf(who client, perSecond []cell, seconds int) []heavySpell {
	least := time.Duration(heavyInFlight * float64(time.Second))
	least = max(least, 3*lightLevelOf(perSecond, seconds))
	var spells []heavySpell
	for _, one := range perSecond {
		if one.busy < least {
			continue
		}
		if len(spells) == 0 || !spells[len(spells)-1].Overlaps(one.during, heavyGap) {
			spells = append(spells, heavySpell{client: who})
		}
		spells[len(spells)-1].Include(one.during.Start)
		spells[len(spells)-1].Include(one.during.End)
	}
	return slices.DeleteFunc(spells, func(s heavySpell) bool { return s.Length() < heavyLasting })
}

// lightLevelOf returns the time in flight that a client has even in the lightest tenth of all seconds.
// It returns 0 for a client that is heavy throughout, because then the log holds nothing but its surge.
func lightLevelOf(perSecond []cell, seconds int) time.Duration {
	idleSeconds := seconds - len(perSecond)
	tenth := seconds/10 - idleSeconds
	if tenth < 0 {
		return 0
	}
	busy := make([]time.Duration, len(perSecond))
	for i := range perSecond {
		busy[i] = perSecond[i].busy
	}
	slices.Sort(busy)
	light := busy[tenth]
	heavy := busy[len(busy)*3/4]
	isHeavyThroughout := light.Seconds() >= heavyInFlight && heavy <= 3*light
	if isHeavyThroughout {
		return 0
	}
	return light
}

func isCulprit(a *analysis, s *surge, during clock.Interval) bool {
	if s.grown.count < leastSurge || s.inFlight() < heavyInFlight || !isCostly(s) || !slowsOthers(s) {
		return false
	}
	if !s.hasCalm {
		// With nothing to compare it with, only a glaring case will do.
		return s.top.verb == "list" && s.share() >= 0.7 && 2*s.grown.mean() >= 3*s.others.mean()
	}
	return !cameAfterTheHarm(a, s, during) && !wasHarmlessOutside(a.load, s, during)
}

// isCostly reports whether the calls can be what loads the server. When all wait on etcd, whoever
// calls most has the most in flight, though its calls are as light as anyone's.
func isCostly(s *surge) bool {
	// relativeLength is how much longer its calls take than those of other clients.
	relativeLength := s.grown.mean().Seconds() / max(s.others.mean(), time.Millisecond).Seconds()
	switch {
	case s.top.verb != "list":
		return s.rate() >= floodRate && s.share() >= 0.5 && s.grown.count >= s.others.count
	case s.share() < 0.4:
		// On a busy server the victims together have more in flight than any culprit.
		return s.inFlight() >= 4 && relativeLength >= 3
	case s.top.listsAll:
		return relativeLength >= 2.0/3
	}
	// A list with a limit or a selector can be as light as any other call.
	return relativeLength >= 2
}

// slowsOthers asks for harm that someone would notice. Every backup makes other requests a little slower.
func slowsOthers(s *surge) bool {
	const (
		leastHarmed = 3
		measurable  = 50 * time.Millisecond
		noticeable  = 100 * time.Millisecond
	)
	if !s.hasCalm || s.before.seconds < leastCalm {
		return s.others.harmed >= leastHarmed
	}
	calm := s.before.total(func(c *call) bool { return c.client != s.client })
	tookLonger := s.others.mean() >= max(measurable, 4*calm.mean())
	// On a server that was already loaded, the mean has less room to grow.
	manyMoreHarmed := s.others.harmedShare() >= max(0.25, 4*calm.harmedShare())
	if s.others.count < 5 || (!tookLonger && !manyMoreHarmed) {
		return false
	}
	isStorm := s.top.listsAll && !s.isSpread() && s.inFlight() >= 4
	return s.others.harmed >= leastHarmed || s.others.mean() >= noticeable || isStorm
}

// cameAfterTheHarm reports whether the server was failing first, which makes clients list and retry.
// Trouble that was slight beside what followed does not count.
func cameAfterTheHarm(a *analysis, s *surge, during clock.Interval) bool {
	const leastHarm = 3
	var earlier harm
	first := secondOf(during.Start)
	for _, index := range a.load.between(first-10, first-1) {
		h := a.load.seconds[index].harm
		if h != nil && h.End >= during.Start-int64(time.Second) {
			earlier.merge(h)
		}
	}
	if earlier.trouble < leastHarm {
		return false
	}
	var requests int32
	for _, index := range a.load.between(secondOf(earlier.Start), first-1) {
		requests += a.load.seconds[index].requests
	}
	earlierShare := float64(earlier.trouble) / float64(requests)
	return earlierShare >= max(troubledShare, s.others.harmedShare()/3)
}

// wasHarmlessOutside reports whether the client called as often just before its calls got slow, or just after.
func wasHarmlessOutside(l *load, s *surge, during clock.Interval) bool {
	rate := float64(s.top.sum.count) / s.seconds
	first := secondOf(during.Start)
	last := secondOf(during.End)
	for _, outside := range []usage{l.usageBetween(first-leastCalm-1, first-2), l.usageBetween(last+1, last+contextAfter)} {
		if outside.seconds >= leastCalm && growth*outside.rate(s.top.call) > rate {
			return true
		}
	}
	return false
}

func (k *clientOverload) describe(a *analysis, s *surge, during clock.Interval) *finding {
	f := &finding{kind: kindClientOverload, Interval: during, gravity: 6, inferred: true, size: int64(s.others.harmed)}
	// Reads do not make a disk slow, but a slow disk makes any client look heavy.
	f.deeper = []string{kindEtcdDisk, kindDatastoreSlow, kindEncryptionFailing}
	f.blame(clientCulprit, s.name())
	f.what = s.name() + " is probably overloading the apiserver with " + s.describeCalls()
	s.addEvidence(f)
	if calm := s.before.total(func(c *call) bool { return c.client != s.client }); s.hasCalm && calm.count > 0 {
		f.note("Other clients' requests took %s on average, against %s before.", seconds(s.others.mean()), seconds(calm.mean()))
	}
	k.etcdLog.addEvidence(f, during)
	f.addHarmDuring(a, during)
	f.nextStep = overloadAdvice(s)
	f.flowSchema = flowSchemaFor(s)
	if f.flowSchema != "" {
		f.nextStep += " Meanwhile confine it with a FlowSchema, or scale it down."
	}
	return f
}

func overloadAdvice(s *surge) string {
	switch {
	case s.isSpread():
		return "See whether the client has just started, or keeps restarting. Lower its rate limit or its concurrency."
	case s.top.listsAll:
		return "Make the client list less: an informer in place of repeated lists, a selector, or paging with limit."
	case s.top.verb == "list":
		return "Make the client list less often or fewer at once, or use an informer in place of repeated lists."
	}
	return "Find why the client makes so many of these calls, and lower its rate limit."
}

func (k *clientOverload) explain(a *analysis, s *slowdown) *finding {
	return a.accountingFor(s, kindClientOverload)
}
