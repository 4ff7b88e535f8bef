package clock

import "time"

const day = int64(24 * time.Hour)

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

// In returns the reading in a year, as if its zone were UTC. It is time.Date, made fast enough for every line.
func (w Wall) In(year int) int64 {
	// Years that start in March end with their leap day, and every five of their months have 153 days.
	const daysTo1970 = 719_468
	years := uint(year)
	months := uint(w.Month - 3)
	if w.Month < 3 {
		years--
		months += 12
	}
	days := years*365 + years/4 - years/100 + years/400 + (153*months+2)/5
	return (int64(days)+int64(w.Day-1)-daysTo1970)*day + w.Nanos
}

// yearAtOrBefore steps back to a year that has this day, so that 29 February never becomes 1 March.
func (w Wall) yearAtOrBefore(year int) int {
	for w.Month == 2 && w.Day == 29 && !isLeapYear(year) {
		year--
	}
	return year
}

func isLeapYear(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// latestYear is the last year in which the reading is not after an instant.
// It allows a day more, because the reading's zone is not known.
func (w Wall) latestYear(notAfter int64) int {
	latest := notAfter + day
	year := w.yearAtOrBefore(time.Unix(0, latest).UTC().Year())
	if w.In(year) > latest {
		year = w.yearAtOrBefore(year - 1)
	}
	return year
}

// LastLeapDay returns the latest 29 February that is not after t.
func LastLeapDay(t time.Time) time.Time {
	leapDay := Wall{Month: 2, Day: 29}
	return time.Unix(0, leapDay.In(leapDay.latestYear(t.UnixNano()))).UTC()
}

// Plausible reports whether a time could have come from a log.
func Plausible(t time.Time) bool { return isPlausibleYear(t.Year()) }

func isPlausibleYear(year int) bool { return year >= MinYear && year <= MaxYear }
