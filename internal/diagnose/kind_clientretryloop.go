package diagnose

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const kindClientRetryLoop = "client.retry_loop"

// loopStatuses are those that a client should not retry at once.
var loopStatuses = []int{http.StatusForbidden, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}

// clientRetryLoop finds a client that repeats a refused call many times a second. All its signals are labelled with the operation.
type clientRetryLoop struct {
	ignoresAll
	// byStatus has one process and one call as the subject of each signal.
	byStatus map[int]*signal
	// forbidden has the client as its subject. It shows many pods or nodes that are each refused only now and then.
	forbidden *signal
}

func newClientRetryLoop(all *signals) *clientRetryLoop {
	const gap = 3 * time.Second
	k := &clientRetryLoop{byStatus: map[int]*signal{}, forbidden: all.add(gap)}
	for _, status := range loopStatuses {
		k.byStatus[status] = all.add(gap)
	}
	return k
}

func (k *clientRetryLoop) seeRequest(r *request.Request) bool {
	refusals := k.byStatus[r.Status]
	if refusals == nil {
		return false
	}
	o := occurrenceOf(r)
	o.label = operationOf(r).String()
	// The user and the address keep apart the many nodes or pods that are one client.
	process := r.User + " " + r.Address + " " + r.Agent
	if r.Status == http.StatusForbidden {
		// A client that is forbidden gets 403 for whatever it tries.
		refusals.add(process, o)
		k.forbidden.add(clientOf(r).name(), o)
		return false
	}
	// Controllers get 404 and 409 for many objects all day, so only one object's count.
	if r.Object != "" {
		o.label += " " + strings.TrimPrefix(r.Namespace+"/"+r.Object, "/")
	}
	refusals.add(process+" "+r.Namespace+" "+o.label, o)
	return false
}

func (k *clientRetryLoop) find(a *analysis) (findings []*finding) {
	herds := slices.DeleteFunc(loopsIn(a, k.forbidden), func(e *episode) bool { return !isMostlyRefused(a.load, e) })
	for _, e := range herds {
		findings = append(findings, describeLoop(e, http.StatusForbidden))
	}
	for _, status := range loopStatuses {
		for _, e := range loopsIn(a, k.byStatus[status]) {
			isInHerd := slices.ContainsFunc(herds, func(herd *episode) bool { return herd.subject == clientIn(e) && herd.Overlaps(e.Interval, 0) })
			if status != http.StatusForbidden || !isInHerd {
				findings = append(findings, describeLoop(e, status))
			}
		}
	}
	return findings
}

func loopsIn(a *analysis, refusals *signal) []*episode {
	const leastPerMinute = 5 * 60
	loops := a.aboveAfterStart(refusals, threshold{count: 50, lasting: 5 * time.Second, perMinute: leastPerMinute})
	// Even an excerpt must show a rate, because each refusal by itself is ordinary.
	return slices.DeleteFunc(loops, func(e *episode) bool { return e.count() < 10 || e.perMinute() < leastPerMinute/2 })
}

// isMostlyRefused compares a client's refusals with how often it makes those calls. The kubelets of a
// large cluster get several 403s a second for pods that have just gone, among far more calls that succeed.
func isMostlyRefused(l *load, e *episode) bool {
	var calls int64
	for _, c := range l.calls {
		if c.name() == e.subject && e.labels.Count(c.String()) > 0 {
			calls += c.count
		}
	}
	usualPerMinute := float64(calls) / max(l.covered.Length(), time.Second).Minutes()
	return 2*e.perMinute() >= usualPerMinute
}

// clientIn returns the one client whose requests an episode holds, or "".
func clientIn(e *episode) string {
	clients := e.victims.list()
	if len(clients) == 0 {
		return ""
	}
	return clients[0].Name
}

func describeLoop(e *episode, status int) *finding {
	f := &finding{kind: kindClientRetryLoop, Interval: e.Interval, gravity: 2, size: e.count(), nextStep: retryAdvice(status, e.example.text)}
	f.blame(clientCulprit, clientIn(e))
	who := cmp.Or(clientIn(e), "A client")
	if nodes := len(e.victims.nodes); nodes > 1 {
		who += ", on " + words.Plural(int64(nodes), "node") + ","
	}
	f.what = fmt.Sprintf("%s repeats %s %.0f times a second, and gets %d %s each time",
		who, listNames(e.labels.Counts(maxLabels)), e.perMinute()/60, status, http.StatusText(status))
	f.what = because(f.what, clip.Ends(e.example.text, quoteBytes))
	f.quote(e, "refused request")
	return f
}

// retryAdvice goes by the message too, because admission answers with 403 just as authorization does.
func retryAdvice(status int, message string) string {
	switch {
	case status == http.StatusNotFound:
		return "Create the object, or correct the client's setting that names it; and make the client watch for it or back off."
	case status == http.StatusConflict && strings.HasSuffix(message, "already exists"):
		return "Make the client look for the object before it creates it, or use server-side apply; and make it back off."
	case status == http.StatusConflict:
		return "Make the client read the object again before it updates it, or use a patch; and make it back off."
	case status == http.StatusUnprocessableEntity:
		return "Correct the object that the client sends, as the message says; and make it back off."
	case strings.Contains(message, "exceeded quota"):
		return "Raise the ResourceQuota that the message names, or free some of it; and make the client back off."
	case strings.Contains(message, "because it is being terminated"):
		return "Stop the client from creating objects in that namespace, and see what keeps the namespace from being deleted."
	case message == "", strings.Contains(message, `User "`):
		return "Grant the permission that it lacks, or stop the client from asking; and make it back off."
	}
	return "Change the request or the admission rule that the message names; and make the client back off."
}
