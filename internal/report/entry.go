package report

import (
	"cmp"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
)

// entry is a parsed entry as the sections see it.
type entry struct {
	*pipeline.Entry
	at       int64
	server   *server
	severity format.Severity
	// problem is the severity at which the entry counts as a warning or an error, or NoSeverity.
	problem format.Severity
}

func newEntry(parsed *pipeline.Entry, from *server) entry {
	e := entry{Entry: parsed, at: parsed.When(), server: from, severity: parsed.Severity}
	if from.process.IsRefusal(&parsed.Parsed) {
		e.severity = format.Error
	}
	switch {
	case e.Event == event.WebhookError:
		// It repeats a failure that another entry reports.
	case e.severity >= format.Warn:
		e.problem = e.severity
	case e.isWebhookFailure():
		e.problem = format.Warn // The JSON format cannot mark it as the warning that it is.
	}
	return e
}

func (e *entry) isWebhookFailure() bool {
	switch e.Event {
	case event.WebhookFailedOpen, event.WebhookFailedClosed, event.WebhookRejected, event.WebhookError:
		return true
	}
	return false
}

func (e *entry) errorType() string { return clip.Prefix(e.Detail(attr.ErrorType).Text, clip.Short) }

// example is exampleWithin for a sentence of the report.
func (e *entry) example() string { return e.exampleWithin(clip.Long) }

// exampleWithin is the entry's message and the error that a structured message holds apart, on one line.
// It cuts the middle, because Go puts the innermost reason last.
func (e *entry) exampleWithin(bytes int) string {
	message := e.Message
	if e.Event == attr.EventCrash {
		// The runtime prints the reason first, and then registers and stacks.
		message, _, _ = strings.Cut(message, "\n")
	}
	text := oneLine(message)
	if reason := cmp.Or(e.textPair("err"), e.textPair("error")); reason != "" {
		text += ": " + oneLine(reason)
	}
	return clip.Ends(text, bytes-len("…"))
}

// oneLine joins the lines of a message such as gRPC's, whose reason is on the last. It leaves out a stack.
func oneLine(message string) string {
	message, _, _ = strings.Cut(message, "\ngoroutine ")
	var lines []string
	for line := range strings.Lines(clip.Ends(message, 8*clip.Long)) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}

// textPair returns the last value of a key, or "" if that is a number or other JSON.
func (e *entry) textPair(key string) string {
	for i := len(e.Pairs) - 1; i >= 0; i-- {
		switch pair := &e.Pairs[i]; {
		case pair.Key != key:
		case pair.JSON:
			return ""
		default:
			return pair.Value
		}
	}
	return ""
}
