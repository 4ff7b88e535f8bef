package etcd

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// CallFields are the fields of a line that ReadCall needs beside the event's attributes.
var CallFields = [...]string{"start", "start time", "trace_id", "request content"}

// maxCallLength rejects a length that no call has, and keeps a call's end from overflowing.
const maxCallLength = 24 * time.Hour

// Call is what a `trace[N]` or `request stats` line says of one operation of etcd's server.
type Call struct {
	Operation string
	// Key and RangeEnd are as etcd printed them. The trace of a write has no key.
	Key      string
	RangeEnd string
	clock.Interval
	// HasStats says that a `request stats` line shows the call, and HasTrace that a `trace[N]` line does.
	HasStats bool
	HasTrace bool
	// Creates says that the call writes its key only if that does not exist yet.
	Creates bool
	// ReadsNoValues says that the call asks only for keys, or for their number.
	ReadsNoValues bool

	// The numbers are -1 where the line does not print them. Number is the N of `trace[N]`.
	Number        int64
	ResponseCount int64
	ResponseSize  int64
	// Step is the longest step of the trace.
	Step       string
	StepLength time.Duration
}

// IsCall reports whether the entries of an event describe a Call.
func IsCall(eventName string) bool { return eventName == Trace || eventName == SlowRequest }

// ReadCall reads an entry that a Match has named, and reports whether it shows a call with its start and length.
func ReadCall(eventName, message string, pairs klog.Pairs, details []event.Attribute) (Call, bool) {
	if !IsCall(eventName) {
		return Call{}, false
	}
	call := Call{Number: -1, ResponseCount: -1, ResponseSize: -1}
	length := call.readDetails(details)
	var started string
	if eventName == Trace {
		call.HasTrace = true
		call.Number = traceNumber(message, pairs)
		started = pairs.Get("start")
	} else {
		call.HasStats = true
		call.readContent(pairs.Get("request content"))
		started = pairs.Get("start time")
	}
	start, hasStart := parseStart(started)
	if !hasStart || length <= 0 {
		return Call{}, false
	}
	call.Start = start.UnixNano()
	call.End = call.Start + int64(length)
	return call, true
}

// readDetails fills the call from the event's attributes, and returns its length.
func (c *Call) readDetails(details []event.Attribute) (length time.Duration) {
	for i := range details {
		detail := &details[i]
		switch detail.Key {
		case Operation:
			c.Operation = detail.Text
		case Key:
			c.Key = detail.Text
		case RangeEnd:
			c.RangeEnd = detail.Text
		case ResponseCount:
			c.ResponseCount = detail.Int
		case ResponseSize:
			c.ResponseSize = detail.Int
		case Step:
			c.Step = detail.Text
		case StepDuration:
			c.StepLength = lengthOf(detail.Float)
		case Duration:
			length = lengthOf(detail.Float)
		}
	}
	return length
}

// lengthOf returns 0 for a number of seconds that no call can take.
func lengthOf(seconds float64) time.Duration {
	if seconds > 0 && seconds <= maxCallLength.Seconds() {
		return time.Duration(math.Round(seconds * 1e9))
	}
	return 0
}

// readContent reads what follows the first key of a request in protobuf's text format.
func (c *Call) readContent(content string) {
	_, rest, _ := strings.Cut(content, `key:"`)
	_, rest = cutAtQuote(rest)
	rest = strings.TrimLeft(rest, " ")
	c.Creates = strings.HasPrefix(rest, "mod_revision:0")
	options := rest[strings.LastIndexByte(rest, '"')+1:]
	c.ReadsNoValues = strings.Contains(options, "count_only:true") || strings.Contains(options, "keys_only:true")
}

// traceNumber reads `trace[N] range`, or the field in which etcd 3.7 prints N.
func traceNumber(message string, pairs klog.Pairs) int64 {
	digits := pairs.Get("trace_id")
	if rest, found := strings.CutPrefix(message, "trace["); found {
		digits, _, _ = strings.Cut(rest, "]")
	}
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || number < 0 {
		return -1
	}
	return number
}

// parseStart reads a time as zap prints it, whose zone can lack the colon.
func parseStart(text string) (time.Time, bool) {
	for _, layout := range [...]string{"2006-01-02T15:04:05Z0700", time.RFC3339} {
		start, err := time.Parse(layout, text)
		if err == nil {
			return start, clock.Plausible(start)
		}
	}
	return time.Time{}, false
}
