package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// blocksNeedVerbosity is the first minor version that prints Trace blocks only at -v=2.
const blocksNeedVerbosity = 31

var causePhrases = map[string]string{
	cause.Etcd.String():     "waited on etcd",
	cause.Webhook.String():  "waited on a webhook",
	cause.Cache.String():    "waited on the watch cache",
	cause.Response.String(): "waited on the response",
	cause.Queue.String():    "waited in the priority queue",
	cause.Auth.String():     "waited on authentication or authorization",
	cause.Unknown.String():  "had no visible cause",
}

// findings answers "what was slow, for whom, and why?" in sentences. There is always a first one.
func findings(r *Report) []string {
	if r.Entries == 0 {
		return []string{"The log holds no entries of " + r.Service + "."}
	}
	all := []string{slowFinding(r), whoFinding(r), stallFinding(r), etcdFinding(r), failureFinding(r), fatalFinding(r)}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

func slowFinding(r *Report) string {
	var requests, blocks []string
	for _, c := range r.Causes {
		if c.Requests > 0 {
			requests = append(requests, formatCount(c.Requests)+" "+causePhrases[c.Cause])
		}
		if c.UnattachedBlocks > 0 {
			blocks = append(blocks, formatCount(c.UnattachedBlocks)+" "+causePhrases[c.Cause])
		}
	}
	finding := "No slow request is in this log."
	if r.SlowRequests > 0 {
		finding = plural(r.SlowRequests, "slow request") + ": " + strings.Join(requests, ", ") + "."
	}
	// In old versions, the blocks that name no request are what shows the cause.
	if r.UnattachedBlocks > 0 && 4*r.UnattachedBlocks >= r.SlowRequests {
		finding += " Also " + plural(r.UnattachedBlocks, "unattached block") + ": " + strings.Join(blocks, ", ") + "."
	}
	return finding
}

func whoFinding(r *Report) string {
	var parts []string
	add := func(kind string, shares []Share) {
		if len(shares) > 0 && shares[0].Name != unknownName {
			parts = append(parts, fmt.Sprintf("%s %s %s", formatSeconds(shares[0].Seconds), kind, shares[0].Name))
		}
	}
	add("by client", r.Clients)
	add("on", r.Resources)
	add("behind webhook", r.SlowWebhooks)
	if len(parts) == 0 {
		return ""
	}
	return "Most time lost: " + strings.Join(parts, ", ") + "."
}

func stallFinding(r *Report) string {
	if len(r.Stalls) == 0 {
		return ""
	}
	worst, lead := r.Stalls[0], "1 stall:"
	if r.StallCount > 1 {
		lead = plural(r.StallCount, "stall") + "; in the worst,"
	}
	finding := fmt.Sprintf("%s %s %s, over %s until %s.", lead, worst.size(), causePhrases[worst.Cause], formatSeconds(worst.Seconds), r.clock(worst.End))
	var duringEtcd int64
	for _, one := range r.Stalls {
		if one.During == cause.Etcd.String() {
			duringEtcd += one.Requests
		}
	}
	if duringEtcd > 0 {
		finding += " " + plural(duringEtcd, "request") + " with no visible cause stalled at the same time as etcd."
	}
	return finding
}

// etcdFinding lifts what etcd itself answered out of the list of errors.
func etcdFinding(r *Report) string {
	answers := newCounter(maxErrorTypes)
	for _, p := range r.Problems {
		for _, t := range p.ErrorTypes {
			if answer, ok := strings.CutPrefix(t.Name, "etcd_"); ok {
				answers.add(strings.ReplaceAll(answer, "_", " "), t.Count)
			}
		}
	}
	if len(answers.rows) == 0 {
		return ""
	}
	return "Errors from etcd: " + listCounts(answers.counts(maxErrorTypes), 3) + "."
}

func fatalFinding(r *Report) string {
	if r.FatalErrors == 0 {
		return ""
	}
	finding, last := plural(r.FatalErrors, "fatal error"), r.LastFatalError
	if r.FatalErrors > 1 {
		finding += ", the last"
	}
	if !last.Time.IsZero() {
		finding += " at " + r.clock(last.Time)
	}
	return finding + ": " + last.Message
}

func failureFinding(r *Report) string {
	var open, closed, openCalls, closedCalls int64
	for _, w := range r.Webhooks {
		open, closed = open+min(w.FailedOpen, 1), closed+min(w.FailedClosed, 1)
		openCalls, closedCalls = openCalls+w.FailedOpen, closedCalls+w.FailedClosed
	}
	var parts []string
	add := func(n int64, noun, rest string) {
		if n > 0 {
			parts = append(parts, plural(n, noun)+rest)
		}
	}
	add(r.Crashes, "crash", "")
	add(open, "webhook", " failed open ("+plural(openCalls, "call")+")")
	add(closed, "webhook", " failed closed ("+plural(closedCalls, "call")+")")
	add(r.FailedRequests, "request", " ended with 5xx")
	add(r.ThrottledRequests, "request", " got 429")
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, ", ") + "."
}

// notes says what a reader must know to trust the figures.
func (g *Gatherer) notes(r *Report) []string {
	notes := []string{}
	if len(r.Approximate) > 0 {
		notes = append(notes, "Approximate, because the log passed a bound on memory: "+strings.Join(r.Approximate, ", ")+".")
	}
	if r.SlowRequests == 0 && r.Entries > 0 && !g.sawBlock && !g.sawAudit {
		if slices.ContainsFunc(r.Versions, hidesBlocks) {
			notes = append(notes, "This version prints Trace blocks only at -v=2 or above. To see slow requests, raise -v or add the audit log.")
		} else if len(r.Versions) == 0 {
			notes = append(notes, "The log shows no version. From 1.31, slow requests need -v=2 or the audit log.")
		}
	}
	if g.sawAudit && g.troubled.start != 0 && (g.troubled.start < g.audited.start || g.troubled.end > g.audited.end+int64(time.Second)) {
		notes = append(notes, "Some slow or failed HTTP lines lie outside the audit log's time and are not counted. Leave the audit log out to count them.")
	}
	if g.sawAudit && !g.sawLatencies && !g.sawBlock && r.SlowRequests > 0 {
		notes = append(notes, "The audit log has no latency annotations (before 1.24, and by a bug in early 1.34 and 1.35), so causes need the apiserver's log at -v=2.")
	}
	if g.table.zonesDiffer {
		notes = append(notes, "The log's clock and the audit log's differ, so requests are counted twice. Set --timezone or --year.")
	}
	if g.waiting.rare.forgot {
		notes = append(notes, "The page may lack log entries that were read long before their trace's spans.")
	}
	if r.UnattachedBlocks > 0 {
		notes = append(notes, plural(r.UnattachedBlocks, "unattached block")+": background work, or part of a request that the log does not link it to.")
	}
	if len(r.OtherServices) > 0 {
		notes = append(notes, "Left out, as entries of other components: "+listCounts(r.OtherServices, 3)+". Choose one with --service.")
	}
	return notes
}

func hidesBlocks(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "v%d.%d", &major, &minor)
	return err == nil && (major > 1 || major == 1 && minor >= blocksNeedVerbosity)
}
