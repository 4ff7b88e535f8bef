// Package clock gives klog's timestamps the year and zone that they lack.
package clock

import "time"

const (
	// wrapperSkew is how close to a zone's offset a wrapper must be to show that zone.
	wrapperSkew = time.Minute
	// wrapperLag is how long after an entry its wrapper may be stamped without putting the zone in doubt.
	wrapperLag = 5 * time.Minute
)

// Settings are the user's word on year and zone. They win over all evidence.
type Settings struct {
	Year int            // of the log's first entry; 0 if unset
	Zone *time.Location // nil if unset
}

// Date is a full date that a log printed.
type Date struct {
	Time  time.Time
	Zoned bool // Time's offset is that of the process's own clock
}

// Stamp is the time that a wrapper put on a line.
type Stamp struct {
	UnixNano int64 // 0 if there is none
	// Weak marks what may be only the time at which a shipper read the line.
	Weak bool
}

// Evidence is what a log has shown of its year and zone so far.
// It is stored in checkpoints and sent between collectors: never rename a key.
type Evidence struct {
	Year  int `json:"year"`
	Month int `json:"month"`
	Day   int `json:"day"`
	// Ahead means that the date lies after the next entry, not before it.
	Ahead bool `json:"ahead,omitempty"`
	// Guessed means that the year comes from outside the log.
	Guessed  bool `json:"guessed,omitempty"`
	NewYears int  `json:"new_years,omitempty"`
	Offset   int  `json:"offset,omitempty"` // seconds east of UTC
}

// Valid reports whether evidence from elsewhere is safe to compute with.
func (e Evidence) Valid() bool {
	return e.Year >= MinYear && e.Year <= MaxYear && Wall{Month: e.Month, Day: e.Day}.Exists() &&
		e.NewYears >= 0 && e.NewYears < 50 && max(e.Offset, -e.Offset) <= int(maxZone/1e9)
}

// Guess is the evidence of a log that is known only to end no later than t.
func Guess(t time.Time) Evidence {
	e := Before(Date{Time: t.UTC()})
	e.Guessed = true
	return e
}

// Before is the evidence of a log in which a full date was found by looking ahead.
func Before(d Date) Evidence {
	e := Evidence{Ahead: true}
	e.Year, e.Month, e.Day = d.Time.Year(), int(d.Time.Month()), d.Time.Day()
	if d.Zoned {
		_, e.Offset = d.Time.Zone()
	}
	return e
}

// Clock dates the entries of one source, in order. Copying it takes a snapshot.
type Clock struct {
	Evidence
	Settings Settings
	// Now keeps a guessed year from moving into the future.
	Now time.Time

	midnight int64 // of Evidence's date; 0 until computed
	last     int64
	wrapper  wrapperZone
}

// Learn takes in a full date from the entry just read.
func (c *Clock) Learn(d Date) {
	if !Plausible(d.Time) {
		return
	}
	year, month, dayOfMonth := d.Time.Date()
	c.Advance(Wall{Month: int(month), Day: dayOfMonth})
	c.setYear(year)
	c.Guessed = false
	if d.Zoned {
		_, c.Offset = d.Time.Zone()
	}
}

// Advance moves to the day of the next entry, across New Year if need be.
func (c *Clock) Advance(w Wall) {
	if !c.IsOn(w) {
		c.changeDay(w)
	}
}

// IsOn reports whether the clock has already reached a reading's day.
func (c *Clock) IsOn(w Wall) bool { return w.Day == c.Day && w.Month == c.Month && !c.Ahead }

func (c *Clock) changeDay(w Wall) {
	previous := Wall{Month: c.Month, Day: c.Day}.In(c.Year)
	w.Nanos = 0
	year := c.Year
	switch jump := w.In(year) - previous; {
	case c.Ahead:
		year = w.latestYear(previous)
	case jump < -183*day:
		year++
		c.NewYears++
	case jump > 335*day: // An entry from just before New Year, out of order.
		year--
		c.NewYears = max(c.NewYears-1, 0)
	}
	if now := c.Now.UnixNano(); c.Guessed && previous <= now && w.In(year) > now+day {
		year = w.latestYear(now)
	}
	c.Month, c.Day, c.Ahead, c.midnight = w.Month, w.Day, false, 0
	c.Year = w.fit(min(max(year, MinYear), MaxYear))
}

func (c *Clock) setYear(year int) {
	if year != c.Year {
		c.Year, c.midnight = year, 0
	}
}

// Time returns the instant of an entry's klog timestamp, in nanoseconds since 1970.
func (c *Clock) Time(w Wall, wrapper Stamp) int64 {
	c.Advance(w)
	offset := c.Offset
	if wrapper.UnixNano != 0 {
		offset = c.consult(w, wrapper)
		c.last = wrapper.UnixNano
	}
	local := c.local(w)
	if c.Settings.Year != 0 {
		local = w.In(w.fit(c.Settings.Year + c.NewYears))
	}
	if c.Settings.Zone != nil {
		offset = offsetIn(c.Settings.Zone, local, c.last)
	}
	c.last = local - int64(offset)*1e9
	return c.last
}

// Instant returns the instant of a local reading that has a year but no zone.
// near is the time of the entry that holds it, or 0.
func (c *Clock) Instant(local, near int64) int64 {
	if c.Settings.Zone != nil {
		return local - int64(offsetIn(c.Settings.Zone, local, near))*1e9
	}
	if offset, ok := ZoneBetween(local, near, wrapperLag); ok {
		return local - int64(offset)*1e9
	}
	return local - int64(c.Offset)*1e9
}

// YearIsGuessed reports whether the last entry's year came from outside the log and the settings.
func (c *Clock) YearIsGuessed() bool { return c.Guessed && c.Settings.Year == 0 }

func (c *Clock) local(w Wall) int64 {
	if c.midnight == 0 {
		c.midnight = Wall{Month: c.Month, Day: c.Day}.In(c.Year)
	}
	return c.midnight + w.Nanos
}

// consult takes the year from a wrapper's time, and returns the zone's offset.
func (c *Clock) consult(w Wall, wrapper Stamp) int {
	agrees := func(offset int) bool {
		lag := time.Duration(wrapper.UnixNano - c.local(w) + int64(offset)*1e9)
		return lag > -wrapperSkew && lag < wrapperLag
	}
	switch {
	case agrees(c.Offset):
		c.Guessed, c.wrapper = false, wrapperZone{}
		return c.Offset
	case c.wrapper.believed && agrees(c.wrapper.offset):
		return c.wrapper.offset
	case !Plausible(time.Unix(0, wrapper.UnixNano)):
		return c.Offset
	}
	tolerance, year := wrapperSkew, w.latestYear(wrapper.UnixNano)
	if wrapper.Weak || c.wrapper.wasLate {
		tolerance = time.Second
	}
	offset, fits := ZoneBetween(w.In(year), wrapper.UnixNano, tolerance)
	if fits || c.Guessed || !wrapper.Weak {
		c.setYear(year)
		c.Guessed = c.Guessed && wrapper.Weak && !fits
	}
	if c.wrapper.see(offset, fits, wrapper.UnixNano) {
		return offset
	}
	return c.Offset
}

// wrapperZone decides whether the distance between a wrapper's clock and klog's is a zone.
// A log that is wrapped long after it was written passes through every distance.
type wrapperZone struct {
	offset            int
	since             int64 // when the wrapper first showed offset; 0 if it has not
	believed, wasLate bool
}

func (z *wrapperZone) see(offset int, fits bool, at int64) (believed bool) {
	const steady = int64(10 * time.Second)
	switch {
	case !fits:
		*z = wrapperZone{wasLate: true}
	case z.since == 0 || offset != z.offset:
		z.offset, z.since, z.believed = offset, at, !z.wasLate
	default:
		z.believed = z.believed || at-z.since >= steady // The two clocks have moved on together.
	}
	return z.believed
}
