package traceblock

import (
	"strings"
	"time"
)

const (
	// maxDuration keeps sums of times far from overflow.
	maxDuration = 10 * 365 * 24 * time.Hour
	// maxDurationLen bounds the search for the bracket that closes a duration.
	maxDurationLen = 40
)

// cutDurations reads `[1.28s] [383ms] rest`.
func cutDurations(s string) (first, second time.Duration, rest string, ok bool) {
	first, rest, ok = cutDuration(strings.TrimLeft(s, " "))
	if !ok {
		return 0, 0, "", false
	}
	second, rest, ok = cutDuration(rest)
	return first, second, rest, ok
}

// cutDuration reads `[1.28s] rest`.
func cutDuration(s string) (d time.Duration, rest string, ok bool) {
	end := strings.IndexByte(s[:min(len(s), maxDurationLen)], ']')
	// The line of a nested trace starts with a bracket too, but a quote follows it.
	if end < 2 || s[0] != '[' || s[1] == '"' {
		return 0, "", false
	}
	d, ok = parseDuration(s[1:end])
	return d, strings.TrimPrefix(s[end+1:], " "), ok
}

// microSignRepair restores a µ that was read in the wrong text encoding.
var microSignRepair = strings.NewReplacer("Âµ", "µ", "\uFFFD", "µ", "┬╡", "µ")

func parseDuration(s string) (time.Duration, bool) {
	d, err := time.ParseDuration(s)
	if err != nil {
		d, err = time.ParseDuration(microSignRepair.Replace(s))
	}
	return d, err == nil && d.Abs() <= maxDuration
}

func clamp(d, low, high time.Duration) time.Duration { return min(max(d, low), high) }
