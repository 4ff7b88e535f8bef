package clock

import "time"

// Interval is a stretch of time, in nanoseconds since 1970. The zero value holds no time.
type Interval struct {
	Start int64
	End   int64
}

// Length returns the time from the start to the end.
func (i Interval) Length() time.Duration { return time.Duration(i.End - i.Start) }

// Include stretches the interval to a moment. It ignores 0, the time of an entry that has none.
func (i *Interval) Include(at int64) {
	if at <= 0 {
		return
	}
	if i.Start == 0 || at < i.Start {
		i.Start = at
	}
	i.End = max(i.End, at)
}

// Overlaps reports whether two intervals are at most slack apart. A negative slack asks for that much in common.
func (i Interval) Overlaps(other Interval, slack time.Duration) bool {
	return i.Start-other.End <= int64(slack) && other.Start-i.End <= int64(slack)
}

// In returns a moment in a zone, or the zero time for 0.
func In(zone *time.Location, at int64) time.Time {
	if at == 0 {
		return time.Time{}
	}
	return time.Unix(0, at).In(zone)
}
