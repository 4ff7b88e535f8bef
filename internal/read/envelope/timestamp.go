package envelope

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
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
	if at, ok := parseUTC(s); ok {
		return at
	}
	if t, ok := clock.ParseTime(s); ok {
		return t.UnixNano()
	}
	return 0
}

// parseUTC reads the usual 2026-04-07T00:52:13.503187654Z faster than time.Parse does.
func parseUTC(s string) (unixNano int64, ok bool) {
	if len(s) < 22 || s[4] != '-' || s[7] != '-' || s[10] != 'T' || s[17] == '6' || s[len(s)-1] != 'Z' {
		return 0, false
	}
	var highest byte // of the digits' values, which wrap around below '0'
	pair := func(i int) int {
		tens, ones := s[i]-'0', s[i+1]-'0'
		highest = max(highest, tens, ones)
		return int(tens)*10 + int(ones)
	}
	year, wall := pair(0)*100+pair(2), clock.Wall{Month: pair(5), Day: pair(8)}
	wall.Nanos, ok = clock.TimeOfDay(s[11 : len(s)-1])
	if !ok || highest > 9 || year < clock.MinYear || year > clock.MaxYear || !wall.Exists() || wall.Month == 2 && wall.Day == 29 {
		return 0, false
	}
	return wall.In(year), true
}

// fromEpoch converts a count of units since 1970. It returns 0 for one that no log has.
func fromEpoch(count int64, unit time.Duration) int64 {
	if count <= 0 || count > (1<<62)/int64(unit) || !clock.Plausible(time.Unix(0, count*int64(unit))) {
		return 0
	}
	return count * int64(unit)
}
