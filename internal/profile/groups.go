package profile

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// groupBytes is about the size of a group without its key and its lengths.
	groupBytes = 160
	// addressBytes is about the size of one address of one group.
	addressBytes = 24
)

// Order is an order of groups, the most first.
type Order int

// The orders.
const (
	ByTime Order = iota
	ByCount
)

// Groups sums up requests by a key of several fields, within a number of bytes. When it is full, it moves
// the lighter groups to the rest. A group that comes back starts anew, so its figures are then lower bounds.
type Groups struct {
	maxGroups int
	maxBytes  int
	bytes     int
	groups    map[string]*group
	rest      lengths
	// addresses has a hash for each pair of a group and an address.
	addresses map[uint64]struct{}
	created   uint64
	key       key

	// Pruned says that groups have been moved to the rest.
	Pruned bool
	// AddressesCut says that there was no room to count all addresses.
	AddressesCut bool
}

type group struct {
	lengths
	name      string
	serial    uint64
	addresses int64
}

// Group is the requests that share the values of some fields.
type Group struct {
	Fields []string
	Figures
	Addresses int64
}

var addressSeed = maphash.MakeSeed()

// NewGroups returns up to maxGroups groups that take about maxBytes, and a quarter more for their addresses.
func NewGroups(maxGroups, maxBytes int) *Groups {
	return &Groups{maxGroups: maxGroups, maxBytes: maxBytes, groups: map[string]*group{}, addresses: map[uint64]struct{}{}}
}

// Add counts a request in the group that some fields name. It allocates nothing for most requests.
func (g *Groups) Add(r *request.Request, fields ...string) {
	name := g.key.set(fields...)
	to := g.groups[string(name)]
	if to == nil {
		g.created++
		to = &group{name: string(name), serial: g.created}
		g.groups[to.name] = to
		g.bytes += to.size()
	}
	before := to.size()
	to.add(r)
	g.bytes += to.size() - before
	g.addAddress(to, r.Address)
	if g.bytes > g.maxBytes || len(g.groups) > g.maxGroups {
		g.prune()
	}
}

func (g *group) size() int { return groupBytes + len(g.name) + g.bytes() }

func (g *Groups) addAddress(to *group, address string) {
	pair := maphash.String(addressSeed, address) + to.serial
	_, isKnown := g.addresses[pair]
	switch {
	case address == "" || isKnown:
	case len(g.addresses)*addressBytes >= g.maxBytes/4:
		g.AddressesCut = true
	default:
		g.addresses[pair] = struct{}{}
		to.addresses++
	}
}

// prune keeps the groups with the most time and those with the most requests, each in a quarter of the room.
func (g *Groups) prune() {
	kept := map[string]*group{}
	g.bytes = 0
	for _, order := range [...]Order{ByTime, ByCount} {
		full := g.bytes + g.maxBytes/4
		for i, heavy := range g.sorted(order) {
			if g.bytes >= full || i == g.maxGroups/4 {
				break
			}
			kept[heavy.name] = heavy
			g.bytes += heavy.size()
			delete(g.groups, heavy.name)
		}
	}
	for _, light := range g.groups {
		g.rest.merge(&light.lengths)
	}
	g.groups = kept
	g.Pruned = true
}

func (g *Groups) sorted(order Order) []*group {
	all := make([]*group, 0, len(g.groups))
	for _, one := range g.groups {
		all = append(all, one)
	}
	slices.SortFunc(all, func(a, b *group) int {
		byTime := cmp.Compare(b.seconds, a.seconds)
		byCount := cmp.Compare(b.count, a.count)
		byArrival := cmp.Compare(a.serial, b.serial)
		if order == ByCount {
			return cmp.Or(byCount, byTime, byArrival)
		}
		return cmp.Or(byTime, byCount, byArrival)
	})
	return all
}

// Top returns up to a number of groups, and the figures of all other requests.
func (g *Groups) Top(order Order, most int) (top []Group, rest Figures) {
	var others lengths
	others.merge(&g.rest)
	for i, one := range g.sorted(order) {
		if i < most {
			top = append(top, Group{Fields: fieldsOf(one.name), Figures: one.figures(), Addresses: one.addresses})
		} else {
			others.merge(&one.lengths)
		}
	}
	return top, others.figures()
}
