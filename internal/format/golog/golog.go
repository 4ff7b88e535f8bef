// Package golog recognises what Go's runtime and standard library print without going through klog:
//
//	panic: runtime error: invalid memory address or nil pointer dereference
//	2025/12/30 21:51:47 http: panic serving 10.0.0.7:51234: boom
//	goroutine 1 [running]:
package golog

import (
	"strings"
	"time"
)

const stampLayout = "2006/01/02 15:04:05"

var crashPrefixes = [...]string{"panic: ", "fatal error: ", "SIGQUIT: ", "SIGABRT: ", "SIGSEGV: ", "SIGILL: ", "SIGBUS: "}

// IsCrash reports whether text starts as the runtime's report of a crash does.
func IsCrash(text string) bool {
	for _, prefix := range crashPrefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// IsServerPanic reports whether text is net/http's report of a handler's panic.
func IsServerPanic(text string) bool {
	if HasStamp(text) {
		text = text[len(stampLayout)+1:]
	}
	return strings.HasPrefix(text, "http: panic serving ") || strings.HasPrefix(text, "http2: panic serving ")
}

// HasStamp reports whether a line starts with the date and time that package log prints.
// It looks only at the separators, and leaves the digits to ParseStamp.
func HasStamp(s string) bool {
	if len(s) <= len(stampLayout)+1 {
		return false
	}
	return s[4] == '/' && s[7] == '/' && s[10] == ' ' && s[13] == ':' && s[16] == ':' && s[19] == ' '
}

// ParseStamp reads a date and time of package log. They show no zone, so the result is in UTC.
func ParseStamp(stamp string) (time.Time, bool) {
	t, err := time.Parse(stampLayout, stamp)
	return t, err == nil
}

// Stamp returns the date and time of a line that HasStamp, as text.
func Stamp(line string) string { return line[:len(stampLayout)] }

// Stack returns text from the first line that starts a goroutine's stack, or "" if none does.
func Stack(text string) string {
	if strings.HasPrefix(text, "goroutine ") {
		return text
	}
	lineBreak := strings.Index(text, "\ngoroutine ")
	if lineBreak < 0 {
		return ""
	}
	return text[lineBreak+1:]
}
