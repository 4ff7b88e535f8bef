package traceblock

import (
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// Marker starts every line of a block, before its number.
	Marker    = "Trace["
	totalMark = ") (total time: "
	clockLen  = len("00:52:12.704")
	// maxLength keeps sums of times far from overflow.
	maxLength = 10 * 365 * 24 * time.Hour
)

// CutNumber splits `Trace[614]: rest`.
func CutNumber(line string) (number, rest string, ok bool) {
	if !strings.HasPrefix(line, Marker) {
		return "", "", false
	}
	end := len(Marker)
	for end < len(line) && end < len(Marker)+18 && isDigit(line[end]) {
		end++
	}
	if end == len(Marker) || !strings.HasPrefix(line[end:], "]: ") {
		return "", "", false
	}
	return line[len(Marker):end], line[end+3:], true
}

// Opens reports whether the text after a number is a block's first line.
func Opens(rest string) bool { return strings.HasPrefix(rest, `"`) }

// OpeningEnds reports whether a block's first line is whole: a field can hold a line break.
func OpeningEnds(text string) bool {
	_, _, _, ok := cutOpeningTimes(text)
	return ok
}

// OpeningLen returns where a block's first line can end at the earliest, or -1.
func OpeningLen(text string) int {
	_, after, found := strings.Cut(text, totalMark)
	if n := strings.Index(after, "):"); found && n >= 0 {
		return len(text) - len(after) + n + 2
	}
	return -1
}

// EndIsOptional reports whether a whole first line is of Kubernetes 1.18 or earlier.
func EndIsOptional(opening string) bool {
	_, start, _, _ := cutOpeningTimes(opening)
	return strings.HasPrefix(start, "started")
}

// ItemEnds reports whether text ends as the line of a step or nested trace does.
func ItemEnds(text string) bool {
	_, _, ok := cutItemTimes(text)
	return ok
}

// IsEnd reports whether the text after a number is `[1.4s] [1.4s] END`.
func IsEnd(rest string) bool {
	n := EndLen(rest)
	return n > 0 && strings.TrimSpace(rest[n:]) == ""
}

// EndLen returns the length of the END line that starts rest, or 0.
func EndLen(rest string) int {
	if _, _, name, ok := cutDurations(rest); ok && strings.HasPrefix(name, "END") {
		return len(rest) - len(name) + len("END")
	}
	return 0
}

// cutOpeningTimes peels `(start) (total time: D):` from the right, where no field can imitate it.
func cutOpeningTimes(text string) (before, start, total string, ok bool) {
	text, ok = strings.CutSuffix(strings.TrimRight(text, " \t\n"), "):")
	tail := max(len(text)-128, 0)
	mark := strings.LastIndex(text[tail:], totalMark)
	if !ok || mark < 0 {
		return "", "", "", false
	}
	mark += tail
	open := strings.LastIndexByte(text[:mark], '(')
	if open < 0 {
		return "", "", "", false
	}
	return strings.TrimSuffix(text[:open], " "), text[open+1 : mark], text[mark+len(totalMark):], true
}

// itemTimes is the end of a step's or nested trace's line: `599ms (00:52:12.704)]`.
type itemTimes struct {
	printed time.Duration
	clock   time.Duration // since midnight
	closes  int
}

func cutItemTimes(text string) (before string, times itemTimes, ok bool) {
	closed := strings.TrimRight(text, " \t\n")
	text = strings.TrimRight(closed, "]")
	times.closes = len(closed) - len(text)
	open := len(text) - clockLen - len("ms ()")
	if open < 1 || text[open:open+4] != "ms (" || text[len(text)-1] != ')' {
		return "", times, false
	}
	space := strings.LastIndexByte(text[:open], ' ')
	millis, err := strconv.ParseInt(text[space+1:open], 10, 64)
	sinceMidnight, ok := clock.TimeOfDay(text[open+4 : len(text)-1])
	if !ok || err != nil || millis > maxLength.Milliseconds() || millis < -maxLength.Milliseconds() {
		return "", times, false
	}
	times.clock, times.printed = time.Duration(sinceMidnight), time.Duration(millis)*time.Millisecond
	return text[:max(space, 0)], times, true
}

// cutDurations reads `[1.28s] [383ms] rest`.
func cutDurations(s string) (first, second time.Duration, rest string, ok bool) {
	if first, s, ok = cutDuration(strings.TrimLeft(s, " ")); ok {
		second, rest, ok = cutDuration(s)
	}
	return first, second, rest, ok
}

func cutDuration(s string) (d time.Duration, rest string, ok bool) {
	end := strings.IndexByte(s[:min(len(s), 40)], ']')
	if end < 2 || s[0] != '[' || s[1] == '"' {
		return 0, "", false
	}
	d, ok = parseDuration(s[1:end])
	return d, strings.TrimPrefix(s[end+1:], " "), ok
}

// microsecondDamage undoes what a wrong text encoding makes of µ.
var microsecondDamage = strings.NewReplacer("Âµ", "µ", "\uFFFD", "µ", "┬╡", "µ")

func parseDuration(s string) (time.Duration, bool) {
	d, err := time.ParseDuration(s)
	if err != nil {
		d, err = time.ParseDuration(microsecondDamage.Replace(s))
	}
	return d, err == nil && d.Abs() <= maxLength
}

func isDigit(c byte) bool { return c-'0' <= 9 }
