package diagnose

import (
	"github.com/apiserverlog/apiserverlog/internal/profile"
)

const (
	maxVictims       = 64
	maxListedVictims = 20
	// maxNodes is twice the largest cluster that Kubernetes supports.
	maxNodes = 10_000
)

// victims counts the requests that suffered, by client.
type victims struct {
	total    int64
	byClient profile.Counter
	nodes    map[uint64]bool
}

// add counts requests of a client, which came from senders.
func (v *victims) add(name string, count int64, senders ...uint64) {
	if v.byClient.Len() == 0 {
		v.byClient = profile.NewCounter(maxVictims)
	}
	v.total += count
	v.byClient.Add(name, count)
	if name != kubelet {
		return
	}
	for _, sender := range senders {
		v.addNode(sender)
	}
}

func (v *victims) addNode(node uint64) {
	if v.nodes == nil {
		v.nodes = map[uint64]bool{}
	}
	if node != 0 && len(v.nodes) < maxNodes {
		v.nodes[node] = true
	}
}

func (v *victims) merge(other *victims) {
	v.mergeExcept(other, "")
}

// mergeExcept leaves out one client, because a culprit is not among those who suffered.
func (v *victims) mergeExcept(other *victims, culprit string) {
	unnamed := other.total
	for _, c := range other.byClient.Counts(maxVictims) {
		unnamed -= c.Count
		if c.Name != culprit {
			v.add(c.Name, c.Count)
		}
	}
	v.total += unnamed
	for node := range other.nodes {
		v.addNode(node)
	}
}

// list returns the clients that suffered most.
func (v *victims) list() []Affected {
	affected := []Affected{}
	for _, c := range v.byClient.Counts(maxListedVictims) {
		one := Affected{Name: c.Name, Count: c.Count}
		if c.Name == kubelet {
			one.Nodes = len(v.nodes)
		}
		affected = append(affected, one)
	}
	return affected
}
