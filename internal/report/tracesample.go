package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// The longest requests alone would leave a stall of shorter ones, or a burst of fast failures, with no trace to show.
// So when traces must be dropped, they are sorted into groups in several ways, and the groups take turns to keep one.

const (
	// maxSampled and sampleBytes bound what is kept beside the longest.
	maxSampled  = 550
	sampleBytes = 5 << 20
	// maxGroups is how many groups of each grouping take turns. It is more than a report lists, because ranks still change.
	maxGroups = maxListed + 20
	// spellGap is the quiet that ends a spell. Incidents are known only at the end, and spells stand in for them.
	spellGap = 15 * time.Second
	// anyTime is the gap of a grouping in which time plays no part.
	anyTime = time.Duration(-1)
)

// grouping is one way to sort traces into groups.
type grouping struct {
	// name returns "" for a trace that is in no group.
	name func(k *keptRequest) string
	// gap parts the traces of one name that lie this far apart.
	gap time.Duration
	// byTime ranks groups by the time that they waited, and not by their size.
	byTime bool
}

const groupingCount = 7

var groupings = [groupingCount]grouping{
	{name: slowCause, gap: 0, byTime: true}, // These are the stalls.
	{name: symptom, gap: spellGap},
	{name: failureKind, gap: anyTime},
	{name: webhookFailures, gap: anyTime},
	{name: slowWebhooks, gap: anyTime, byTime: true},
	{name: slowClient, gap: anyTime, byTime: true},
	{name: slowResource, gap: anyTime, byTime: true},
}

func slowCause(k *keptRequest) string {
	if !k.IsSlow() {
		return ""
	}
	return k.Cause().String()
}

func symptom(k *keptRequest) string {
	if k.IsFailure() {
		return strconv.Itoa(k.Status)
	}
	return cmp.Or(webhookFailures(k), slowCause(k))
}

func failureKind(k *keptRequest) string {
	if !k.IsFailure() {
		return ""
	}
	return strconv.Itoa(k.Status) + "\x00" + k.Name() + "\x00" + k.Client()
}

func webhookFailures(k *keptRequest) string {
	var name strings.Builder
	for _, call := range failedWebhookCalls(k.Request) {
		name.WriteString(call.Name + "\x00" + call.Outcome + "\x00")
	}
	return name.String()
}

func slowWebhooks(k *keptRequest) string {
	if !k.IsSlow() || k.Cause() != cause.Webhook {
		return ""
	}
	var name strings.Builder
	for _, call := range k.calls {
		name.WriteString(call.Name + "\x00")
	}
	return name.String()
}

func slowClient(k *keptRequest) string {
	if !k.IsSlow() || k.IsUnattached() {
		return ""
	}
	return cmp.Or(k.Client(), unknownName)
}

func slowResource(k *keptRequest) string {
	if !k.IsSlow() || k.IsUnattached() {
		return ""
	}
	return cmp.Or(k.QualifiedResource(), unknownName)
}

// extent is the size of some traces, and the time that they cover.
type extent struct {
	clock.Interval
	count  int64
	waited time.Duration
}

func (e *extent) add(other extent) {
	e.Include(other.Start)
	e.Include(other.End)
	e.count += other.count
	e.waited += other.waited
}

// extentIn returns a trace's extent, with that of the dropped traces which it stands for in a grouping.
func (k *keptRequest) extentIn(grouping int) extent {
	whole := extent{Interval: k.Interval, count: 1, waited: rank(k.Request)}
	whole.add(k.standsFor[grouping])
	return whole
}

type traceGroup struct {
	extent
	// members are the longest first.
	members []*keptRequest
}

func (g *traceGroup) addMember(kept *keptRequest, grouping int) {
	g.add(kept.extentIn(grouping))
	g.members = append(g.members, kept)
}

// groupTraces returns the groups of one grouping, the most important first. The traces must be the longest first.
func groupTraces(held []*keptRequest, grouping int) []*traceGroup {
	by := &groupings[grouping]
	var groups []*traceGroup
	byName := map[string]*traceGroup{}
	for _, kept := range held {
		name := by.name(kept)
		if name == "" {
			continue
		}
		group := byName[name]
		if group == nil {
			group = &traceGroup{}
			byName[name] = group
			groups = append(groups, group)
		}
		group.addMember(kept, grouping)
	}
	if by.gap != anyTime {
		groups = splitAtGaps(groups, grouping)
	}
	slices.SortFunc(groups, by.compare)
	return groups
}

func splitAtGaps(whole []*traceGroup, grouping int) []*traceGroup {
	startOf := func(kept *keptRequest) int64 {
		return min(kept.Start, cmp.Or(kept.standsFor[grouping].Start, kept.Start))
	}
	var parts []*traceGroup
	for _, group := range whole {
		slices.SortFunc(group.members, func(a, b *keptRequest) int { return cmp.Compare(startOf(a), startOf(b)) })
		var part *traceGroup
		for _, kept := range group.members {
			if part == nil || time.Duration(startOf(kept)-part.End) >= groupings[grouping].gap {
				part = &traceGroup{}
				parts = append(parts, part)
			}
			part.addMember(kept, grouping)
		}
	}
	for _, part := range parts {
		slices.SortFunc(part.members, longestFirst)
	}
	return parts
}

func (g *grouping) compare(a, b *traceGroup) int {
	byTime := cmp.Compare(b.waited, a.waited)
	switch {
	case !g.byTime:
		return cmp.Or(cmp.Compare(b.count, a.count), byTime)
	case g.gap == anyTime:
		return byTime
	}
	// One request alone is no stall, however long it took.
	return cmp.Or(cmp.Compare(min(b.count, 2), min(a.count, 2)), byTime)
}

// sampleTraces adds some of each group to the traces that are chosen.
func sampleTraces(held []*keptRequest, chosen map[*keptRequest]bool) {
	var groups [groupingCount][]*traceGroup
	for i := range groupings {
		groups[i] = groupTraces(held, i)
	}
	count := 0
	bytes := 0
	for _, kept := range inTurns(groups[:]) {
		if count == maxSampled || bytes >= sampleBytes {
			break
		}
		if !chosen[kept] {
			chosen[kept] = true
			count++
			bytes += kept.bytes()
		}
	}
	for i := range groupings {
		for _, group := range groups[i] {
			group.rememberDropped(i, chosen)
		}
	}
}

// inTurns lists the longest trace of each leading group, then the second longest of each, and so on.
func inTurns(groupsByGrouping [][]*traceGroup) []*keptRequest {
	var waiting [][]*keptRequest
	for place := range maxGroups {
		for _, groups := range groupsByGrouping {
			if place < len(groups) {
				waiting = append(waiting, groups[place].members)
			}
		}
	}
	var list []*keptRequest
	for len(waiting) > 0 {
		for i, members := range waiting {
			list = append(list, members[0])
			waiting[i] = members[1:]
		}
		waiting = slices.DeleteFunc(waiting, func(members []*keptRequest) bool { return len(members) == 0 })
	}
	return list
}

// rememberDropped lets the first chosen member stand for those that are dropped, so that the group keeps its rank and stays whole.
func (g *traceGroup) rememberDropped(grouping int, chosen map[*keptRequest]bool) {
	first := slices.IndexFunc(g.members, func(kept *keptRequest) bool { return chosen[kept] })
	if first < 0 {
		return
	}
	for _, member := range g.members {
		if !chosen[member] {
			g.members[first].standsFor[grouping].add(member.extentIn(grouping))
		}
	}
}
