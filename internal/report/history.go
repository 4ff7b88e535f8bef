package report

import (
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/filter"
)

// History holds what happened when.
type History struct {
	Histogram
	// Activity is gathered only for the page, which can zoom in on it.
	Activity Activity `json:"-"`
}

// Activity is the load, the warnings and errors, and etcd's events over time.
type Activity struct {
	Load
	MessageList
	Filtering Filtering `json:"filtering"`
	// RefusedRequests got a 4xx other than 429. WebhookRequests show that a webhook failed or rejected them.
	RefusedRequests int64 `json:"refused_requests"`
	WebhookRequests int64 `json:"webhook_requests"`
}

// groupSection is a section that also reads the entries of the components that are not reported on.
type groupSection interface {
	addGroup(group *pipeline.Group)
}

// historySections returns the sections that fill a History, and those that add to the traces.
// They are filled after the incidents, problems, totals, stalls and traces.
func historySections(options Options, traces *traces) []section {
	// Fast requests reach the traces as entries, which the Gatherer does not filter.
	isChosen := func(r *request.Request) bool { return options.Filter.Judge(r) == filter.Chosen }
	traces.isChosen = isChosen
	traces.filtering.found = Filtering{NarrowsRequests: options.Filter.NarrowsRequests(), NarrowsTime: options.Filter.Window.IsSet()}
	sections := []section{&timeline{}, traces.webhookTimes}
	if options.KeepEntries {
		sections = append(sections, newLoad(), newMessages(), newRefusals(isChosen), &traces.filtering)
	}
	return sections
}
