package etcdcall

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

const (
	// shortestCall is etcd's threshold for a trace. A call below it is logged only with unusual flags, and joins no request.
	shortestCall = 100 * time.Millisecond
	// streamSetUp is how soon after its start a watch or a stream makes its one call.
	streamSetUp = time.Second
	// maxStorageSpans bounds what is kept of one block.
	maxStorageSpans = 8
)

// action is what a request does, as far as that decides which calls it can make.
type action uint8

const (
	getObject action = iota
	listObjects
	createObject
	// changeObject is an update, a patch, a deletion, or a write to a subresource such as an eviction.
	changeObject
	deleteCollection
	// startWatch is a watch that begins at the latest revision, for which it asks etcd.
	startWatch
	// openStream is a request such as exec, which reads its object once and then lasts.
	openStream
)

// evidence is what one part says of the calls that its request can have made. It shares no memory with the part.
type evidence struct {
	object
	clock.Interval
	cluster string
	traceID [16]byte
	// spanID is that of the part's root span, and sent says that the span has been sent.
	spanID [8]byte
	sent   bool
	kind   request.Kind

	action action
	// counted says that the request is known only from a summary, which does not name its object.
	counted bool
	// cutOff says that the request may have stopped waiting for a call, which etcd then finishes later.
	cutOff bool
	// fromCache says that the client asked for any version, which the watch cache gives without etcd.
	fromCache bool
	// elsewhere is time that the request is known to have spent in a queue or on webhooks.
	elsewhere time.Duration
	// inEtcd is the time of all of a read's calls, if hasInEtcd.
	hasInEtcd bool
	inEtcd    time.Duration
	storage   []storageSpan

	arrived time.Time
}

// storageSpan is a trace of the etcd store or of the watch cache.
type storageSpan struct {
	clock.Interval
	// index is its place among the spans of its block.
	index int
}

// CanHoldCall reports whether a part lasted long enough to matter. It needs only the part's times.
func CanHoldCall(part *request.Part) bool {
	return part.IsTimed() && part.Length() >= shortestCall-clockSlack
}

// readEvidence reports whether a part's request can have called etcd.
func readEvidence(part *request.Part) (*evidence, bool) {
	e := evidence{Interval: part.Interval, kind: part.Kind}
	var callsEtcd bool
	if part.Kind == request.SideBlock {
		callsEtcd = e.readStorageBlock(part)
	} else {
		callsEtcd = e.readTarget(part)
	}
	if !callsEtcd {
		return nil, false
	}
	e.group = clip.Copy(e.group, clip.Long)
	e.resource = clip.Copy(e.resource, clip.Short)
	e.namespace = clip.Copy(e.namespace, clip.Short)
	e.name = clip.Copy(e.name, clip.Long)
	e.traceID, _ = part.IDs()
	if part.Block == nil {
		e.readOutcome(part)
	} else {
		e.readSpans(part.Spans(nil))
	}
	return new(e), true
}

// countedEvidence describes a request that a summary counts, which is a read or the renewal of a lease.
func countedEvidence(part *request.Part) *evidence {
	e := &evidence{Interval: part.Interval, kind: part.Kind, counted: true, action: changeObject}
	e.group = clip.Copy(part.Group, clip.Long)
	e.resource = clip.Copy(part.Resource, clip.Short)
	switch part.Verb {
	case "get":
		e.action = getObject
	case "list":
		e.action = listObjects
	}
	digest := id.Of(part.Verb, part.Resource, strconv.FormatInt(part.Start, 10), strconv.FormatInt(part.End, 10))
	e.traceID = digest.Trace()
	e.spanID = digest.Span()
	return e
}

func (e *evidence) readTarget(part *request.Part) (callsEtcd bool) {
	e.object = objectOfTarget(&part.Target)
	e.action = actionOf(part)
	if e.action == startWatch {
		version, _ := part.Parameter("resourceVersion")
		initialEvents, _ := part.Parameter("sendInitialEvents")
		return e.resource != "" && (version == "" || initialEvents == "true")
	}
	return e.resource != ""
}

func actionOf(part *request.Part) action {
	isWatch := part.LongRunning && part.Subresource == ""
	switch {
	case isWatch, strings.EqualFold(part.Verb, "watch"):
		return startWatch
	case part.LongRunning:
		return openStream
	case strings.EqualFold(part.Verb, "list"), part.Method == http.MethodGet && part.Name == "":
		return listObjects
	case part.Method == http.MethodGet:
		return getObject
	case part.Method == http.MethodPost && part.Subresource == "":
		return createObject
	case part.Method == http.MethodDelete && part.Name == "":
		return deleteCollection
	}
	return changeObject
}

// readStorageBlock reads a block that the etcd store printed apart from any handler.
func (e *evidence) readStorageBlock(part *request.Part) (callsEtcd bool) {
	root := &part.Block.Root
	switch {
	case root.IsUpdate():
		e.action = changeObject
	case !root.IsEtcd():
		return false
	case strings.HasPrefix(root.Name, "Create"):
		e.action = createObject
	case root.IsEtcdList():
		e.action = listObjects
	default:
		e.action = getObject
	}
	e.object = objectOfKey(root.Fields.Get("key"), e.action == listObjects)
	return e.resource != ""
}

func (e *evidence) readOutcome(part *request.Part) {
	e.cutOff = part.Status == 0 || part.Status >= http.StatusInternalServerError
	version, _ := part.Parameter("resourceVersion")
	// Events have no watch cache.
	e.fromCache = version == "0" && e.isRead() && e.resource != "events"

	layers := request.LayersOf(part)
	e.elsewhere = layers.Queue + layers.Mutating + layers.Validating
	// The annotation misses the wait of many writes, but not that of reads.
	e.hasInEtcd = layers.Annotated && e.isRead()
	e.inEtcd = layers.Etcd
}

func (e *evidence) readSpans(spans []request.Span) {
	e.cutOff = spans[0].Failed
	for i := range spans {
		span := &spans[i]
		switch {
		case span.Node.IsStorage() && len(e.storage) < maxStorageSpans:
			e.storage = append(e.storage, storageSpan{Interval: span.Interval, index: i})
		case span.Name == "Request completed" && spans[span.Parent].Node.IsWebhook():
			// Webhooks can be called in parallel, so their times must not be added.
			e.elsewhere = max(e.elsewhere, span.Length())
		}
	}
}

// workingTime returns the time within an interval at which the request can begin a call.
func (e *evidence) workingTime(within clock.Interval) clock.Interval {
	if e.action == startWatch || e.action == openStream {
		within.End = min(within.End, within.Start+int64(streamSetUp))
	}
	return within
}

func (e *evidence) isRead() bool { return e.action == getObject || e.action == listObjects }
