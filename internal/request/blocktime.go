package request

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// The items of a block overlap, and each moment counts for the one with the highest rank.
// The deeper item ranks higher, and a trace ranks above a step beside it. A webhook ranks
// above all, because the apiserver calls webhooks inside etcd updates.
const (
	deepestRank = 14
	webhookRank = 15
)

// edge is where an item starts or ends.
type edge struct {
	at    time.Duration
	rank  int
	cause cause.Cause
	// delta is 1 at the start and -1 at the end.
	delta int32
}

// runningItems counts the items that are running, by rank and cause.
type runningItems [webhookRank + 1][cause.Count]int32

// blockShares divides a block's time among the causes.
func blockShares(block *traceblock.Block) cause.Shares {
	edges := appendEdges(make([]edge, 0, 16), &block.Root, nil, 0)
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })

	var shares cause.Shares
	var running runningItems
	var at time.Duration
	for _, e := range edges {
		if e.at > at {
			shares[running.highest()] += e.at - at
			at = e.at
		}
		running[e.rank][e.cause] += e.delta
	}
	return shares
}

// highest returns the cause of the running item with the highest rank.
func (r *runningItems) highest() cause.Cause {
	for rank := webhookRank; rank >= 0; rank-- {
		for c, count := range &r[rank] {
			if count > 0 {
				return cause.Cause(c)
			}
		}
	}
	return cause.Unknown
}

// appendEdges adds the edges of an item and of all below it. The root has no parent.
func appendEdges(edges []edge, item, parent *traceblock.Node, depth int) []edge {
	rank := min(2*depth, deepestRank)
	end := item.End
	var c cause.Cause
	switch {
	case item.IsStep:
		c = stepCause(item, parent)
		rank--
	case item.IsWebhook():
		c = cause.Webhook
		rank = webhookRank
	case parent != nil:
		c = traceCause(item)
		end = item.CertainEnd
	case item.Name == "GuaranteedUpdate etcd3":
		c = cause.Unknown // A webhook that it called is in another block.
	default:
		c = traceCause(item)
	}
	edges = append(edges, edge{item.Start, rank, c, 1}, edge{end, rank, c, -1})
	for _, child := range item.Children {
		edges = appendEdges(edges, child, item, depth+1)
	}
	return edges
}

// traceCause names a trace's time outside its printed items.
func traceCause(trace *traceblock.Node) cause.Cause {
	switch {
	case trace.IsEtcd(), passedToEtcd(trace):
		return cause.Etcd
	case strings.HasPrefix(trace.Name, "cacher"):
		return cause.Cache
	case trace.Name == "SerializeObject":
		return cause.Response
	}
	return cause.Unknown
}

// passedToEtcd reports whether the cache handed a read on: it does when no version is asked for.
func passedToEtcd(trace *traceblock.Node) bool {
	if trace.Name != "cacher.Get" {
		return false
	}
	version, printed := trace.Fields.Lookup("resource-version")
	if printed && version == "" {
		return true
	}
	return slices.ContainsFunc(trace.Children, func(step *traceblock.Node) bool {
		return strings.HasPrefix(step.Name, "About to Get from underlying storage")
	})
}

// stepCause names the work that ends at a step, which is often not what the step's name says.
func stepCause(step, parent *traceblock.Node) cause.Cause {
	name := step.Name
	switch {
	case parent.IsEtcd() && endsEtcdCall(name):
		return cause.Etcd
	case parent.IsEtcd():
		return cause.Unknown // This is admission, encoding or encryption.
	case name == "Writing http response done", name == "Transformed response object", name == "Writing initial events done":
		return cause.Response
	case name == "About to write a response" && parent.Name == "Get" && readsStorage(parent):
		return cause.Etcd
	case name == "Object deleted from database" && parent.Fields.Get("verb") != "":
		return cause.Etcd // From 1.26 a webhook's time is left out of the step.
	case parent.IsRequest():
		return cause.Unknown
	}
	return traceCause(parent)
}

func endsEtcdCall(step string) bool {
	switch step {
	case "initial value restored", "Retry value restored", "Transaction committed":
		return true
	}
	return strings.HasPrefix(step, "Txn call") || strings.HasPrefix(step, "Get call")
}

// readsStorage is false for a Get that a kubelet or a metrics server answers.
func readsStorage(get *traceblock.Node) bool {
	url := get.Fields.Get("url")
	return !strings.HasSuffix(url, "/log") && !strings.Contains(url, "metrics.k8s.io/")
}
