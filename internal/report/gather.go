package report

import (
	"cmp"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

const (
	maxNames  = 2000 // in each tally
	maxListed = 100  // rows in each list of a report
)

// Options say what to gather.
type Options struct {
	// Zone is the one in which times are shown; nil is UTC.
	Zone *time.Location
	// Service names the component to report on; "" is the apiserver.
	Service string
	// KeepEntries keeps the log entries of each kept trace, for the page.
	KeepEntries bool
}

// Gatherer turns batches into a Report. It keeps no part of a batch.
type Gatherer struct {
	options Options

	covered                   interval
	entries, warnings, errors int64
	audited                   interval
	// troubled covers the HTTP lines that were slow or failed.
	troubled           interval
	sawLatencies       bool
	sawAudit, sawBlock bool
	others             counter
	servers            servers
	problems           problems
	timeline           timeline
	table              table
	totals             totals
	waiting            waitingEntries
}

// NewGatherer returns a Gatherer that has seen nothing.
func NewGatherer(o Options) *Gatherer {
	o.Zone = cmp.Or(o.Zone, time.UTC)
	g := &Gatherer{options: o, others: newCounter(maxNames), problems: newProblems()}
	g.totals = newTotals(&g.timeline)
	g.table = newTable(g.totals.add)
	return g
}

// Add takes parsed records and their spans.
func (g *Gatherer) Add(logs plog.Logs, traces ptrace.Traces) {
	// Spans go first: they decide whose entries are worth keeping.
	for _, resource := range traces.ResourceSpans().All() {
		if g.reportsOn(describe.TextOf(resource.Resource().Attributes(), attr.ServiceName)) {
			for _, scope := range resource.ScopeSpans().All() {
				g.addSpans(scope.Spans())
			}
		}
	}
	for _, resource := range logs.ResourceLogs().All() {
		service := describe.TextOf(resource.Resource().Attributes(), attr.ServiceName)
		for _, scope := range resource.ScopeLogs().All() {
			if g.reportsOn(service) {
				g.addRecords(resource.Resource(), scope.LogRecords())
			} else {
				g.others.add(prefix(service, nameText), int64(scope.LogRecords().Len()))
			}
		}
	}
}

func (g *Gatherer) reportsOn(service string) bool {
	if g.options.Service != "" {
		return service == g.options.Service
	}
	return service == "" || service == record.DefaultService || service == "apiserver" || embedsAPIServer(service)
}

// embedsAPIServer knows the distributions whose apiserver logs under another name.
func embedsAPIServer(service string) bool {
	return service == "k3s" || service == "k3s-server" || service == "k0s" || service == "k0scontroller" ||
		strings.HasSuffix(service, "microk8s.daemon-kubelite") || strings.HasSuffix(service, "microk8s.daemon-apiserver")
}

// addSpans splits spans into trees, each of which lies in one piece with its root first.
func (g *Gatherer) addSpans(spans ptrace.SpanSlice) {
	for from := 0; from < spans.Len(); {
		to := from + 1
		for to < spans.Len() && !isRoot(spans.At(to)) {
			to++
		}
		if r := g.table.add(tree{spans, from, to}); r != nil && r.detail != nil && g.options.KeepEntries {
			g.waiting.handTo(r)
		}
		from = to
	}
}

func isRoot(s ptrace.Span) bool {
	spanType := describe.TextOf(s.Attributes(), attr.SpanType)
	return spanType == attr.SpanBlock || spanType == attr.SpanRequest
}

func (g *Gatherer) addRecords(resource pcommon.Resource, records plog.LogRecordSlice) {
	server := g.servers.of(resource.Attributes())
	for i := range records.Len() {
		r := records.At(i)
		at, event, severity := int64(r.Timestamp()), r.EventName(), r.SeverityNumber()
		if server.endsStart(r) {
			severity = plog.SeverityNumberError
			g.servers.addFatal(server, r)
		} else if event == "" && severity == plog.SeverityNumberUnspecified {
			continue // A dump's manifests and banners are nobody's entries.
		}
		g.entries++
		server.covered.include(at)
		bucket := g.timeline.at(at)
		bucket.entries++

		isWebhook := false
		switch event {
		case attr.EventAudit:
			g.sawAudit = true
			g.audited.include(at)
			if !g.sawLatencies {
				_, g.sawLatencies = r.Attributes().Get(attr.LatencyPrefix + "total")
			}
		case attr.EventRequest:
			if _, notable := r.Attributes().Get(attr.Cause); notable {
				g.troubled.include(at)
			}
		case attr.EventTrace:
			g.sawBlock = true
		case eventVersion:
			g.servers.addVersion(server, r)
		case eventListening:
			g.servers.addListener(server, r)
		case attr.EventCrash:
			g.servers.crashes++
		case eventFailedOpen, eventFailedClosed, eventRejected, eventWebhookError:
			g.problems.addWebhook(r)
			isWebhook = true
		default:
			if event == eventStartFailed || severity >= plog.SeverityNumberFatal {
				g.servers.addFatal(server, r)
			}
		}
		// The JSON format cannot mark a webhook's failure as the warning that it is.
		if (severity >= plog.SeverityNumberWarn || isWebhook) && event != eventWebhookError {
			g.problems.add(r, max(severity, plog.SeverityNumberWarn))
			if severity >= plog.SeverityNumberError {
				g.errors++
				bucket.errors++
			} else {
				g.warnings++
				bucket.warnings++
			}
		}
		if g.options.KeepEntries && !r.TraceID().IsEmpty() {
			g.waiting.route(r, g.table.kept.byTrace[r.TraceID()])
		}
	}
	g.covered.include(server.covered.start)
	g.covered.include(server.covered.end)
}

// Finish returns the report. The Gatherer must not be used afterwards.
func (g *Gatherer) Finish() *Report {
	zone := g.options.Zone
	r := &Report{
		Service: cmp.Or(g.options.Service, record.DefaultService), Timezone: zoneName(zone),
		First: timeIn(zone, g.covered.start), Last: timeIn(zone, g.covered.end),
		Entries: g.entries, Warnings: g.warnings, Errors: g.errors,
		OtherServices: g.others.counts(maxListed), Approximate: []string{},
	}
	g.table.settleAll()
	if g.table.overflowed {
		r.approximate(true, "slow_requests", "unattached_blocks", "long_running", "failed_requests", "throttled_requests",
			"causes", "clients", "resources", "slow_webhooks", "failures", "stall_count", "stalls", "timeline")
	}
	r.approximate(g.others.pruned, "other_services")
	g.servers.report(r, zone)
	g.problems.report(r, zone)
	g.totals.report(r, zone)
	g.table.kept.report(r, zone)
	g.timeline.report(r, zone)
	r.Findings, r.Notes = findings(r), g.notes(r)
	return r
}

func zoneName(zone *time.Location) string {
	return cmp.Or(zone.String(), time.Unix(0, 0).In(zone).Format("-07:00"))
}
