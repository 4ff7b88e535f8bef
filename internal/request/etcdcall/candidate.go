package etcdcall

import (
	"cmp"
	"slices"
	"sort"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// maxParts bounds the parts of one candidate, which a client can multiply by repeating an audit id.
const maxParts = 16

// candidate is a request that can have made a call: what all its parts say together.
type candidate struct {
	// evidence is that of the part which says most, with what the others add.
	evidence
	// parts is sorted by kind, so an audit event comes first.
	parts []*evidence
	// working is when the request can have begun a call.
	working clock.Interval
}

// gatherCandidates joins the parts that have one trace id and overlap. The result is sorted by start.
func gatherCandidates(parts []*evidence) []*candidate {
	parts = slices.Clone(parts)
	slices.SortFunc(parts, func(a, b *evidence) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	var candidates []*candidate
	byTrace := map[[16]byte][]*candidate{}
	for _, part := range parts {
		whole := findWhole(byTrace[part.traceID], part)
		if whole == nil {
			whole = &candidate{evidence: *part, working: part.workingTime(part.Interval)}
			candidates = append(candidates, whole)
			byTrace[part.traceID] = append(byTrace[part.traceID], whole)
		}
		whole.add(part)
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.working.Start, b.working.Start) })
	return candidates
}

// findWhole returns the candidate that a part belongs to, among the latest of those with its trace id.
func findWhole(sameTrace []*candidate, part *evidence) *candidate {
	for _, c := range sameTrace[max(len(sameTrace)-maxParts, 0):] {
		hasKind := c.parts[len(c.parts)-1].kind == part.kind
		isOtherObject := c.resource != part.resource || (c.name != part.name && c.name != "" && part.name != "")
		hasRoom := part.kind == request.SideBlock || (!hasKind && !isOtherObject)
		if hasRoom && len(c.parts) < maxParts && c.Overlaps(part.Interval, 0) {
			return c
		}
	}
	return nil
}

func (c *candidate) add(part *evidence) {
	c.parts = append(c.parts, part)
	c.cutOff = c.cutOff || part.cutOff
	c.elsewhere = max(c.elsewhere, part.elsewhere)
	if part.kind == request.HandlerBlock {
		// The handler starts after the queue, and goes on after a timeout.
		c.working = part.workingTime(part.Interval)
		c.End = max(c.End, part.End)
	}
}

// slot is where candidates are filed: under their object, or else under their resource.
type slot struct {
	cluster   string
	resource  string
	namespace string
	name      string
}

// timeline is the candidates of one slot, sorted by the start of their work.
type timeline struct {
	candidates []*candidate
	// latestEnd[i] is the latest end of work among candidates[:i+1].
	latestEnd []int64
}

// index finds the candidates that may have to do with a key at a time.
type index map[slot]*timeline

func newIndex(candidates []*candidate) index {
	filed := index{}
	for _, c := range candidates {
		// A list or a watch of one object asks for the revision of the whole resource.
		if c.name == "" || c.action == listObjects || c.action == startWatch {
			filed.add(slot{cluster: c.cluster, resource: c.resource}, c)
		} else {
			filed.add(slot{cluster: c.cluster, resource: c.resource, namespace: c.namespace, name: c.name}, c)
		}
	}
	return filed
}

func (x index) add(at slot, c *candidate) {
	t := x[at]
	if t == nil {
		t = &timeline{}
		x[at] = t
	}
	end := c.working.End
	if len(t.latestEnd) > 0 {
		end = max(end, t.latestEnd[len(t.latestEnd)-1])
	}
	t.candidates = append(t.candidates, c)
	t.latestEnd = append(t.latestEnd, end)
}

// near returns every candidate for an object that was at work within maxSkew of a moment, and some others.
func (x index) near(cluster string, o object, at int64) []*candidate {
	found := x[slot{cluster: cluster, resource: o.resource}].near(at)
	if o.name == "" {
		return found
	}
	named := x[slot{cluster: cluster, resource: o.resource, namespace: o.namespace, name: o.name}].near(at)
	if len(found) == 0 {
		return named
	}
	return append(slices.Clip(found), named...)
}

func (t *timeline) near(at int64) []*candidate {
	if t == nil {
		return nil
	}
	end := sort.Search(len(t.candidates), func(i int) bool { return t.candidates[i].working.Start > at+int64(maxSkew) })
	start := sort.Search(end, func(i int) bool { return t.latestEnd[i] >= at-int64(maxSkew) })
	return t.candidates[start:end]
}
