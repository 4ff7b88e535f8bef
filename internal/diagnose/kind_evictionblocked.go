package diagnose

import (
	"net/http"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request"
)

const kindEvictionBlocked = "eviction.blocked"

// evictionBlocked finds evictions that a disruption budget refuses. They get 429, but are not throttled:
//
//	Cannot evict pod as it would violate the pod's disruption budget.
type evictionBlocked struct {
	ignoresAll
	// refusals has the pod as its subject.
	refusals *signal
}

func newEvictionBlocked(all *signals) *evictionBlocked {
	return &evictionBlocked{refusals: all.add(2 * time.Minute)}
}

func (k *evictionBlocked) seeRequest(r *request.Request) bool {
	if r.Status != http.StatusTooManyRequests || r.Resource != "pods/eviction" {
		return false
	}
	k.refusals.add(r.Namespace+"/"+r.Object, occurrenceOf(r))
	return true
}

// find leaves out the minute or two for which every drain waits for a pod's replacement.
func (k *evictionBlocked) find(a *analysis) (findings []*finding) {
	for _, e := range a.above(k.refusals, threshold{count: 5, lasting: 3 * time.Minute}) {
		f := newFinding(kindEvictionBlocked, 1.5, e)
		f.what = "A disruption budget blocks the eviction of the pod " + e.subject + ", which is why it gets 429; nothing is throttled"
		if !strings.Contains(e.example.text, "disruption budget") {
			f.inferred = true
			f.deeper = []string{kindAPFThrottling}
			f.what = "A disruption budget probably blocks the eviction of the pod " + e.subject + ", which gets 429 again and again"
		}
		f.quote(e, "refused eviction")
		f.nextStep = "Run kubectl get pdb in that namespace, and see why it allows no disruption: too few replicas, or pods that are not ready."
		findings = append(findings, f)
	}
	return findings
}
