// Package logrus reads the two text formats of the logger that k3s and k0s use:
//
//	time="2026-04-07T00:52:12Z" level=info msg="text" key=value
//	INFO[2026-04-07T00:52:12Z] text
package logrus

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// Line is one entry.
type Line struct {
	// Stamp is the time as printed. On a terminal it can be the seconds since the start.
	Stamp   string
	Level   string
	Message string
	Pairs   klog.Pairs
}

// Parse reads a line of either format. It appends the pairs to dst, which must be empty.
func Parse(text string, dst klog.Pairs) (Line, bool) {
	if !strings.HasPrefix(text, `time="`) {
		return parseOnTerminal(text)
	}
	pairs, err := klog.ParsePairs(text, dst)
	// logrus prints the time, the level and the message first, in that order.
	if err != nil || len(pairs) < 3 {
		return Line{}, false
	}
	stamp := pairs[0]
	level := pairs[1]
	message := pairs[2]
	if level.Key != "level" || level.Value == "" || message.Key != "msg" {
		return Line{}, false
	}
	return Line{Stamp: stamp.Value, Level: level.Value, Message: message.Value, Pairs: pairs[3:]}, true
}

// Stamp returns the time of a line of either format, as printed, without reading the rest.
func Stamp(text string) (stamp string, ok bool) {
	if quoted, found := strings.CutPrefix(text, "time="); found {
		stamp, _, _ = klog.CutQuoted(quoted)
		return stamp, true
	}
	line, ok := parseOnTerminal(text)
	return line.Stamp, ok
}

// IsOnTerminal reports whether a line has the format that logrus uses on a terminal.
func IsOnTerminal(text string) bool {
	_, ok := parseOnTerminal(text)
	return ok
}

// parseOnTerminal reads `INFO[stamp] text`. It leaves any pairs in the message,
// because nothing sets them apart from it.
func parseOnTerminal(text string) (Line, bool) {
	const levelLen = len("INFO")
	const stampStart = len("INFO[")
	if len(text) <= stampStart || text[levelLen] != '[' || !isDigit(text[stampStart]) {
		return Line{}, false
	}
	level := text[:levelLen]
	if !isShortLevel(level) {
		return Line{}, false
	}
	stamp, message, _ := strings.Cut(text[stampStart:], " ")
	stamp, closed := strings.CutSuffix(stamp, "]")
	return Line{Stamp: stamp, Level: level, Message: strings.TrimRight(message, " ")}, closed
}

// isShortLevel reports whether s is a level cut to four letters, as it is on a terminal.
func isShortLevel(s string) bool {
	switch s {
	case "INFO", "WARN", "ERRO", "FATA", "PANI", "DEBU", "TRAC":
		return true
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
