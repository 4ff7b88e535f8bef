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
// It leaves the rare cases to time.Parse, among them leap seconds and leap days.
func parseUTC(s string) (unixNano int64, ok bool) {
	if len(s) < len("2026-04-07T00:52:13.5Z") || s[4] != '-' || s[7] != '-' || s[10] != 'T' || s[len(s)-1] != 'Z' {
		return 0, false
	}
	// A byte that is not a digit gives a value above 9, also if it is below '0', because bytes wrap around.
	var highestDigit byte
	twoDigitsAt := func(i int) int {
		tens := s[i] - '0'
		ones := s[i+1] - '0'
		highestDigit = max(highestDigit, tens, ones)
		return int(tens)*10 + int(ones)
	}
	year := twoDigitsAt(0)*100 + twoDigitsAt(2)
	wall := clock.Wall{Month: twoDigitsAt(5), Day: twoDigitsAt(8)}
	wall.Nanos, ok = clock.TimeOfDay(s[len("2026-04-07T") : len(s)-1])
	if !ok || highestDigit > 9 || year < clock.MinYear || year > clock.MaxYear || !wall.Exists() {
		return 0, false
	}
	isLeapSecond := s[len("2026-04-07T00:52:")] == '6'
	isLeapDay := wall.Month == 2 && wall.Day == 29
	if isLeapSecond || isLeapDay {
		return 0, false
	}
	return wall.In(year), true
}

// fromEpoch converts a count of units since 1970. It returns 0 for one that no log has.
func fromEpoch(count int64, unit time.Duration) int64 {
	const maxNanos = 1 << 62 // This keeps the product from overflowing.
	if count <= 0 || count > maxNanos/int64(unit) {
		return 0
	}
	at := count * int64(unit)
	if !clock.Plausible(time.Unix(0, at)) {
		return 0
	}
	return at
}
