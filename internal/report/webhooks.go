package report

import (
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const maxWebhooks = 500

// WebhookList is the webhooks that failed or rejected a request.
type WebhookList struct {
	Webhooks []Webhook `json:"webhooks"`
}

// Webhook counts the failures of one webhook.
type Webhook struct {
	Name         string `json:"name"`
	FailedOpen   int64  `json:"failed_open"`
	FailedClosed int64  `json:"failed_closed"`
	Rejected     int64  `json:"rejected"`
	// ErrorLines repeat failures that are counted above, unless the log was filtered.
	ErrorLines int64   `json:"error_lines"`
	ErrorTypes []Count `json:"error_types"`
}

type webhooks struct {
	byName  profile.Tally[webhookRow]
	counted countedRequests
	// requests counts those that show a failure or a rejection.
	requests int64
}

// webhookRow counts the log's lines and the audit events apart, because both can report one failure.
type webhookRow struct {
	logged     webhookCounts
	audited    webhookCounts
	errorLines int64
}

type webhookCounts struct {
	failedOpen   int64
	failedClosed int64
	rejected     int64
	errorTypes   profile.Counter
}

func (c *webhookCounts) add(outcome, errorType string) {
	switch outcome {
	case failedOpen:
		c.failedOpen++
	case failedClosed:
		c.failedClosed++
	case rejected:
		c.rejected++
	}
	if c.errorTypes.Len() == 0 {
		c.errorTypes = profile.NewCounter(maxErrorTypes)
	}
	c.errorTypes.Add(errorType, 1)
}

// counts takes each count from the source that shows more.
func (w *webhookRow) counts() Webhook {
	return Webhook{
		FailedOpen:   max(w.logged.failedOpen, w.audited.failedOpen),
		FailedClosed: max(w.logged.failedClosed, w.audited.failedClosed),
		Rejected:     max(w.logged.rejected, w.audited.rejected),
		ErrorLines:   w.errorLines,
	}
}

// weight ranks a rejection below a failure, because it is a webhook doing its job.
func (w *webhookRow) weight() float64 {
	counts := w.counts()
	failures := max(counts.FailedOpen+counts.FailedClosed, counts.ErrorLines)
	return float64(failures) + float64(counts.Rejected)/float64(counts.Rejected+1)
}

func newWebhooks() *webhooks {
	return &webhooks{byName: profile.NewTally(maxWebhooks, (*webhookRow).weight), counted: newCountedRequests()}
}

func (w *webhooks) addEntry(e *entry) {
	if !e.isWebhookFailure() {
		return
	}
	row := w.byName.Row(clip.Prefix(e.Detail(attr.WebhookName).Text, clip.Long))
	switch e.Event {
	case event.WebhookFailedOpen:
		row.logged.add(failedOpen, e.errorType())
	case event.WebhookFailedClosed:
		row.logged.add(failedClosed, e.errorType())
	case event.WebhookRejected:
		row.logged.add(rejected, e.errorType())
	default:
		row.errorLines++
	}
}

func (w *webhooks) addRequest(r *request.Request) {
	calls := failedWebhookCalls(r)
	if len(calls) == 0 {
		return
	}
	// A Joiner knows a slow or failed request when it is read again, but not a fast one.
	isNew := w.counted.add(r)
	if !isNew {
		return
	}
	w.requests++
	for _, call := range calls {
		// An audit event does not say why a webhook failed open.
		errorType := ""
		switch call.Outcome {
		case failedClosed:
			errorType = event.ErrorTypeOf(r.StatusMessage)
		case rejected:
			errorType = "denied"
		}
		w.byName.Row(clip.Prefix(call.Name, clip.Long)).audited.add(call.Outcome, errorType)
	}
}

func (w *webhooks) fill(r *Report) {
	r.Activity.WebhookRequests = w.requests
	r.Webhooks = []Webhook{}
	for _, named := range w.byName.Heaviest(maxWebhooks) {
		webhook := named.Row.counts()
		webhook.Name = named.Name
		webhook.ErrorTypes = named.Row.logged.errorTypes.Counts(maxErrorTypes)
		if len(webhook.ErrorTypes) == 0 {
			webhook.ErrorTypes = named.Row.audited.errorTypes.Counts(maxErrorTypes)
		}
		r.Webhooks = append(r.Webhooks, webhook)
	}
	if w.byName.Pruned {
		r.approximate("webhooks")
	}
}
