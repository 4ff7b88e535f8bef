// Package klog reads the entries that k8s.io/klog writes, as text and as JSON.
// The strings that it returns are slices of its input, unless an escape had to be undone.
package klog

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// stampLen is the length of a header's severity, date and time, which have fixed columns.
	stampLen = len("I0407 00:05:37.770433 ")
	// pidColumns is the width to which klog pads the process id.
	pidColumns = 7
	// maxCallerLen bounds the search for the bracket that ends a header.
	maxCallerLen = 256
	// maxDigits keeps a process id or a line number within an int of 32 bits.
	maxDigits = 9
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
// It is asked of every line, so it samples the digits and leaves the full check to Header.Parse.
func HasStamp(s string) bool {
	if len(s) <= stampLen {
		return false
	}
	hasSeparators := s[5] == ' ' && s[8] == ':' && s[11] == ':' && s[14] == '.' && s[21] == ' '
	return hasSeparators && isSeverity(s[0]) && isDigit(s[1]) && isDigit(s[4]) && isDigit(s[20])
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

// Collapsed reports whether text that HasStamp has lost the padding of its process id,
// as happens when runs of spaces are squeezed into one.
func Collapsed(s string) bool {
	if len(s) <= stampLen+pidColumns {
		return false
	}
	columns := s[stampLen : stampLen+pidColumns]
	return columns[0] != ' ' && strings.IndexByte(columns, ' ') >= 0
}

// Parse fills h from the start of an entry and returns the message.
// If it fails, h may be partly filled.
func (h *Header) Parse(s string) (message string, ok bool) {
	if !HasStamp(s) {
		return "", false
	}
	h.Severity = s[0]
	h.Wall = Day(s)
	h.Wall.Nanos, ok = clock.TimeOfDay(s[len("I0407 ") : stampLen-1])
	if !ok || !h.Wall.Exists() {
		return "", false
	}

	rest := skipSpaces(s[stampLen:])
	pid, digits := leadingInt(rest)
	h.PID = pid
	if digits == 0 || digits == len(rest) || rest[digits] != ' ' {
		return "", false
	}
	rest = rest[digits+1:]

	bracket := strings.IndexByte(rest[:min(len(rest), maxCallerLen)], ']')
	if bracket < 0 {
		return "", false
	}
	h.File, h.Line, ok = SplitCaller(rest[:bracket])
	if !ok {
		return "", false
	}
	return strings.TrimPrefix(rest[bracket+1:], " "), true
}

// IsHeader reports whether s starts with a whole header.
func IsHeader(s string) bool {
	var h Header
	_, ok := h.Parse(s)
	return ok
}

// SplitCaller reads "file.go:12". It reads from the right, because a path can hold a colon.
func SplitCaller(s string) (file string, line int, ok bool) {
	const placeLimit = 1e9 // This is the place value after maxDigits digits.
	colon := len(s) - 1
	for place := 1; colon > 0 && place < placeLimit && isDigit(s[colon]); place *= 10 {
		line += int(s[colon]-'0') * place
		colon--
	}
	if colon <= 0 || colon == len(s)-1 || s[colon] != ':' {
		return "", 0, false
	}
	return s[:colon], line, true
}

func isSeverity(c byte) bool { return c == 'I' || c == 'W' || c == 'E' || c == 'F' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// skipSpaces is strings.TrimLeft(s, " ") in a form that the compiler inlines.
func skipSpaces(s string) string {
	i := 0
	for i < len(s) && s[i] == ' ' {
		i++
	}
	return s[i:]
}

// twoDigits reads the two digits that start s. If they are not digits, it returns
// a number that is too large for a month or a day, so that the date does not exist.
func twoDigits(s string) int {
	if !isDigit(s[0]) || !isDigit(s[1]) {
		return 100
	}
	return int(s[0]-'0')*10 + int(s[1]-'0')
}

// leadingInt reads the number that starts s, up to maxDigits digits of it.
func leadingInt(s string) (value, digits int) {
	for digits < len(s) && digits < maxDigits && isDigit(s[digits]) {
		value = value*10 + int(s[digits]-'0')
		digits++
	}
	return value, digits
}
