package traceblock

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// Node is the root trace, a nested trace or a step.
type Node struct {
	Name   string
	Fields Fields
	// Ambiguous means that the printed fields can be read in several ways.
	// Fields then holds only those on which all the readings agree.
	Ambiguous bool
	IsStep    bool
	// Start and End are offsets from the block's start.
	Start, End time.Duration
	// EndEstimated means that the log does not fix End to within a few milliseconds.
	EndEstimated bool
	// EarliestEnd is the offset up to which a nested trace is known to have run.
	EarliestEnd time.Duration
	// CertainEnd is the offset up to which a nested trace's time is surely its own. It is
	// before End if work that the log does not print may have taken the rest.
	CertainEnd time.Duration
	Children   []*Node

	// times is what the item's line printed, from Kubernetes 1.19.
	times itemTimes
}

// readName reads `"name" fields`.
func (n *Node) readName(text string) bool {
	name, fields, ok := klog.CutQuoted(text)
	if !ok || name == "" {
		return false
	}
	if fields != "" && fields[0] != ' ' {
		return false
	}
	n.Name = name
	fields = strings.TrimPrefix(fields, " ")
	n.Fields, n.Ambiguous = keepCertain(fields, splitFields(fields))
	if !n.IsStep {
		n.moveDetailsOutOfName()
	}
	return true
}

// walk visits everything below n, each node before its children.
func (n *Node) walk(visit func(*Node)) {
	for _, child := range n.Children {
		visit(child)
		child.walk(visit)
	}
}

// Failure returns the error of a step that failed.
func (n *Node) Failure() (message string, failed bool) {
	if !n.IsStep {
		return "", false
	}
	for _, field := range n.Fields {
		if isErrorKey(field.Key) && field.Value != "<nil>" && field.Value != "" {
			return field.Value, true
		}
	}
	return "", strings.HasSuffix(n.Name, " failed")
}

// IsRequest reports whether the node traces a request's handler.
func (n *Node) IsRequest() bool {
	switch n.Name {
	case "Get", "List", "Create", "Update", "Patch", "Delete", "WatchList":
		return !n.IsStep
	}
	return false
}

// IsWebhook reports whether the node traces a call to a webhook.
func (n *Node) IsWebhook() bool {
	return !n.IsStep && strings.HasPrefix(n.Name, "Call ") && strings.HasSuffix(n.Name, " webhook")
}

// IsEtcd reports whether the node traces an operation of the etcd store.
func (n *Node) IsEtcd() bool { return !n.IsStep && strings.HasSuffix(n.Name, " etcd3") }

// IsEtcdList reports whether the node traces the etcd store's read of a collection.
func (n *Node) IsEtcdList() bool {
	return !n.IsStep && (n.Name == "List etcd3" || n.Name == "List(recursive=true) etcd3")
}

// IsStorage reports whether the node traces an operation of the etcd store, or of the watch cache in front of it.
func (n *Node) IsStorage() bool {
	return n.IsEtcd() || (!n.IsStep && strings.HasPrefix(n.Name, "cacher"))
}

// IsInitialList reports whether the node traces the initial list of a streaming list, from Kubernetes 1.36.
func (n *Node) IsInitialList() bool { return !n.IsStep && n.Name == "WatchList" }

// IsUpdate reports whether the node traces the loop that reads an object, runs admission and writes to etcd.
// From Kubernetes 1.38 the watch cache runs that loop.
func (n *Node) IsUpdate() bool {
	return !n.IsStep && (n.Name == "GuaranteedUpdate etcd3" || n.Name == "cacher.GuaranteedUpdate")
}
