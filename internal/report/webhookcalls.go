package report

import (
	"net/http"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// maxWebhookCalls bounds the webhooks that are kept of one request.
const maxWebhookCalls = 16

// The values of WebhookCall.Outcome.
const (
	failedOpen   = "failed_open"
	failedClosed = "failed_closed"
	rejected     = "rejected"
)

// WebhookCall is what a request's own entries show of its calls to one webhook.
type WebhookCall struct {
	Name string `json:"name"`
	// Seconds is 0 unless a Trace block shows the call.
	Seconds float64 `json:"seconds"`
	// Outcome is failed_open, failed_closed, rejected, or "" if the entries show none of these.
	Outcome string `json:"outcome"`
}

// webhookCalls holds one call for each webhook.
type webhookCalls []WebhookCall

func (calls *webhookCalls) add(call WebhookCall) {
	i := slices.IndexFunc(*calls, func(known WebhookCall) bool { return known.Name == call.Name })
	if i < 0 {
		if len(*calls) < maxWebhookCalls {
			*calls = append(*calls, call)
		}
		return
	}
	known := &(*calls)[i]
	known.Seconds = roundSum(known.Seconds + call.Seconds)
	if call.Outcome != "" {
		known.Outcome = call.Outcome
	}
}

func (calls *webhookCalls) addAll(more webhookCalls) {
	for _, call := range more {
		calls.add(call)
	}
}

// addSpans adds the calls that the spans of a request's part show.
func (calls *webhookCalls) addSpans(r *request.Request, spans []request.Span) {
	for i := range spans {
		name := spans[i].Field("webhook")
		if name == "" {
			continue
		}
		copied := clip.Copy(name, clip.Long)
		if copied == r.Webhook {
			// Most requests show one webhook, and one copy of its name is enough.
			copied = r.Webhook
		}
		calls.add(WebhookCall{Name: copied, Seconds: spans[i].Length().Seconds()})
	}
}

// failedWebhookCalls returns the webhooks that a request's audit event says failed, or rejected it.
func failedWebhookCalls(r *request.Request) webhookCalls {
	var calls webhookCalls
	for _, name := range r.FailedOpen {
		calls.add(WebhookCall{Name: name, Outcome: failedOpen})
	}
	if name, outcome := webhookInStatus(r.Status, r.StatusMessage); name != "" {
		calls.add(WebhookCall{Name: name, Outcome: outcome})
	}
	return calls
}

// showsWebhookFailure says of a part what failedWebhookCalls says of a request.
func showsWebhookFailure(part *request.Part) bool {
	for _, member := range part.AuditMembers {
		if strings.HasPrefix(member.Key, "annotations.failed-open.") {
			return true
		}
	}
	name, _ := webhookInStatus(part.Status, part.StatusMessage)
	return name != ""
}

// webhookInStatus reads the response to a request that a webhook stopped.
// It reads only the start of the message, because a client or a webhook can choose the rest.
func webhookInStatus(status int, message string) (name, outcome string) {
	if status < http.StatusBadRequest {
		return "", ""
	}
	for _, form := range [...]struct{ prefix, outcome string }{
		{`Internal error occurred: failed calling webhook "`, failedClosed},
		{`Internal error occurred: failed calling admission webhook "`, failedClosed},
		{`admission webhook "`, rejected},
	} {
		rest, hasPrefix := strings.CutPrefix(message, form.prefix)
		name, _, isQuoted := strings.Cut(rest, `"`)
		if hasPrefix && isQuoted {
			return name, form.outcome
		}
	}
	return "", ""
}
