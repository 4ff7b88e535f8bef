package etcd

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// The stamps of the two text formats.
const (
	serverLayout = "2006-01-02 15:04:05.000000"
	raftLayout   = "raft2006/01/02 15:04:05"
)

// maxLoggerLen bounds the search for the end of a logger's name or a level.
const maxLoggerLen = 48

// TextLine is an entry in the text format of etcd 3.4 and earlier, or of its raft library.
type TextLine struct {
	// Local is the time as printed, which has no zone. It is held as if it were UTC.
	Local time.Time
	// Level is one of zap's words for a level.
	Level string
	// Logger is the package that logged the line, such as "wal".
	Logger  string
	Message string
}

// StartsText reports whether s starts with the header of either text format. It does not check the date.
func StartsText(s string) bool {
	_, ok := cutHeader(s)
	return ok
}

// ParseText reads an entry of either text format.
func ParseText(text string) (TextLine, bool) {
	line, ok := cutHeader(text)
	if !ok {
		return TextLine{}, false
	}
	layout := serverLayout
	if text[0] == 'r' {
		layout = raftLayout
	}
	local, err := time.Parse(layout, text[:len(layout)])
	if err != nil || !clock.Plausible(local) {
		return TextLine{}, false
	}
	line.Local = local
	return line, true
}

// Wall returns the line's time without its year.
func (l *TextLine) Wall() clock.Wall {
	sinceMidnight := l.Local.Sub(l.Local.Truncate(24 * time.Hour))
	return clock.Wall{Month: int(l.Local.Month()), Day: l.Local.Day(), Nanos: sinceMidnight.Nanoseconds()}
}

// cutHeader reads all of a line but its time.
func cutHeader(s string) (TextLine, bool) {
	if strings.HasPrefix(s, "raft2") {
		return cutRaftHeader(s)
	}
	return cutServerHeader(s)
}

// cutServerHeader reads `2026-04-07 00:52:13.461716 W | wal: text`.
func cutServerHeader(s string) (TextLine, bool) {
	const letterAt = len(serverLayout) + 1
	const loggerAt = letterAt + len("W | ")
	if len(s) < loggerAt || s[4] != '-' || s[letterAt+1:loggerAt] != " | " {
		return TextLine{}, false
	}
	level := levelOf(s[letterAt])
	logger, message := cutName(s[loggerAt:])
	if level == "" || !isServerLogger(logger) {
		return TextLine{}, false
	}
	return TextLine{Level: level, Logger: logger, Message: message}, true
}

// cutRaftHeader reads `raft2026/04/07 00:52:13 INFO: text`.
func cutRaftHeader(s string) (TextLine, bool) {
	const levelAt = len(raftLayout) + 1
	if len(s) < levelAt || s[len("raft2006")] != '/' {
		return TextLine{}, false
	}
	word, message := cutName(s[levelAt:])
	switch word {
	case "DEBUG", "INFO", "WARN", "ERROR", "FATAL":
		return TextLine{Level: levelOf(word[0]), Logger: "raft", Message: message}, true
	}
	return TextLine{}, false
}

// cutName splits `name: text`. The name is empty if there is none.
func cutName(s string) (name, rest string) {
	end := strings.Index(s[:min(len(s), maxLoggerLen)], ": ")
	if end < 0 {
		return "", s
	}
	return s[:end], s[end+len(": "):]
}

// levelOf translates the first letter of a level. N is a notice, and C is critical.
func levelOf(letter byte) string {
	switch letter {
	case 'T', 'D':
		return "debug"
	case 'I', 'N':
		return "info"
	case 'W':
		return "warn"
	case 'E':
		return "error"
	case 'C', 'F':
		return "fatal"
	}
	return ""
}

// isServerLogger tells etcd's packages from those of other programs that use the same logging library.
func isServerLogger(name string) bool {
	root, _, _ := strings.Cut(name, "/")
	switch root {
	case "etcdserver", "etcdmain", "embed", "raft", "rafthttp", "wal", "snap", "mvcc", "lease",
		"alarm", "auth", "compactor", "discovery", "pkg":
		return true
	}
	return false
}
