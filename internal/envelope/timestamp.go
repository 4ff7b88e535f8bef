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

// ParseTime reads RFC 3339, with or without the offset's colon. It returns 0 for anything else.
func ParseTime(s string) int64 {
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05Z0700", s)
	}
	if err != nil || !clock.Plausible(t) {
		return 0
	}
	return t.UnixNano()
}

// fromEpoch converts a count of units since 1970. It returns 0 for one that no log has.
func fromEpoch(count int64, unit time.Duration) int64 {
	if count <= 0 || count > (1<<62)/int64(unit) || !clock.Plausible(time.Unix(0, count*int64(unit))) {
		return 0
	}
	return count * int64(unit)
}
