package report

import (
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/profile"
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
	ignoresRequests
	byName profile.Tally[webhookRow]
}

type webhookRow struct {
	Webhook
	errorTypes profile.Counter
}

// weight ranks a rejection below a failure, because it is a webhook doing its job.
func (w *webhookRow) weight() float64 {
	failures := max(w.FailedOpen+w.FailedClosed, w.ErrorLines)
	return float64(failures) + float64(w.Rejected)/float64(w.Rejected+1)
}

func newWebhooks() *webhooks {
	return &webhooks{byName: profile.NewTally(maxWebhooks, (*webhookRow).weight)}
}

func (w *webhooks) addEntry(e *entry) {
	if !e.isWebhookFailure() {
		return
	}
	row := w.byName.Row(clip.Prefix(e.Detail(attr.WebhookName).Text, clip.Long))
	switch e.Event {
	case event.WebhookFailedOpen:
		row.FailedOpen++
	case event.WebhookFailedClosed:
		row.FailedClosed++
	case event.WebhookRejected:
		row.Rejected++
	default:
		row.ErrorLines++
		return
	}
	if row.errorTypes.Len() == 0 {
		row.errorTypes = profile.NewCounter(maxErrorTypes)
	}
	row.errorTypes.Add(e.errorType(), 1)
}

func (w *webhooks) fill(r *Report) {
	r.Webhooks = []Webhook{}
	for _, named := range w.byName.Heaviest(maxWebhooks) {
		webhook := named.Row.Webhook
		webhook.Name = named.Name
		webhook.ErrorTypes = named.Row.errorTypes.Counts(maxErrorTypes)
		r.Webhooks = append(r.Webhooks, webhook)
	}
	if w.byName.Pruned {
		r.approximate("webhooks")
	}
}
