package traceblock

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// Where claims overlap, the deeper item wins, a trace wins over a step beside
// it, and a webhook wins over all: the apiserver calls webhooks inside etcd updates.
const (
	deepestRank = 14
	webhookRank = 15
)

// edge is where an item's claim on the block's time starts or ends.
type edge struct {
	at    time.Duration
	rank  int
	cause cause.Cause
	delta int32
}

// Cause names where most of the block's time went.
func (b *Block) Cause() cause.Cause {
	edges := b.claims(make([]edge, 0, 16), &b.Root, nil, 0)
	slices.SortFunc(edges, func(x, y edge) int { return cmp.Compare(x.at, y.at) })

	var shares cause.Shares
	var open [webhookRank + 1][cause.Count]int32
	var at time.Duration
	for _, e := range edges {
		if e.at > at {
			shares[strongest(&open)] += e.at - at
			at = e.at
		}
		open[e.rank][e.cause] += e.delta
	}
	return shares.Largest(b.Root.End)
}

func strongest(open *[webhookRank + 1][cause.Count]int32) cause.Cause {
	for rank := webhookRank; rank >= 0; rank-- {
		for c, count := range &open[rank] {
			if count > 0 {
				return cause.Cause(c)
			}
		}
	}
	return cause.Unknown
}

func (b *Block) claims(edges []edge, n, parent *Node, depth int) []edge {
	rank, end := min(2*depth, deepestRank), n.End
	var c cause.Cause
	switch {
	case n.IsStep:
		c, rank = b.stepCause(n, parent), rank-1
	case n.IsWebhook():
		c, rank = cause.Webhook, webhookRank
	default:
		c = b.traceCause(n)
		if parent != nil {
			end = n.certain
		}
	}
	edges = append(edges, edge{n.Start, rank, c, 1}, edge{end, rank, c, -1})
	for _, child := range n.Children {
		edges = b.claims(edges, child, n, depth+1)
	}
	return edges
}

// traceCause names a trace's time outside its printed items.
func (b *Block) traceCause(n *Node) cause.Cause {
	switch {
	case n == &b.Root && n.Name == "GuaranteedUpdate etcd3":
		return cause.Unknown // A webhook that it called is in another block.
	case n.IsEtcd(), n.passedToEtcd():
		return cause.Etcd
	case strings.HasPrefix(n.Name, "cacher"):
		return cause.Cache
	case n.Name == "SerializeObject":
		return cause.Response
	}
	return cause.Unknown
}

// passedToEtcd reports whether the cache handed a read on: it does when no version is asked for.
func (n *Node) passedToEtcd() bool {
	if n.Name != "cacher.Get" {
		return false
	}
	version, printed := n.Fields.lookup("resource-version")
	return printed && version == "" || slices.ContainsFunc(n.Children, func(step *Node) bool {
		return strings.HasPrefix(step.Name, "About to Get from underlying storage")
	})
}

// stepCause names the work that ends at a step, which is often not what the step's name says.
func (b *Block) stepCause(step, parent *Node) cause.Cause {
	switch name := step.Name; {
	case parent.IsEtcd():
		if name == "initial value restored" || name == "Retry value restored" || name == "Transaction committed" ||
			strings.HasPrefix(name, "Txn call") || strings.HasPrefix(name, "Get call") {
			return cause.Etcd
		}
		return cause.Unknown // Admission, encoding or encryption.
	case name == "Writing http response done", name == "Transformed response object", name == "Writing initial events done":
		return cause.Response
	case name == "About to write a response" && parent.Name == "Get" && parent.readsStorage():
		return cause.Etcd
	case name == "Object deleted from database" && parent.Fields.Get("verb") != "":
		return cause.Etcd // From 1.26 a webhook's time is left out of the step.
	case parent.IsRequest():
		return cause.Unknown
	}
	return b.traceCause(parent)
}

// readsStorage is false for a Get that a kubelet or a metrics server answers.
func (n *Node) readsStorage() bool {
	url := n.Fields.Get("url")
	return !strings.HasSuffix(url, "/log") && !strings.Contains(url, "metrics.k8s.io/")
}
