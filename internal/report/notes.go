package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// blocksNeedVerbosity is the first minor version that prints Trace blocks only at -v=2.
const blocksNeedVerbosity = 31

// notes finds what a reader must know to trust the figures.
type notes struct {
	ignoresRequests
	joiner  *request.Joiner
	traces  *traces
	options *Options
	// undecided counts the requests whose entries do not show what the filter asks for.
	undecided int64
	// withoutLength counts the last audit events of requests that show only one time.
	withoutLength int64

	sawBlock     bool
	sawAudit     bool
	sawLatencies bool
}

func (n *notes) addEntry(e *entry) {
	switch {
	case e.Block != nil:
		n.sawBlock = true
	case e.Audit != nil:
		n.sawAudit = true
		if e.Audit.LacksLength {
			n.withoutLength++
		}
		n.sawLatencies = n.sawLatencies || slices.ContainsFunc(e.Audit.Latencies, isTotal)
	}
}

func isTotal(latency audit.Latency) bool { return latency.Layer == "total" }

func (n *notes) fill(r *Report) {
	if n.joiner.Unordered && !n.joiner.Overflowed {
		r.approximate("stall_count", "stalls")
	}
	r.Notes = []string{}
	add := func(applies bool, note string) {
		if applies {
			r.Notes = append(r.Notes, note)
		}
	}
	add(n.options.Filter.NarrowsRequests(),
		"The filters choose requests. Incidents, errors, starts, the latency objective and what fills the audit log are still those of all clients.")
	r.hasRequestsWithoutLength = n.withoutLength > 0
	add(r.hasRequestsWithoutLength, "Left out, because the audit events have only one time and so no length: "+
		words.Plural(n.withoutLength, "request")+". `apiserverlog requests` lists them.")
	add(n.undecided > 0, UndecidedNote(n.undecided))
	add(n.options.Slow != 0 && n.options.Slow < request.Slow && n.sawBlock && !n.sawAudit,
		"The apiserver prints no Trace block for most requests under 500 ms. To see them all, add the audit log or use -v=3.")
	add(len(r.Approximate) > 0, "Approximate, because the log passed a bound on memory: "+strings.Join(r.Approximate, ", ")+".")

	showsNoRequest := r.SlowRequests == 0 && r.Entries > 0 && !n.sawBlock && !n.sawAudit
	add(showsNoRequest && slices.ContainsFunc(r.Versions, hidesBlocks),
		"This version prints Trace blocks only at -v=2 or above. To see slow requests, raise -v or add the audit log.")
	add(showsNoRequest && len(r.Versions) == 0,
		"The log shows no version. From 1.31, slow requests need -v=2 or the audit log.")
	add(n.sawAudit && !n.sawLatencies && !n.sawBlock && r.SlowRequests > 0,
		"The audit log has no latency annotations (before 1.24, and by a bug in early 1.34 and 1.35), so only the apiserver's log at -v=2 can show the layer in which each request waited.")
	add(n.joiner.ZonesDiffer,
		"The log's clock and the audit log's differ, so requests are counted twice. Set --timezone or --year.")
	add(n.traces.waiting.rare.forgot,
		"The page may lack log entries that were read long before their trace's spans.")
	add(r.UnattachedBlocks > 0,
		words.Plural(r.UnattachedBlocks, "unattached block")+": background work, or part of a request that the log does not link it to.")
	add(len(r.OtherServices) > 0, otherServicesNote(r.OtherServices))
}

// UndecidedNote says that a filter could not be applied to some requests.
func UndecidedNote(requests int64) string {
	return "Left out, because the entries do not show what the filters ask for: " + words.Plural(requests, "request") +
		". Only audit events show a user, and a Trace block shows no status."
}

// otherServicesNote sets etcd apart, because the diagnosis reads its log although the figures do not count it.
func otherServicesNote(services []Count) string {
	var sentences []string
	if i := slices.IndexFunc(services, isEtcd); i >= 0 {
		sentences = append(sentences, "etcd's log ("+words.Plural(services[i].Count, "entry")+") was read for incidents, and is not in the figures.")
	}
	rest := slices.DeleteFunc(slices.Clone(services), isEtcd)
	if len(rest) == 0 {
		sentences = append(sentences, "For its own, use --service etcd.")
	} else {
		sentences = append(sentences, "Left out of the figures, as entries of other components: "+words.Counts(rest, 3)+". Choose one with --service.")
	}
	return strings.Join(sentences, " ")
}

func hidesBlocks(version string) bool {
	var major, minor int
	if _, err := fmt.Sscanf(version, "v%d.%d", &major, &minor); err != nil {
		return false
	}
	return major > 1 || (major == 1 && minor >= blocksNeedVerbosity)
}
