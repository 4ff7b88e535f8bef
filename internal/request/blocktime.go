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

// currentRevisionStep ends the call to etcd with which a consistent list starts, from Kubernetes 1.37.
const currentRevisionStep = "getCurrentRV success"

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
	case item.IsUpdate():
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
	case trace.IsEtcd(), trace.IsUpdate(), passedToEtcd(trace):
		return cause.Etcd
	case mayAskEtcd(trace) && !showsEtcdAnswered(trace):
		return cause.Unknown
	case strings.HasPrefix(trace.Name, "cacher"):
		return cause.Cache
	case trace.Name == "SerializeObject":
		return cause.Response
	}
	return cause.Unknown
}

// passedToEtcd reports whether the cache handed a read on. Up to Kubernetes 1.36 it does when no version
// is asked for. From 1.38 it answers such a read itself, and then the trace has the cache's steps.
func passedToEtcd(trace *traceblock.Node) bool {
	if trace.Name != "cacher.Get" {
		return false
	}
	if hasStep(trace, "About to Get from underlying storage") {
		return true
	}
	return asksForLatest(trace) && !hasStep(trace, "watchCache ") && !hasStep(trace, "GetByKey ")
}

func asksForLatest(get *traceblock.Node) bool {
	version, printed := get.Fields.Lookup("resource-version")
	return printed && version == ""
}

func hasStep(trace *traceblock.Node, prefix string) bool {
	return slices.ContainsFunc(trace.Children, func(step *traceblock.Node) bool {
		return strings.HasPrefix(step.Name, prefix)
	})
}

// mayAskEtcd reports whether a trace of the cache can hold a call that asks etcd for its current revision.
// A consistent read starts with one, and a call that fails leaves no step.
func mayAskEtcd(trace *traceblock.Node) bool {
	switch trace.Name {
	case "cacher.GetList", "cacher.Watch", "cacher.getKeys":
		return true
	case "cacher.Get":
		return asksForLatest(trace)
	}
	return false
}

// showsEtcdAnswered reports whether a trace that mayAskEtcd has a step that comes after that call.
func showsEtcdAnswered(trace *traceblock.Node) bool {
	return hasStep(trace, currentRevisionStep) || hasStep(trace, "watchCache ")
}

// consistentReadCause names the work that ends at a step of a trace that mayAskEtcd.
func consistentReadCause(step, trace *traceblock.Node) cause.Cause {
	switch step.Name {
	case currentRevisionStep, "GetCurrentResourceVersion succeed":
		return cause.Etcd
	case "watchCache locked acquired":
		// Where the call to etcd has no step of its own, it ends inside the next one.
		if !hasStep(trace, currentRevisionStep) {
			return cause.Unknown
		}
	case "Listed items from cache":
		if !showsEtcdAnswered(trace) {
			return cause.Unknown
		}
	}
	return cause.Cache
}

// stepCause names the work that ends at a step, which is often not what the step's name says.
func stepCause(step, parent *traceblock.Node) cause.Cause {
	name := step.Name
	inStore := parent.IsEtcd() || parent.IsUpdate()
	switch {
	case inStore && endsEtcdCall(name):
		return cause.Etcd
	case inStore:
		return cause.Unknown // This is admission, encoding or encryption.
	case mayAskEtcd(parent) && !passedToEtcd(parent):
		return consistentReadCause(step, parent)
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

// readsStorage is false for a Get that a kubelet or a metrics server answers, or may have.
func readsStorage(get *traceblock.Node) bool {
	url, hasURL := get.Fields.Lookup("url")
	if get.Ambiguous && !hasURL {
		return false
	}
	return !strings.HasSuffix(url, "/log") && !strings.Contains(url, "metrics.k8s.io/")
}
