package report

import (
	"cmp"
	"path"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
)

const (
	eventFailedOpen   = "apiserver.webhook.failed_open"
	eventFailedClosed = "apiserver.webhook.failed_closed"
	eventRejected     = "apiserver.webhook.rejected"
	eventWebhookError = "apiserver.webhook.error"

	maxWebhooks   = 500
	maxErrorTypes = 40 // more than the catalogue has
)

// problems groups warnings and errors, and counts each webhook's failures.
type problems struct {
	groups   tally[group]
	webhooks tally[webhook]
}

type group struct {
	event, source, example string
	severity               plog.SeverityNumber
	count                  int64
	seen                   interval
	errorTypes             counter
}

type webhook struct {
	Webhook
	errorTypes counter
}

func newProblems() problems {
	return problems{
		groups: tally[group]{limit: maxNames, weight: (*group).weight},
		webhooks: tally[webhook]{limit: maxWebhooks, weight: func(w *webhook) float64 {
			// A rejection is a webhook doing its job, so it ranks below a failure.
			return float64(max(w.FailedOpen+w.FailedClosed, w.ErrorLines)) + float64(w.Rejected)/float64(w.Rejected+1)
		}},
	}
}

// weight ranks by severity, then by count.
func (g *group) weight() float64 { return float64(g.severity)*1e12 + float64(g.count) }

// add groups by severity and by event, else by the line that logged, else by the message's start.
func (p *problems) add(r plog.LogRecord, severity plog.SeverityNumber) {
	event, source, message := r.EventName(), "", r.Body().Str()
	if event == "" {
		if file := describe.TextOf(r.Attributes(), attr.CodeFile); file != "" {
			source = prefix(path.Base(file), shortText) + ":" + strconv.FormatInt(describe.IntOf(r.Attributes(), attr.CodeLine), 10)
		}
	}
	g := p.groups.row(severityName(severity) + cmp.Or(event, source, prefix(message, shortText)))
	if g.count == 0 {
		g.event, g.source, g.severity = keep(event, nameText), source, severity
		g.example, g.errorTypes = keep(example(r), 2*longText), newCounter(maxErrorTypes)
	}
	g.count++
	g.errorTypes.add(prefix(describe.TextOf(r.Attributes(), attr.ErrorType), shortText), 1)
	g.seen.include(int64(r.Timestamp()))
}

// example is a record's first line, and the error that a structured message holds apart.
func example(r plog.LogRecord) string {
	message, _, _ := strings.Cut(prefix(r.Body().Str(), 4*longText), "\n")
	if err := cmp.Or(describe.TextOf(r.Attributes(), attr.PairPrefix+"err"), describe.TextOf(r.Attributes(), attr.PairPrefix+"error")); err != "" {
		return message + ": " + prefix(err, 4*longText)
	}
	return message
}

func (p *problems) addWebhook(r plog.LogRecord) {
	w := p.webhooks.row(prefix(describe.TextOf(r.Attributes(), attr.WebhookName), longText))
	switch r.EventName() {
	case eventFailedOpen:
		w.FailedOpen++
	case eventFailedClosed:
		w.FailedClosed++
	case eventRejected:
		w.Rejected++
	default:
		w.ErrorLines++
		return
	}
	if w.errorTypes.limit == 0 {
		w.errorTypes = newCounter(maxErrorTypes)
	}
	w.errorTypes.add(prefix(describe.TextOf(r.Attributes(), attr.ErrorType), shortText), 1)
}

func (p *problems) report(r *Report, zone *time.Location) {
	r.Problems, r.Webhooks = []Problem{}, []Webhook{}
	for _, name := range p.groups.names(maxListed) {
		g := p.groups.rows[name]
		r.Problems = append(r.Problems, Problem{
			Event: g.event, Source: g.source, Severity: severityName(g.severity), Count: g.count,
			First: timeIn(zone, g.seen.start), Last: timeIn(zone, g.seen.end), Example: g.example,
			ErrorTypes: g.errorTypes.counts(maxErrorTypes),
		})
	}
	for _, name := range p.webhooks.names(maxWebhooks) {
		w := p.webhooks.rows[name]
		w.Name, w.ErrorTypes = name, w.errorTypes.counts(maxErrorTypes)
		r.Webhooks = append(r.Webhooks, w.Webhook)
	}
	r.approximate(p.groups.pruned, "problems")
	r.approximate(p.webhooks.pruned, "webhooks")
}

func severityName(severity plog.SeverityNumber) string {
	switch {
	case severity >= plog.SeverityNumberFatal:
		return "FATAL"
	case severity >= plog.SeverityNumberError:
		return "ERROR"
	case severity >= plog.SeverityNumberWarn:
		return "WARN"
	}
	return "INFO"
}
