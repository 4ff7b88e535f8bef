// Package rusttracing reads the text format of Rust's tracing library, in which kube-rs clients log:
//
//	Aug 26 21:58:24.115 DEBUG HTTP{http.method=GET otel.name="list"}: kube::client: requesting
package rusttracing

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// maxPeekLen is how much of a line Starts reads.
	maxPeekLen = 4096
	// maxSpans bounds the spans that are read from one line.
	maxSpans = 64
	// shortLayout is the time that older versions of the library print. Newer ones print RFC 3339.
	shortLayout = "Jan 02 15:04:05.000"
)

// Line is one event.
type Line struct {
	// One of Wall and Time is set, or neither if the line has no time.
	Wall  clock.Wall
	Time  time.Time
	Level string
	// Spans are the names of the spans around the event, outermost first.
	Spans []string
	// Fields are the fields of all those spans.
	Fields klog.Pairs
	// Target is the module that logged the event, such as "kube::client".
	Target  string
	Message string
}

// Starts reports whether s starts with a line of this format.
func Starts(s string) bool {
	_, ok := Parse(s[:min(len(s), maxPeekLen)])
	return ok
}

// Parse reads a line. The line must have a span, or a module path as its target,
// because nothing else tells it from other "LEVEL name: text" formats.
func Parse(s string) (Line, bool) {
	var l Line
	rest := l.cutTime(s)
	l.Level, rest, _ = strings.Cut(strings.TrimLeft(rest, " "), " ")
	if !isLevel(l.Level) {
		return Line{}, false
	}
	rest = l.cutSpans(strings.TrimLeft(rest, " "))

	var hasTarget bool
	l.Target, l.Message, hasTarget = strings.Cut(strings.TrimLeft(rest, " "), ": ")
	isDistinctive := strings.Contains(l.Target, "::") || len(l.Spans) > 0
	return l, hasTarget && isDistinctive && !strings.ContainsAny(l.Target, " {}")
}

func isLevel(s string) bool {
	switch s {
	case "TRACE", "DEBUG", "INFO", "WARN", "ERROR":
		return true
	}
	return false
}

// cutTime reads the time that starts s, if there is one, and returns what follows it.
func (l *Line) cutTime(s string) (rest string) {
	if len(s) <= len(shortLayout) {
		return s
	}
	// A failed parse allocates its error, so the separators are checked first.
	if s[len("Jan")] == ' ' && s[len("Jan 02 15")] == ':' {
		if t, err := time.Parse(shortLayout, s[:len(shortLayout)]); err == nil {
			sinceMidnight := t.Sub(t.Truncate(24 * time.Hour))
			l.Wall = clock.Wall{Month: int(t.Month()), Day: t.Day(), Nanos: int64(sinceMidnight)}
			return s[len(shortLayout):]
		}
	}
	if s[len("2006-01-02")] == 'T' {
		stamp, rest, _ := strings.Cut(s, " ")
		if t, ok := clock.ParseTime(stamp); ok {
			l.Time = t
			return rest
		}
	}
	return s
}

// cutSpans reads the spans that start s, and returns what follows them.
func (l *Line) cutSpans(s string) (rest string) {
	for len(l.Spans) < maxSpans {
		after, ok := l.cutSpan(s)
		if !ok {
			break
		}
		s = after
	}
	return s
}

// cutSpan reads `name{fields}:`, or the `name:` of an outer span that has no fields.
func (l *Line) cutSpan(s string) (rest string, ok bool) {
	end := strings.IndexAny(s, "{: ")
	if end <= 0 {
		return "", false
	}
	switch s[end] {
	case '{':
		rest, ok = l.cutFields(s[end+1:])
	case ':':
		// The colon belongs to the target if it starts "::" or ": ".
		rest = s[end+1:]
		ok = rest != "" && rest[0] != ':' && rest[0] != ' '
	}
	if !ok {
		return "", false
	}
	l.Spans = append(l.Spans, s[:end])
	return rest, true
}

// cutFields reads a span's `key=value ...}:`.
func (l *Line) cutFields(s string) (rest string, ok bool) {
	text, rest, closed := strings.Cut(s, "}:")
	if !closed {
		return "", false
	}
	fields, err := klog.ParsePairs(text, l.Fields)
	if err != nil {
		return "", false
	}
	l.Fields = fields
	return rest, true
}
