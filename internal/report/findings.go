package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/request/cause"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

const (
	noSlowRequest     = "No slow request is in this log."
	noMatchingRequest = "No request matches the filters."
)

var causePhrases = map[string]string{
	cause.Etcd.String():     "waited on etcd",
	cause.Webhook.String():  "waited on a webhook",
	cause.Cache.String():    "waited on the watch cache",
	cause.Response.String(): "waited on the response",
	cause.Queue.String():    "waited in the priority queue",
	cause.Auth.String():     "waited on authentication or authorization",
}

// waitPhrase says where some requests or blocks waited. An incident can
// explain an unknown cause, so its phrase speaks only of their own entries.
func waitPhrase(name string, count int64) string {
	switch {
	case name != cause.Unknown.String():
		return causePhrases[name]
	case count == 1:
		return "waited in a layer that its own entries do not name"
	}
	return "waited in a layer that their own entries do not name"
}

// findings answers "what was slow, for whom, and why?" in sentences. There is always a first one.
func findings(r *Report) []string {
	if r.Entries == 0 && r.Profile.Count == 0 {
		return []string{noEntriesFinding(r)}
	}
	all := []string{slowFinding(r), whoFinding(r), stallFinding(r), etcdFinding(r), failureFinding(r), fatalFinding(r)}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

func noEntriesFinding(r *Report) string {
	if r.isNarrowed {
		return noMatchingRequest
	}
	if r.hasOnlyEtcdLog() {
		return "Only etcd's log was read. For figures on requests, add the log of " + r.Service + " or the audit log."
	}
	return "The log holds no entries of " + r.Service + "."
}

func slowFinding(r *Report) string {
	var requests, blocks []string
	for _, c := range r.Causes {
		if c.Requests > 0 {
			requests = append(requests, words.Number(c.Requests)+" "+waitPhrase(c.Cause, c.Requests))
		}
		if c.UnattachedBlocks > 0 {
			blocks = append(blocks, words.Number(c.UnattachedBlocks)+" "+waitPhrase(c.Cause, c.UnattachedBlocks))
		}
	}
	finding := noSlowRequest
	switch {
	case r.SlowRequests > 0:
		finding = words.Plural(r.SlowRequests, "slow request") + ": " + strings.Join(requests, ", ") + "."
	case r.hasRequestsWithoutLength && r.Profile.Count == 0:
		finding = "The audit events show no lengths, so no request is counted. `apiserverlog requests` lists them."
	case r.isNarrowed && r.Profile.Count == 0:
		finding = noMatchingRequest
	case r.isNarrowed:
		finding = "The filters choose " + words.Plural(r.Profile.Count, "request") + ", and none is slow."
	}
	// In old versions, the blocks that name no request are what shows the cause.
	if r.UnattachedBlocks > 0 && 4*r.UnattachedBlocks >= r.SlowRequests {
		finding += " Also " + words.Plural(r.UnattachedBlocks, "unattached block") + ": " + strings.Join(blocks, ", ") + "."
	}
	return finding
}

func whoFinding(r *Report) string {
	var parts []string
	add := func(kind string, shares []Share) {
		if len(shares) > 0 && shares[0].Name != unknownName {
			parts = append(parts, fmt.Sprintf("%s %s %s", words.Seconds(shares[0].Seconds), kind, shares[0].Name))
		}
	}
	add("by client", r.Clients)
	add("on", r.Resources)
	add("behind webhook", r.SlowWebhooks)
	if len(parts) == 0 {
		return ""
	}
	return "Most time in slow requests: " + strings.Join(parts, ", ") + "."
}

func stallFinding(r *Report) string {
	if len(r.Stalls) == 0 {
		return ""
	}
	worst := r.Stalls[0]
	lead := "1 stall:"
	if r.StallCount > 1 {
		lead = words.Plural(r.StallCount, "stall") + "; in the worst,"
	}
	waited := cmp.Or(causePhrases[worst.Cause], "waited together")
	finding := fmt.Sprintf("%s %s %s, over %s until %s.", lead, worst.Size(), waited, words.Seconds(worst.Seconds), r.Clock(worst.End))
	var duringEtcd int64
	for _, one := range r.Stalls {
		if one.During == cause.Etcd.String() {
			duringEtcd += one.Requests
		}
	}
	if duringEtcd > 0 {
		finding += " " + words.Plural(duringEtcd, "request") + " whose own entries name no layer stalled at the same time as etcd."
	}
	return finding
}

// etcdFinding lifts what etcd itself answered out of the list of errors.
func etcdFinding(r *Report) string {
	if len(r.etcdErrors) == 0 {
		return ""
	}
	return "Errors from etcd: " + words.Counts(r.etcdErrors, 3) + "."
}

func fatalFinding(r *Report) string {
	if r.FatalErrors == 0 {
		return ""
	}
	finding := words.Plural(r.FatalErrors, "fatal error")
	last := r.LastFatalError
	if r.FatalErrors > 1 {
		finding += ", the last"
	}
	if !last.Time.IsZero() {
		finding += " at " + r.Clock(last.Time)
	}
	return finding + ": " + last.Message
}

func failureFinding(r *Report) string {
	var open, closed, openCalls, closedCalls int64
	for _, w := range r.Webhooks {
		open += min(w.FailedOpen, 1)
		closed += min(w.FailedClosed, 1)
		openCalls += w.FailedOpen
		closedCalls += w.FailedClosed
	}
	var parts []string
	add := func(n int64, noun, rest string) {
		if n > 0 {
			parts = append(parts, words.Plural(n, noun)+rest)
		}
	}
	add(r.Crashes, "crash", "")
	add(open, "webhook", " failed open ("+words.Plural(openCalls, "call")+")")
	add(closed, "webhook", " failed closed ("+words.Plural(closedCalls, "call")+")")
	add(r.FailedRequests, "request", " ended with 5xx")
	add(r.ThrottledRequests, "request", " got 429")
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, ", ") + "."
}
