package clock

import "time"

const (
	// zoneStep divides every zone's offset.
	zoneStep  = 15 * time.Minute
	minOffset = -12 * time.Hour
	maxOffset = 14 * time.Hour
)

// toInstant returns the instant that a local reading names at an offset.
func toInstant(local int64, offset int) int64 { return local - int64(offset)*int64(time.Second) }

// ZoneBetween returns the offset, in seconds, at which a local reading names an
// instant. It fails where no zone brings the two within tolerance.
func ZoneBetween(local, instant int64, tolerance time.Duration) (offset int, ok bool) {
	distance := time.Duration(local - instant)
	rounded := distance.Round(zoneStep)
	if !isZone(rounded) || (distance-rounded).Abs() > tolerance {
		return 0, false
	}
	return int(rounded / time.Second), true
}

// isZone reports whether some place uses an offset. The few that are not whole hours are listed,
// so that a wrapper that came a quarter or half an hour late does not pass for a zone.
func isZone(offset time.Duration) bool {
	switch offset / time.Minute {
	case -9*60 - 30, -4*60 - 30, -3*60 - 30, -2*60 - 30, 3*60 + 30, 4*60 + 30, 5*60 + 30, 5*60 + 45,
		6*60 + 30, 8*60 + 45, 9*60 + 30, 10*60 + 30, 12*60 + 45, 13*60 + 45:
		return true
	}
	return offset%time.Hour == 0 && offset >= minOffset && offset <= maxOffset
}

// offsetIn returns a zone's offset at a local reading. In the hour that the end
// of summer time repeats, it takes the one that falls closest to the instant near.
func offsetIn(zone *time.Location, local, near int64) int {
	offsetAt := func(instant int64) int {
		_, offset := time.Unix(0, instant).In(zone).Zone()
		return offset
	}
	before := offsetAt(local - day)
	after := offsetAt(local + day)
	if before == after {
		return before
	}

	// The zone changes its offset within a day of the reading, so the reading can name two instants.
	ifBefore := toInstant(local, before)
	ifAfter := toInstant(local, after)
	switch {
	case offsetAt(ifAfter) != after:
		return before
	case offsetAt(ifBefore) != before:
		return after
	case time.Duration(ifAfter-near).Abs() < time.Duration(ifBefore-near).Abs():
		return after
	}
	return before
}
