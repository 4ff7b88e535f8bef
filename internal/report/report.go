// Package report sums up a log in bounded memory, for a terminal, as JSON and as a page.
// docs/report.md describes the figures, their keys and their bounds.
package report

import (
	"slices"
	"time"
)

// Report holds the figures. Its text comes from the log, so each writer must escape it.
type Report struct {
	Findings []string  `json:"findings"`
	Notes    []string  `json:"notes"`
	Service  string    `json:"service"`
	Timezone string    `json:"timezone"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`

	Entries       int64   `json:"entries"`
	Warnings      int64   `json:"warnings"`
	Errors        int64   `json:"errors"`
	OtherServices []Count `json:"other_services"`

	Versions   []string `json:"versions"`
	StartCount int64    `json:"start_count"`
	Restarts   int64    `json:"restarts"`
	Crashes    int64    `json:"crashes"`
	Starts     []Start  `json:"starts"`

	FatalErrors    int64      `json:"fatal_errors"`
	LastFatalError FatalError `json:"last_fatal_error,omitzero"`

	SlowRequests      int64 `json:"slow_requests"`
	UnattachedBlocks  int64 `json:"unattached_blocks"`
	LongRunning       int64 `json:"long_running"`
	FailedRequests    int64 `json:"failed_requests"`
	ThrottledRequests int64 `json:"throttled_requests"`

	Causes       []Cause   `json:"causes"`
	Clients      []Share   `json:"clients"`
	Resources    []Share   `json:"resources"`
	SlowWebhooks []Share   `json:"slow_webhooks"`
	Failures     []Failure `json:"failures"`
	StallCount   int64     `json:"stall_count"`
	Stalls       []Stall   `json:"stalls"`
	Slowest      []Trace   `json:"slowest"`
	Webhooks     []Webhook `json:"webhooks"`
	Problems     []Problem `json:"problems"`

	BucketSeconds float64  `json:"bucket_seconds"`
	Timeline      []Bucket `json:"timeline"`

	// Approximate names the keys whose figures passed a bound.
	Approximate []string `json:"approximate"`

	traces []pageTrace
}

// Count is how often a name was seen.
type Count struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
}

// Start is the start of a process.
type Start struct {
	Time    time.Time `json:"time,omitzero"`
	Version string    `json:"version"`
}

// FatalError is the message with which a process gave up.
type FatalError struct {
	Time    time.Time `json:"time,omitzero"`
	Message string    `json:"message"`
}

// Cause sums up what was slow for one reason.
type Cause struct {
	Cause            string  `json:"cause"`
	Requests         int64   `json:"requests"`
	Seconds          float64 `json:"seconds"`
	UnattachedBlocks int64   `json:"unattached_blocks"`
}

// Share sums up the slow requests of a client, for a resource, or behind a webhook.
type Share struct {
	Name       string           `json:"name"`
	Requests   int64            `json:"requests"`
	Seconds    float64          `json:"seconds"`
	MaxSeconds float64          `json:"max_seconds"`
	Causes     map[string]int64 `json:"causes"`
}

// Failure counts like requests that ended with 5xx or 429.
type Failure struct {
	Status  int    `json:"status"`
	Request string `json:"request"`
	Client  string `json:"client"`
	Count   int64  `json:"count"`
}

// Stall is slow work that overlaps in time and shares a cause.
type Stall struct {
	Cause            string    `json:"cause"`
	Start            time.Time `json:"start"`
	End              time.Time `json:"end"`
	Seconds          float64   `json:"seconds"`
	Requests         int64     `json:"requests"`
	UnattachedBlocks int64     `json:"unattached_blocks"`
	Operations       []Count   `json:"operations"`
	Clients          []Count   `json:"clients"`
	Webhooks         []Count   `json:"webhooks"`
	// During is, for an unknown cause, that of a stall which covers most of this one.
	During string `json:"during"`
}

// Trace is one request, or one block that names no request.
type Trace struct {
	TraceID      string    `json:"trace_id"`
	Name         string    `json:"name"`
	Start        time.Time `json:"start"`
	Seconds      float64   `json:"seconds"`
	Cause        string    `json:"cause"`
	Slow         bool      `json:"slow"`
	Unattached   bool      `json:"unattached"`
	Incomplete   bool      `json:"incomplete"`
	Status       int       `json:"status"`
	Client       string    `json:"client"`
	Resource     string    `json:"resource"`
	Webhook      string    `json:"webhook"`
	Path         string    `json:"path"`
	UserAgent    string    `json:"user_agent"`
	Address      string    `json:"address"`
	AuditID      string    `json:"audit_id"`
	Spans        []Span    `json:"spans"`
	SpansLeftOut int       `json:"spans_left_out"`
}

// Span is a row of a waterfall.
type Span struct {
	Name          string  `json:"name"`
	Type          string  `json:"type"`
	Depth         int     `json:"depth"`
	OffsetSeconds float64 `json:"offset_seconds"`
	Seconds       float64 `json:"seconds"`
	// Layer is etcd, webhook or response for such work and for its steps.
	Layer        string `json:"layer"`
	Detail       string `json:"detail"`
	Failed       bool   `json:"failed"`
	Error        string `json:"error"`
	EndEstimated bool   `json:"end_estimated"`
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

// Problem is a group of warnings or errors.
type Problem struct {
	Event    string    `json:"event"`
	Source   string    `json:"source"`
	Severity string    `json:"severity"`
	Count    int64     `json:"count"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Example  string    `json:"example"`
	// ErrorTypes tells apart the causes that one event can have.
	ErrorTypes []Count `json:"error_types"`
}

// Bucket is a slice of the time covered.
type Bucket struct {
	Start    time.Time        `json:"start"`
	Entries  int64            `json:"entries"`
	Warnings int64            `json:"warnings"`
	Errors   int64            `json:"errors"`
	Failed   int64            `json:"failed"`
	Slow     map[string]int64 `json:"slow"`
}

func (r *Report) approximate(passedBound bool, keys ...string) {
	for _, key := range keys {
		if passedBound && !slices.Contains(r.Approximate, key) {
			r.Approximate = append(r.Approximate, key)
		}
	}
}
