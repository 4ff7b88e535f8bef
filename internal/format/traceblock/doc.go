// Package traceblock turns a block that k8s.io/utils/trace printed into a timed tree.
//
// The apiserver prints a block when an operation was slow. The block is one klog
// entry: an opening line for the root trace, a line for each item, and an END line.
// An item is a step or a nested trace. There have been three formats, shown here
// without the klog header.
//
// # Kubernetes 1.19 and later
//
//	Trace[614]: "Create" url:/api/v1/pods (07-Apr-2026 00:52:12.000) (total time: 1400ms):
//	Trace[614]: ["Call mutating webhook" webhook:a.example 1398ms (00:52:12.002)
//	Trace[614]:  ---"Request completed" 599ms (00:52:12.601)]
//	Trace[614]: ["Create etcd3" key:/pods/a/b 798ms (00:52:12.602)
//	Trace[614]:  ---"Txn call succeeded" 699ms (00:52:13.302)]
//	Trace[614]: ---"Writing http response done" 97ms (00:52:13.399)
//	Trace[614]: [1.4003s] [1.4003s] END
//
// The start is in local time, with no zone. A step begins with "---", and shows its
// length and the time of day at which it ended. A nested trace runs from "[" to "]",
// and shows the time of day at which it started. Its printed length runs to the end
// of the block, so its own end is not in the log and has to be inferred. Below -v=4,
// short items are not printed at all. See items.go, timing.go and ends.go.
//
// # Kubernetes 1.8 to 1.18
//
//	Trace[614]: "List" url:/api/v1/pods (started: 2020-05-05 20:30:10.79 +0000 UTC m=+44.6) (total time: 1.284s):
//	Trace[614]: [900.2ms] [900.1ms] Listing from storage done
//	Trace[614]: [1.2837s] [383.5ms] Writing http response done count:135
//
// The start has a zone, and nothing nests. A step shows the offset at which it ended,
// then its length. The END line is optional. Up to 1.15 there are no fields, and the
// details are part of the name, as in "List /api/v1/pods". See old.go and oldnames.go.
//
// # Kubernetes 1.7 and earlier
//
//	Trace "Create /api/v1/pods" (started 2017-07-12 09:20:11.2 +0200 CEST):
//	[1.1ms] [1.1ms] Conversion done
//	"Create /api/v1/pods" [30.0018s] [30.0007s] END
//
// The steps are the same, but the lines have no number, and only the last line
// shows the total time. See old.go.
package traceblock
