package diagnose

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const kindClientRetryLoop = "client.retry_loop"

// clientRetryLoop finds a client that repeats a refused call many times a second.
type clientRetryLoop struct {
	ignoresAll
	// refusals has one process and one call as its subject. It is labelled with the operation.
	refusals *signal
}

func newClientRetryLoop() *clientRetryLoop {
	return &clientRetryLoop{refusals: newSignal(3 * time.Second)}
}

// retryAdvice is the next step for each status that a client should not retry at once.
var retryAdvice = map[int]string{
	http.StatusForbidden:           "Grant the permission that the message names, or stop the client from asking; and make it back off.",
	http.StatusNotFound:            "Create the object, or correct the client's setting that names it; and make the client watch for it or back off.",
	http.StatusConflict:            "Make the client read the object again before it updates it, or use a patch; and make it back off.",
	http.StatusUnprocessableEntity: "Correct the object that the client sends, as the message says; and make it back off.",
}

// subjectSeparator joins the parts of a subject. A request cannot hold it.
const subjectSeparator = "\x00"

func (k *clientRetryLoop) seeRequest(r *request.Request) bool {
	if retryAdvice[r.Status] == "" {
		return false
	}
	// Controllers get 404 and 409 for many objects all day. A client that is forbidden gets 403 for whatever it tries.
	call := ""
	if r.Status != http.StatusForbidden {
		call = r.Verb + " " + r.Resource + " " + r.Namespace + "/" + r.Object
	}
	o := occurrenceOf(r)
	o.label = operationOf(r).String()
	if r.Status != http.StatusForbidden && r.Object != "" {
		o.label += " " + strings.TrimPrefix(r.Namespace+"/"+r.Object, "/")
	}
	// The user and the address keep apart the many nodes or pods that are one client.
	k.refusals.add(strings.Join([]string{strconv.Itoa(r.Status), r.User, r.Address, r.Agent, call}, subjectSeparator), o)
	return false
}

func (k *clientRetryLoop) find(a *analysis) (findings []*finding) {
	const leastPerMinute = 5 * 60
	for _, e := range a.above(k.refusals, threshold{count: 50, lasting: 5 * time.Second, perMinute: leastPerMinute}) {
		// Even an excerpt must show a rate, because each refusal by itself is ordinary.
		if e.count() < 10 || e.perMinute() < leastPerMinute/2 || a.servers.isPassingAtStart(e.Interval) {
			continue
		}
		statusText, _, _ := strings.Cut(e.subject, subjectSeparator)
		status, _ := strconv.Atoi(statusText)
		name := "A client"
		if clients := e.victims.list(); len(clients) > 0 {
			name = clients[0].Name
		}
		f := &finding{kind: kindClientRetryLoop, Interval: e.Interval, gravity: 2, size: e.count(), nextStep: retryAdvice[status]}
		if name != "A client" {
			f.blame(clientCulprit, name)
		}
		f.what = fmt.Sprintf("%s repeats %s %.0f times a second, and gets %d %s each time",
			name, listNames(e.labels.Counts(maxLabels)), e.perMinute()/60, status, http.StatusText(status))
		f.what = because(f.what, clip.Ends(e.example.text, quoteBytes))
		f.quote(e, "refused request")
		findings = append(findings, f)
	}
	return findings
}
