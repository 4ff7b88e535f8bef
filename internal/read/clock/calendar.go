package clock

import (
	"fmt"
	"time"
)

const (
	day = int64(24 * time.Hour)
	// zoneStep divides every zone's offset.
	zoneStep = int64(15 * time.Minute)
	maxZone  = int64(14 * time.Hour)
)

// The years that a log may claim. Nanoseconds since 1970 fit an int64 until 2262.
const (
	MinYear = 1971
	MaxYear = 2200
)

// Wall is a reading of klog's clock, which shows no year and no zone.
type Wall struct {
	Month, Day int
	Nanos      int64 // since midnight
}

var longestMonths = [...]int{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// Exists reports whether some year has this day.
func (w Wall) Exists() bool {
	return w.Month >= 1 && w.Month <= 12 && w.Day >= 1 && w.Day <= longestMonths[w.Month-1]
}

// In returns the reading in a year, as if its zone were UTC.
func (w Wall) In(year int) int64 {
	// Years that start in March end with their leap day, and their months repeat every 153 days.
	const daysTo1970 = 719_468
	years, months := uint(year), uint(w.Month-3)
	if w.Month < 3 {
		years, months = years-1, months+12
	}
	days := years*365 + years/4 - years/100 + years/400 + (153*months+2)/5
	return (int64(days)+int64(w.Day-1)-daysTo1970)*day + w.Nanos
}

// fit steps back to a year that has this day, so that 29 February never becomes 1 March.
func (w Wall) fit(year int) int {
	for w.Month == 2 && w.Day == 29 && (year%4 != 0 || year%100 == 0 && year%400 != 0) {
		year--
	}
	return year
}

// latestYear is the last year in which the reading is not after an instant, in any zone.
func (w Wall) latestYear(notAfter int64) int {
	year := w.fit(time.Unix(0, notAfter+day).UTC().Year())
	if w.In(year) > notAfter+day {
		year = w.fit(year - 1)
	}
	return year
}

// LastLeapDay returns the latest 29 February that is not after t.
func LastLeapDay(t time.Time) time.Time {
	leapDay := Wall{Month: 2, Day: 29}
	return time.Unix(0, leapDay.In(leapDay.latestYear(t.UnixNano()))).UTC()
}

// Plausible reports whether a time could have come from a log.
func Plausible(t time.Time) bool {
	year := t.Year()
	return year >= MinYear && year <= MaxYear
}

// ParseTime reads RFC 3339, also with a space for its T or no colon in its offset. It accepts only Plausible times.
func ParseTime(s string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, s)
	if err != nil && len(s) >= len("2006-01-02T15:04:05Z") {
		s = s[:10] + "T" + s[11:]
		if t, err = time.Parse(time.RFC3339, s); err != nil {
			t, err = time.Parse("2006-01-02T15:04:05Z0700", s)
		}
	}
	if err != nil || !Plausible(t) {
		return time.Time{}, false
	}
	return t, true
}

// ZoneBetween returns the offset, in seconds, at which a local reading names an
// instant. It fails where no zone brings the two within tolerance.
func ZoneBetween(local, instant int64, tolerance time.Duration) (offset int, ok bool) {
	distance := time.Duration(local - instant)
	rounded := distance.Round(time.Duration(zoneStep))
	if !isZone(rounded) || (distance-rounded).Abs() > tolerance {
		return 0, false
	}
	return int(rounded / time.Second), true
}

// isZone keeps a wrapper that came a quarter or half an hour late from passing for a zone.
func isZone(offset time.Duration) bool {
	switch offset / time.Minute {
	case -9*60 - 30, -4*60 - 30, -3*60 - 30, -2*60 - 30, 3*60 + 30, 4*60 + 30, 5*60 + 30, 5*60 + 45,
		6*60 + 30, 8*60 + 45, 9*60 + 30, 10*60 + 30, 12*60 + 45, 13*60 + 45:
		return true
	}
	return offset%time.Hour == 0 && offset >= -12*time.Hour && offset <= time.Duration(maxZone)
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
	if year != 0 && (year < MinYear || year > MaxYear) {
		return fmt.Errorf("%d is not a year from %d to %d", year, MinYear, MaxYear)
	}
	return nil
}

// offsetIn returns a zone's offset at a local reading. In the hour that the end
// of summer time repeats, it takes the one that falls closest to hint.
func offsetIn(zone *time.Location, local, hint int64) int {
	at := func(instant int64) int {
		_, offset := time.Unix(0, instant).In(zone).Zone()
		return offset
	}
	before, after := at(local-day), at(local+day)
	if before == after {
		return before
	}
	early, late := local-int64(before)*1e9, local-int64(after)*1e9
	switch {
	case at(late) != after:
		return before
	case at(early) != before:
		return after
	case time.Duration(late-hint).Abs() < time.Duration(early-hint).Abs():
		return after
	}
	return before
}
