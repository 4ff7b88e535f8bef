package report

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/profile"
)

// etcdErrors counts the failures that etcd answered with, by error type.
type etcdErrors map[string]*etcdErrorLines

// etcdErrorLines counts the lines of one error type by who wrote them. An error is logged again
// at each layer that it passes on its way up, and a version or a filter can leave out any layer.
type etcdErrorLines struct {
	// client is etcd's client, which sees every call but no watch.
	client int64
	// handler is the code that answers a request, and caller the controller that sent it.
	handler int64
	caller  int64
	// background is work that calls etcd with no request.
	background int64
	// initialList is the read with which a watch starts, and cache the watch cache that asked for it.
	initialList int64
	cache       int64
	// watch is the storage's watch on etcd, and informer the one who reads it.
	watch    int64
	informer int64
}

// failures is the least number of failures that explains all the lines.
func (l *etcdErrorLines) failures() int64 {
	requests := max(l.handler, l.caller)
	calls := max(l.client, requests+l.background+max(l.initialList, l.cache))
	return calls + max(l.watch, l.informer)
}

func (all etcdErrors) add(e *entry) {
	answer, isEtcds := strings.CutPrefix(e.errorType(), "etcd_")
	if !isEtcds {
		return
	}
	lines := all[answer]
	if lines == nil {
		lines = &etcdErrorLines{}
		all[strings.Clone(answer)] = lines
	}
	switch e.Event {
	case event.EtcdCallRetried:
		if !isLaterAttempt(e) {
			lines.client++
		}
	case event.RequestInternalError:
		lines.handler++
	case event.EtcdCompactionFailed, event.LeasePeerUpdateFailed:
		lines.background++
	case event.EtcdWatchSyncFailed:
		lines.initialList++
	case event.WatchCacheFailed:
		lines.cache++
	case event.LeaseUpdatePostponed:
		// It sums up attempts that were each logged.
	case event.EtcdWatchFailed:
		lines.watch++
	case event.InformerWatchEnded:
		lines.informer++
	default:
		lines.caller++
	}
}

// isLaterAttempt reports whether etcd's client has logged this call before. It numbers the attempts from 0.
func isLaterAttempt(e *entry) bool {
	for _, pair := range e.Pairs {
		if pair.Key == "attempt" {
			return pair.Value != "0"
		}
	}
	return false
}

// counts names each answer in words, the most frequent first.
func (all etcdErrors) counts() []Count {
	answers := profile.NewCounter(maxErrorTypes)
	for answer, lines := range all {
		// A log that begins among the retries of a call still shows one failure.
		answers.Add(strings.ReplaceAll(answer, "_", " "), max(lines.failures(), 1))
	}
	return answers.Counts(maxErrorTypes)
}
