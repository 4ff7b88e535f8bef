package filter

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const day = 24 * time.Hour

// Bound is one end of a window: a moment, or a time on every day. The zero value is no bound.
type Bound struct {
	moment      int64
	timeOfDay   time.Duration
	isTimeOfDay bool
}

// ParseBound reads RFC 3339, a date with or without a time, or a time of day. A time with no offset is in zone.
func ParseBound(text string, zone *time.Location) (Bound, error) {
	if t, ok := clock.ParseTime(text); ok {
		return Bound{moment: t.UnixNano()}, nil
	}
	for _, layout := range [...]string{"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		t, err := time.ParseInLocation(layout, text, zone)
		if err == nil && clock.Plausible(t) {
			return Bound{moment: t.UnixNano()}, nil
		}
	}
	for _, layout := range [...]string{time.TimeOnly, "15:04"} {
		if t, err := time.Parse(layout, text); err == nil {
			return Bound{timeOfDay: timeOfDay(t), isTimeOfDay: true}, nil
		}
	}
	return Bound{}, fmt.Errorf("want a time such as 2026-04-07T09:30:00Z or a time of day such as 09:30, not %q", text)
}

func timeOfDay(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + time.Duration(second)*time.Second + time.Duration(t.Nanosecond())
}

// onDayOf turns a time of day into a moment on the day of another.
func (b Bound) onDayOf(other int64, zone *time.Location) Bound {
	year, month, date := time.Unix(0, other).In(zone).Date()
	seconds := int(b.timeOfDay / time.Second)
	return Bound{moment: time.Date(year, month, date, 0, 0, seconds, int(b.timeOfDay%time.Second), zone).UnixNano()}
}

// Window is the time from one bound up to, but not including, another. The zero value is all time.
// Times of day hold on every day, because a log's dates are not known until it has been read.
type Window struct {
	since Bound
	until Bound
	zone  *time.Location
}

// NewWindow puts a time of day on the day of the other bound, if that has one. Two times of day can span midnight.
func NewWindow(since, until Bound, zone *time.Location) (Window, error) {
	switch {
	case since.isTimeOfDay && until.moment != 0:
		since = since.onDayOf(until.moment, zone)
	case until.isTimeOfDay && since.moment != 0:
		until = until.onDayOf(since.moment, zone)
	}
	isBackwards := until.moment != 0 && until.moment <= since.moment
	isEmptyEachDay := until.isTimeOfDay && until.timeOfDay == since.timeOfDay
	if isBackwards || isEmptyEachDay {
		return Window{}, errors.New("the end is not after the start")
	}
	return Window{since: since, until: until, zone: zone}, nil
}

// IsSet reports whether the window has a bound.
func (w *Window) IsSet() bool { return w.since != Bound{} || w.until != Bound{} }

// Includes reports whether a moment is in the window.
func (w *Window) Includes(at int64) bool {
	if !w.since.isTimeOfDay && !w.until.isTimeOfDay {
		return at >= w.since.moment && (w.until.moment == 0 || at < w.until.moment)
	}
	return w.sinceOpening(at) < w.dailyLength()
}

// dailyLength returns how long a window of times of day stays open.
func (w *Window) dailyLength() time.Duration {
	length := (cmp.Or(w.until.timeOfDay, day) - w.since.timeOfDay + day) % day
	return cmp.Or(length, day)
}

// sinceOpening returns how long before a moment a window of times of day last opened.
func (w *Window) sinceOpening(at int64) time.Duration {
	return (timeOfDay(time.Unix(0, at).In(w.zone)) - w.since.timeOfDay + day) % day
}

// Overlaps reports whether any moment of an interval is in the window.
func (w *Window) Overlaps(interval clock.Interval) bool {
	if w.Includes(interval.Start) {
		return true
	}
	if w.since.isTimeOfDay || w.until.isTimeOfDay {
		return w.sinceOpening(interval.End) <= interval.Length()
	}
	return interval.Start < w.since.moment && w.since.moment <= interval.End
}

// Clip returns the first stretch of an interval that is in the window. It has no length if there is none.
func (w *Window) Clip(interval clock.Interval) clock.Interval {
	opens := w.since.moment
	closes := cmp.Or(w.until.moment, interval.End)
	if w.since.isTimeOfDay || w.until.isTimeOfDay {
		opens = interval.Start - int64(w.sinceOpening(interval.Start))
		if !w.Includes(interval.Start) {
			opens += int64(day)
		}
		closes = opens + int64(w.dailyLength())
	}
	start := max(interval.Start, opens)
	return clock.Interval{Start: start, End: max(start, min(interval.End, closes))}
}
