package diagnose

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindAPFThrottling = "apf.throttling"

// apfThrottling finds requests that priority and fairness rejects with 429, or keeps in its queues.
type apfThrottling struct {
	ignoresAll
	// throttled is labelled with the priority level, which only HTTP lines show. Its amount counts the 429s.
	throttled *signal
}

func newAPFThrottling(all *signals) *apfThrottling {
	return &apfThrottling{throttled: all.add(15 * time.Second)}
}

func (k *apfThrottling) seeRequest(r *request.Request) bool {
	// Other 429s say why. Those of priority and fairness have no message, or only this one.
	isRejected := r.Status == http.StatusTooManyRequests && (r.StatusMessage == "" || strings.Contains(r.StatusMessage, "Too many requests"))
	wasQueued := r.IsSlow() && r.Cause() == cause.Queue
	if !isRejected && !wasQueued {
		return false
	}
	o := occurrenceOf(r)
	o.label = r.PriorityLevel
	if isRejected {
		o.amount = 1
	}
	k.throttled.add("", o)
	return true
}

func (k *apfThrottling) find(a *analysis) (findings []*finding) {
	for _, e := range a.aboveAfterStart(k.throttled, threshold{count: 10, lasting: 3 * time.Second, perMinute: 12}) {
		f := &finding{kind: kindAPFThrottling, Interval: e.Interval, gravity: 5, size: e.count()}
		// Whatever slows the server down also fills its queues.
		f.deeper = append([]string{kindWebhookSlow, kindEncryptionFailing}, serverKinds...)
		f.what = "Priority and fairness is throttling requests"
		if level := e.topLabel(); level != "" {
			f.what += " at the level " + level
		}
		f.cite(e, "%s.", describeThrottling(e))
		f.nextStep = "See which level is full in the metric apiserver_flowcontrol_rejected_requests_total, and give it more shares or its heaviest client a level of its own."
		k.blameHeaviest(a, f, e)
		f.victims.mergeExcept(&e.victims, f.clientCulprit())
		outrankOverload(a, f)
		findings = append(findings, f)
	}
	return findings
}

func describeThrottling(e *episode) string {
	rejected := e.amount
	queued := e.count() - rejected
	var facts []string
	if rejected > 0 {
		facts = append(facts, words.Plural(rejected, "request")+" got 429")
	}
	if queued > 0 {
		facts = append(facts, words.Plural(queued, "request")+" waited long in a queue")
	}
	return enumerate(facts)
}

// outrankOverload settles which of two findings of one culprit is the incident. It is the throttling
// if more of the others' requests were rejected than slow, because then a priority level is what is full.
func outrankOverload(a *analysis, throttling *finding) {
	for _, f := range a.findings {
		isSameFault := f.kind == kindClientOverload && f.Overlaps(throttling.Interval, 0) && f.clientCulprit() == throttling.clientCulprit()
		if isSameFault && f.size < throttling.victims.total {
			f.deeper = append(f.deeper, kindAPFThrottling)
			throttling.deeper = slices.DeleteFunc(throttling.deeper, func(kind string) bool { return kind == kindClientOverload })
		}
	}
}

// blameHeaviest looks among the clients that were throttled, because a client at another level takes none of their seats.
func (k *apfThrottling) blameHeaviest(a *analysis, f *finding, e *episode) {
	during := a.load.usageDuring(e.Interval)
	wasThrottled := func(c *call) bool { return e.victims.byClient.Count(c.name()) > 0 }
	i := slices.IndexFunc(during.rows, func(row usageRow) bool { return wasThrottled(row.call) })
	if i < 0 {
		return
	}
	heaviest := measureSurge(a.load, during.rows[i].client, e.Interval)
	all := during.total(wasThrottled)
	if heaviest.grown.count < leastSurge || 2*heaviest.grown.busy < all.busy || heaviest.inFlight() < 1 {
		return
	}
	f.inferred = true
	f.blame(clientCulprit, heaviest.name())
	f.what += ", probably because " + heaviest.name() + " fills its level with " + heaviest.describeCalls()
	heaviest.addEvidence(f)
	f.nextStep = "Give " + heaviest.name() + " a priority level of its own, so that only it is throttled, and make it call less."
	f.flowSchema = flowSchemaFor(heaviest)
}

// explain takes the slow requests among those that were rejected, unless they waited on something else.
func (k *apfThrottling) explain(a *analysis, s *slowdown) *finding {
	f := a.accountingFor(s, kindAPFThrottling)
	if f == nil || (len(f.culprits) == 0 && s.waitsOnEtcd()) {
		return nil
	}
	return f
}
