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

// Parse reads a line of either format, and appends its pairs to dst.
func Parse(text string, dst klog.Pairs) (Line, bool) {
	if !strings.HasPrefix(text, `time="`) {
		return parseOnTerminal(text)
	}
	pairs, err := klog.ParsePairs(text, dst)
	if err != nil || len(pairs) < 3 || pairs[1].Key != "level" || pairs[1].Value == "" || pairs[2].Key != "msg" {
		return Line{}, false
	}
	return Line{Stamp: pairs[0].Value, Level: pairs[1].Value, Message: pairs[2].Value, Pairs: pairs[3:]}, true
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

// parseOnTerminal leaves any pairs in the message, because nothing sets them apart from it.
func parseOnTerminal(text string) (Line, bool) {
	if len(text) < 6 || text[4] != '[' || text[5] < '0' || text[5] > '9' {
		return Line{}, false
	}
	level := text[:4]
	switch level {
	case "INFO", "WARN", "ERRO", "FATA", "PANI", "DEBU", "TRAC":
	default:
		return Line{}, false
	}
	stamp, message, _ := strings.Cut(text[5:], " ")
	stamp, closed := strings.CutSuffix(stamp, "]")
	return Line{Stamp: stamp, Level: level, Message: strings.TrimRight(message, " ")}, closed
}
