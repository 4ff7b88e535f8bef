package etcdcall

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
)

const (
	// clockSlack covers blocks and etcd 3.4, which print whole milliseconds.
	clockSlack = 2 * time.Millisecond
	// maxSkew is the difference between two hosts' clocks from which etcd itself warns.
	maxSkew = time.Second
)

// access is what a call does with its key.
type access uint8

const (
	readOne access = iota
	// readRange reads a collection, or a page of it.
	readRange
	// readRevision reads the resource's own key, which holds nothing, to learn etcd's revision.
	// A consistent list or watch does that before the watch cache serves it.
	readRevision
	writeNew
	writeExisting
)

// use is what a call does, and to what.
type use struct {
	object
	access access
}

// useOf reports whether a call is of a kind that a request makes, and names what it works on.
func useOf(call *Call) (use, bool) {
	key, isKnown := cutEtcdPrefix(call.Key)
	// The apiserver counts objects and lists keys for its own estimates, never for a request.
	if !isKnown || call.ReadsNoValues || call.Length() < shortestCall {
		return use{}, false
	}
	isRange := strings.HasPrefix(call.Operation, etcd.OperationRange)
	if isRange && call.RangeEnd != "" {
		// Every page has the same end: the collection's key with the byte after "/".
		end, _ := cutEtcdPrefix(call.RangeEnd)
		collection, isCollection := strings.CutSuffix(end, "0")
		return use{objectOfKey(collection, true), readRange}, isCollection
	}
	o := objectOfKey(key, false)
	switch {
	case isRange && o.name == "":
		return use{o, readRevision}, true
	case isRange:
		return use{o, readOne}, true
	case call.Creates:
		return use{o, writeNew}, o.name != ""
	}
	return use{o, writeExisting}, o.name != "" && call.Operation == etcd.OperationTransaction
}

// makes reports whether a request of the candidate's kind makes such a call.
func (c *candidate) makes(u use) bool {
	if c.fromCache || c.resource != u.resource || !isStoredUnder(c.group, u.group) {
		return false
	}
	readsCollection := c.action == listObjects || c.action == deleteCollection || c.action == startWatch
	if u.access == readRevision {
		return readsCollection
	}
	if c.namespace != u.namespace && !c.counted {
		return false
	}
	if u.access == readRange {
		return readsCollection && c.name == ""
	}
	// Only an audit event shows the name of what is created, and not if the apiserver generates it.
	mayHaveAnyName := c.name == "" && (c.action == createObject || c.action == deleteCollection)
	if c.name != u.name && !mayHaveAnyName && !c.counted {
		return false
	}
	switch u.access {
	case writeNew:
		// An update or an apply can create its object.
		return c.action == createObject || c.action == changeObject
	case writeExisting:
		return c.action == changeObject || c.action == deleteCollection
	default:
		return c.action != createObject
	}
}

// mayBeOutlasted reports whether a call can go on after the request has ended.
func (c *candidate) mayBeOutlasted() bool { return c.cutOff || c.action == startWatch }

// hasTimeFor reports whether the request's own lengths leave room for a call. No difference of clocks changes that.
func (c *candidate) hasTimeFor(call *Call) bool {
	if c.mayBeOutlasted() {
		return true
	}
	room := c.Length() - c.elsewhere
	// The annotation misses a list that etcd streams.
	if c.hasInEtcd && call.Operation == etcd.OperationRange {
		room = c.inEtcd
	}
	return call.Length() <= room+clockSlack
}

// contains reports whether a call ran during the request, if the clocks differ by no more than slack.
func (c *candidate) contains(call *Call, slack time.Duration) bool {
	startsInside := call.Start >= c.working.Start-int64(slack) && call.Start <= c.working.End+int64(slack)
	return startsInside && (call.End <= c.End+int64(slack) || c.mayBeOutlasted())
}

// isFilledBy reports whether a call explains nearly all of the request's time.
func (c *candidate) isFilledBy(call *Call) bool {
	waited := c.Length() - c.elsewhere
	return call.Length() >= waited-waited/10
}
