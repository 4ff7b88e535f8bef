package report

import (
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// maxPendingCalls is more than the requests that a Joiner holds. Only parts that come after their request was settled can fill it.
const maxPendingCalls = 2 * request.MaxOpen

// webhookTimes charges each webhook the time of its own calls, in the slow requests that waited on webhooks.
type webhookTimes struct {
	ignoresEntries
	// pending holds the calls of each request until it is settled, because only then is its cause known.
	pending map[*request.Request]webhookCalls
	lost    bool
	byName  profile.Tally[share]
}

func newWebhookTimes() *webhookTimes {
	return &webhookTimes{
		pending: map[*request.Request]webhookCalls{},
		byName:  profile.NewTally(maxNames, func(s *share) float64 { return s.seconds }),
	}
}

func (w *webhookTimes) joined(r *request.Request, spans []request.Span) {
	calls := w.pending[r]
	calls.addSpans(r, spans)
	if len(calls) == 0 {
		return
	}
	if len(w.pending) == maxPendingCalls {
		clear(w.pending)
		w.lost = true
	}
	w.pending[r] = calls
}

func (w *webhookTimes) merged(alone, into *request.Request) {
	if len(w.pending[alone]) == 0 {
		return
	}
	calls := w.pending[into]
	calls.addAll(w.pending[alone])
	w.pending[into] = calls
	delete(w.pending, alone)
}

func (w *webhookTimes) addRequest(r *request.Request) {
	if !r.HasBlock() {
		return
	}
	calls := w.pending[r]
	delete(w.pending, r)
	if !r.IsSlow() || r.Cause() != cause.Webhook {
		return
	}
	for _, call := range calls {
		w.byName.Row(call.Name).add(cause.Webhook, call.Seconds)
	}
}

func (w *webhookTimes) fill(r *Report) {
	r.SlowWebhooks = listShares(r, "slow_webhooks", &w.byName)
	if w.lost {
		r.approximate("slow_webhooks")
	}
}
