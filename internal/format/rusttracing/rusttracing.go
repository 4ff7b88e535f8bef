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

// Line is one event.
type Line struct {
	// One of Wall and Time is set, or neither if the line has no time.
	Wall    clock.Wall
	Time    time.Time
	Level   string
	Spans   []string
	Fields  klog.Pairs
	Target  string
	Message string
}

// Starts reports whether s is such a line.
func Starts(s string) bool {
	_, ok := Parse(s[:min(len(s), 4096)])
	return ok
}

// Parse reads a line. Its target must be a module path, which tells it from other "LEVEL name: text" formats.
func Parse(s string) (Line, bool) {
	var l Line
	var ok bool
	l.Level, s, _ = strings.Cut(strings.TrimLeft(l.cutTime(s), " "), " ")
	switch l.Level {
	case "TRACE", "DEBUG", "INFO", "WARN", "ERROR":
	default:
		return Line{}, false
	}
	for s = strings.TrimLeft(s, " "); ; {
		if s, ok = l.cutSpan(s); !ok {
			break
		}
	}
	l.Target, l.Message, ok = strings.Cut(strings.TrimLeft(s, " "), ": ")
	isPath := strings.Contains(l.Target, "::") || len(l.Spans) > 0
	return l, ok && isPath && !strings.ContainsAny(l.Target, " {}")
}

func (l *Line) cutTime(s string) (rest string) {
	const short = "Jan 02 15:04:05.000"
	if len(s) <= len(short) {
		return s
	}
	if s[3] == ' ' && s[9] == ':' {
		if t, err := time.Parse(short, s[:len(short)]); err == nil {
			l.Wall = clock.Wall{Month: int(t.Month()), Day: t.Day(), Nanos: int64(t.Sub(t.Truncate(24 * time.Hour)))}
			return s[len(short):]
		}
	}
	if s[10] == 'T' {
		stamp, rest, _ := strings.Cut(s, " ")
		if t, ok := clock.ParseTime(stamp); ok {
			l.Time = t
			return rest
		}
	}
	return s
}

// cutSpan reads `name{fields}:`, or the `name:` of an outer span with none.
func (l *Line) cutSpan(s string) (rest string, ok bool) {
	end := strings.IndexAny(s, "{: ")
	if end <= 0 || s[end] == ' ' || len(l.Spans) == 64 {
		return s, false
	}
	if s[end] == ':' {
		if rest = s[end+1:]; rest == "" || rest[0] == ':' || rest[0] == ' ' {
			return s, false
		}
	} else {
		var text string
		if text, rest, ok = strings.Cut(s[end+1:], "}:"); !ok {
			return s, false
		}
		fields, err := klog.ParsePairs(text, l.Fields)
		if err != nil {
			return s, false
		}
		l.Fields = fields
	}
	l.Spans = append(l.Spans, s[:end])
	return rest, true
}
