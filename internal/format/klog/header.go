// Package klog reads the entries that k8s.io/klog writes, as text and as JSON.
// What it returns are slices of its input wherever no escape had to be undone.
package klog

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	stampLen   = len("I0407 00:05:37.770433 ")
	pidColumns = 7
	maxCaller  = 256
)

// Header is the start of a text entry:
//
//	I0407 00:05:37.770433       1 server.go:148]
type Header struct {
	Severity byte // I, W, E or F
	Wall     clock.Wall
	PID      int
	File     string
	Line     int
}

// HasStamp reports whether s starts with a severity letter and a timestamp's shape.
func HasStamp(s string) bool {
	if len(s) <= stampLen || s[5] != ' ' || s[8] != ':' || s[11] != ':' || s[14] != '.' || s[21] != ' ' {
		return false
	}
	return (s[0] == 'I' || s[0] == 'W' || s[0] == 'E' || s[0] == 'F') && isDigit(s[1]) && isDigit(s[4]) && isDigit(s[20])
}

// Day returns the month and day of text that HasStamp.
func Day(s string) clock.Wall {
	return clock.Wall{Month: twoDigits(s[1:]), Day: twoDigits(s[3:])}
}

// Message returns what follows the header of text that HasStamp, without checking the header.
func Message(s string) string {
	end := strings.IndexByte(s[stampLen:], ']')
	if end < 0 {
		return ""
	}
	return strings.TrimPrefix(s[stampLen+end+1:], " ")
}

// Collapsed reports whether text that HasStamp has lost the padding of its process id.
func Collapsed(s string) bool {
	return len(s) > stampLen+pidColumns && s[stampLen] != ' ' && strings.IndexByte(s[stampLen:stampLen+pidColumns], ' ') >= 0
}

// Parse fills h from the start of an entry and returns the message.
func (h *Header) Parse(s string) (message string, ok bool) {
	if !HasStamp(s) {
		return "", false
	}
	h.Severity, h.Wall = s[0], Day(s)
	if h.Wall.Nanos, ok = clock.TimeOfDay(s[6 : stampLen-1]); !ok || !h.Wall.Exists() {
		return "", false
	}

	i := stampLen
	for i < len(s) && s[i] == ' ' {
		i++
	}
	pid, n := leadingInt(s[i:])
	if h.PID, i = pid, i+n; n == 0 || i >= len(s) || s[i] != ' ' {
		return "", false
	}
	s = s[i+1:]
	end := strings.IndexByte(s[:min(len(s), maxCaller)], ']')
	if end < 0 {
		return "", false
	}
	if h.File, h.Line, ok = SplitCaller(s[:end]); !ok {
		return "", false
	}
	return strings.TrimPrefix(s[end+1:], " "), true
}

// IsHeader reports whether s starts with a whole header.
func IsHeader(s string) bool {
	var h Header
	_, ok := h.Parse(s)
	return ok
}

// SplitCaller reads "file.go:12".
func SplitCaller(s string) (file string, line int, ok bool) {
	colon := len(s) - 1
	for place := 1; colon > 0 && place < 1e9 && isDigit(s[colon]); colon-- {
		line, place = line+int(s[colon]-'0')*place, place*10
	}
	if colon <= 0 || colon == len(s)-1 || s[colon] != ':' {
		return "", 0, false
	}
	return s[:colon], line, true
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// twoDigits returns a number too large for any field if s does not start with two digits.
func twoDigits(s string) int {
	if !isDigit(s[0]) || !isDigit(s[1]) {
		return 100
	}
	return int(s[0]-'0')*10 + int(s[1]-'0')
}

// leadingInt reads up to nine digits.
func leadingInt(s string) (value, digits int) {
	for digits < len(s) && digits < 9 && isDigit(s[digits]) {
		value = value*10 + int(s[digits]-'0')
		digits++
	}
	return value, digits
}
