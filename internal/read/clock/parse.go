package clock

import (
	"fmt"
	"time"
)

// ParseTime reads RFC 3339, also with a space for its T or no colon in its offset. It accepts only Plausible times.
func ParseTime(s string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, s)
	if err != nil && len(s) >= len("2006-01-02T15:04:05Z") {
		const dateLen = len("2006-01-02")
		s = s[:dateLen] + "T" + s[dateLen+1:]
		t, err = time.Parse(time.RFC3339, s)
		if err != nil {
			t, err = time.Parse("2006-01-02T15:04:05Z0700", s)
		}
	}
	if err != nil || !Plausible(t) {
		return time.Time{}, false
	}
	return t, true
}

// ParseZone reads an IANA name, or an offset such as +05:30. It returns nil for "".
func ParseZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("want a name such as Asia/Kolkata or an offset such as +05:30: %w", err)
	}
	return zone, nil
}

// CheckYear accepts a year setting, where 0 means unset.
func CheckYear(year int) error {
	if year != 0 && !isPlausibleYear(year) {
		return fmt.Errorf("%d is not a year from %d to %d", year, MinYear, MaxYear)
	}
	return nil
}
