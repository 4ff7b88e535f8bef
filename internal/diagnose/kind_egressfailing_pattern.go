package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// The ways in which a call fails before it reaches anything.
const (
	noRoute        = "no route"
	noAnswerToDial = "dial timeout"
	proxyDown      = "proxy down"
)

// egressByPattern finds webhooks and APIServices that have nothing in common but the network, and fail together:
//
//	failed calling webhook "a.example.com": ... dial tcp 10.96.0.5:443: connect: no route to host
//
// It claims nothing. Each backend's own finding becomes its evidence.
type egressByPattern struct {
	ignoresAll
	// byError has a signal for each way to fail, whose subjects are the webhooks and APIServices.
	byError map[string]*signal
}

func newEgressByPattern(all *signals) *egressByPattern {
	const gap = 2 * time.Minute
	return &egressByPattern{byError: map[string]*signal{noRoute: all.add(gap), noAnswerToDial: all.add(gap), proxyDown: all.add(gap)}}
}

// networkErrorIn leaves out a call that timed out after it had connected, and one that a pod refused.
func networkErrorIn(text string) string {
	switch {
	case says(text, ": connect: no route to host", ": connect: network is unreachable"):
		return noRoute
	case says(text, ": i/o timeout") && says(text, "dial tcp "), says(text, "request canceled while waiting for connection (Client.Timeout"):
		return noAnswerToDial
	case says(text, ": connect: connection refused") && callIn(text).isThroughLocalProxy():
		return proxyDown
	}
	return ""
}

func (k *egressByPattern) seeProblem(p *problem) bool {
	name := webhookIn(p.text)
	if p.Event == event.APIServiceUnavailable {
		name = p.Detail(apiServiceKey).Text
	}
	k.add(name, p.occurrence())
	return false
}

func (k *egressByPattern) seeRequest(r *request.Request) bool {
	o := occurrenceOf(r)
	o.victim = nil // The webhook's own finding counts it.
	k.add(webhookIn(serverError(r)), o)
	return false
}

// webhookIn names the admission or conversion webhook of a failed call, or returns "".
func webhookIn(text string) string {
	if group, _ := conversionIn(text); group != "" {
		return conversionName(group)
	}
	return failedWebhookIn(text)
}

func (k *egressByPattern) add(name string, o occurrence) {
	if name == "" {
		return
	}
	if into := k.byError[networkErrorIn(o.text)]; into != nil {
		into.add(name, o)
	}
}

func (k *egressByPattern) find(a *analysis) (findings []*finding) {
	for _, networkError := range [...]string{noRoute, noAnswerToDial, proxyDown} {
		backends := a.above(k.byError[networkError], threshold{count: 2})
		for len(backends) > 0 {
			together := beganWith(backends[0], backends)
			if !areUnrelated(together) {
				backends = backends[1:]
				continue
			}
			// Those that were first called later in the outage belong to it too.
			whole := mergeAll(together)
			together = take(&backends, func(e *episode) bool { return e.Overlaps(whole.Interval, 0) })
			if a.passes(whole, threshold{count: 10}) && !a.servers.isPassingAtStart(whole.Interval) {
				findings = append(findings, describeLostNetwork(a, networkError, together))
			}
		}
	}
	return findings
}

// beganWith returns the episodes that began soon after the first, while it went on.
func beganWith(first *episode, episodes []*episode) []*episode {
	return slices.DeleteFunc(slices.Clone(episodes), func(e *episode) bool {
		return e.Start > first.Start+int64(2*time.Minute) || !e.Overlaps(first.Interval, 10*time.Second)
	})
}

// areUnrelated reports whether there are three backends or more. One service can have many webhooks, and many pods.
func areUnrelated(episodes []*episode) bool {
	hosts := map[string]bool{}
	backends := map[string]bool{}
	for _, e := range episodes {
		called := callIn(e.example.text)
		hosts[called.host] = true
		if called.isThroughLocalProxy() {
			called.address = ""
		}
		backends[cmp.Or(called.address, called.host)] = true
	}
	return len(backends) >= 3 && len(hosts) >= 2
}

func describeLostNetwork(a *analysis, networkError string, backends []*episode) *finding {
	whole := mergeAll(backends)
	f := newFinding(kindEgressFailing, 5, whole)
	f.inferred = true
	for _, e := range backends {
		whole.labels.Add(e.subject, e.count())
	}
	what := "The control plane probably cannot reach the pod network"
	f.nextStep = "Check the network plugin and kube-proxy on the control-plane nodes, and the routes and firewall between them and the other nodes." +
		" If these backends all run on one node, check that node."
	if networkError == proxyDown {
		proxy := callIn(whole.example.text).address
		what += ", because its egress proxy at " + proxy + " is down"
		f.nextStep = "Check the program that listens on " + proxy + " beside the apiserver. In k3s and RKE2 it is the server process."
	}
	f.what = because(what+": calls to several webhooks or APIServices fail together", whole.reason())
	f.quoteReason(whole, "failed call")
	f.note("These fail behind it: %s.", words.Counts(whole.labels.Counts(maxLabels), 5))
	f.discountIfBrief(a)
	return f
}
