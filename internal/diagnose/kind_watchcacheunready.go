package diagnose

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const kindWatchCacheUnready = "watch_cache.unready"

// watchCacheUnready finds watch caches that are reset again and again, or stay empty:
//
//	Terminating all watchers from cacher widgets.example.io
//	429 storage is (re)initializing
type watchCacheUnready struct {
	// trouble has the resource as its subject.
	trouble *signal
}

func newWatchCacheUnready(all *signals) *watchCacheUnready {
	return &watchCacheUnready{trouble: all.add(time.Minute)}
}

func (k *watchCacheUnready) seeProblem(p *problem) bool {
	if p.Event != event.WatchCacheTerminated && p.Event != event.WatchCacheFailed {
		return false
	}
	resource := operation{resource: p.Detail(attr.Resource).Text, group: p.Detail(attr.APIGroup).Text}
	k.trouble.add(cmp.Or(resource.target(), p.Detail(attr.StorageType).Text), p.occurrence())
	return false // Its error can be a timeout of etcd.
}

func (k *watchCacheUnready) seeRequest(r *request.Request) bool {
	if r.Status != http.StatusTooManyRequests || !strings.HasPrefix(r.StatusMessage, "storage is (re)initializing") {
		return false
	}
	k.trouble.add(operationOf(r).target(), occurrenceOf(r))
	return true
}

// find leaves out the reset or two that come with every change of a CustomResourceDefinition.
func (k *watchCacheUnready) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.trouble, threshold{count: 10, lasting: 10 * time.Second, perMinute: 3}) {
		f := newFinding(kindWatchCacheUnready, 3, e)
		f.deeper = append([]string{kindEncryptionFailing, kindWebhookFailing}, serverKinds...)
		f.what = "The watch cache of " + cmp.Or(e.subject, "a resource") + " does not stay ready, so its watchers must list again"
		if strings.Contains(e.example.text, ": ") {
			f.what = because(f.what, e.reason())
			f.quoteReason(e, "reset")
		} else {
			f.quote(e, "reset")
		}
		f.nextStep = "Find what resets it: a controller that keeps rewriting the CustomResourceDefinition, an object that cannot be decoded, or watches on etcd that break."
		findings = append(findings, f)
	}
	return findings
}

func (k *watchCacheUnready) explain(a *analysis, s *slowdown) *finding {
	if !s.mostlyWaitedOn(cause.Cache) {
		return nil
	}
	return a.accountingFor(s, kindWatchCacheUnready)
}
