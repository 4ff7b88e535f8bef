package etcdcall

import (
	"strconv"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// maxKey is longer than any key that the apiserver makes of a group, a resource, a namespace and a name.
const maxKey = 1024

// Call is one operation of etcd's server. It shares no memory with its entry.
type Call struct {
	etcd.Call
	// TraceID is the trace that the call has if it joins no request.
	TraceID [16]byte
	SpanID  [8]byte
	// Member stands for the log that has the call. Only lines of one log are paired.
	Member string
}

// New returns the call that one line of a member's log shows.
// Its ids are a function of the line alone, and a contract between versions.
func New(line etcd.Call, member string) Call {
	eventName := etcd.Trace
	if line.HasStats {
		eventName = etcd.SlowRequest
	}
	// The key is left out, so that a processor can mask it without changing the ids.
	digest := id.Of(eventName, line.Operation, strconv.FormatInt(line.Number, 10),
		strconv.FormatInt(line.Start, 10), strconv.FormatInt(line.End, 10))
	line.Operation = clip.Copy(line.Operation, clip.Short)
	line.Key = clip.Copy(line.Key, maxKey)
	line.RangeEnd = clip.Copy(line.RangeEnd, maxKey)
	line.Step = clip.Copy(line.Step, clip.Name)
	return Call{Call: line, TraceID: digest.Trace(), SpanID: digest.Span(), Member: member}
}

// Name returns the name of the call's span.
func (c *Call) Name() string {
	if c.Operation == "" {
		return etcd.Service
	}
	return etcd.Service + " " + c.Operation
}

// StorageKey returns the key as a Trace block prints it, which is without the apiserver's prefix.
func (c *Call) StorageKey() string {
	key, _ := cutEtcdPrefix(c.Key)
	return key
}
