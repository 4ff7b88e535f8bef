package envelope

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/clock"
)

// cutTimestamp splits `2026-04-07T00:52:13.5Z rest`.
func cutTimestamp(s string) (stamp, rest string, ok bool) {
	const shortest = len("2026-04-07T00:52:13Z")
	if len(s) < shortest || s[4] != '-' || s[10] != 'T' || s[13] != ':' {
		return "", "", false
	}
	end := strings.IndexByte(s[shortest:], ' ')
	if end < 0 {
		return s, "", true
	}
	return s[:shortest+end], s[shortest+end+1:], true
}

// ParseTime returns a wrapper's time in nanoseconds since 1970, or 0.
func ParseTime(s string) int64 {
	if t, ok := clock.ParseTime(s); ok {
		return t.UnixNano()
	}
	return 0
}

// fromEpoch converts a count of units since 1970. It returns 0 for one that no log has.
func fromEpoch(count int64, unit time.Duration) int64 {
	if count <= 0 || count > (1<<62)/int64(unit) || !clock.Plausible(time.Unix(0, count*int64(unit))) {
		return 0
	}
	return count * int64(unit)
}
