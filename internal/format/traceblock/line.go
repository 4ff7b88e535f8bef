package traceblock

import (
	"strings"
)

const (
	// Marker starts every line of a block, before its number.
	Marker = "Trace["
	// numberEnd follows the number.
	numberEnd = "]: "
	// maxNumberDigits keeps the number within an int64.
	maxNumberDigits = 18
	// endWord is the name on a block's last line.
	endWord = "END"
)

// CutNumber splits `Trace[614]: rest`.
func CutNumber(line string) (number, rest string, ok bool) {
	if !strings.HasPrefix(line, Marker) {
		return "", "", false
	}
	end := len(Marker)
	for end < len(line) && end < len(Marker)+maxNumberDigits && isDigit(line[end]) {
		end++
	}
	if end == len(Marker) || !strings.HasPrefix(line[end:], numberEnd) {
		return "", "", false
	}
	return line[len(Marker):end], line[end+len(numberEnd):], true
}

// IsEnd reports whether the text after a number is `[1.4s] [1.4s] END`.
func IsEnd(rest string) bool {
	n := EndLen(rest)
	return n > 0 && strings.TrimSpace(rest[n:]) == ""
}

// EndLen returns the length of the END line that starts rest, or 0.
func EndLen(rest string) int {
	_, _, name, ok := cutDurations(rest)
	if !ok || !strings.HasPrefix(name, endWord) {
		return 0
	}
	return len(rest) - len(name) + len(endWord)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
