package clock

import "time"

const (
	// wrapperSkew is how close to a zone's offset a wrapper must be to show that zone.
	wrapperSkew = time.Minute
	// strictSkew takes its place for a wrapper whose time may be far from its entry's.
	strictSkew = time.Second
	// wrapperLag is how long after an entry its wrapper may be stamped without putting the zone in doubt.
	wrapperLag = 5 * time.Minute
	// steadyPeriod is how long a wrapper that has been late must keep one offset for that to count as a zone.
	steadyPeriod = 10 * time.Second
)

// Stamp is the time that a wrapper put on a line.
type Stamp struct {
	UnixNano int64 // 0 if there is none
	// Weak marks what may be only the time at which a shipper read the line.
	Weak bool
}

// learnFromWrapper takes the year from a wrapper's time, and returns the offset of the entry's zone.
func (c *Clock) learnFromWrapper(w Wall, wrapper Stamp) (offset int) {
	local := c.local(w)
	switch {
	case wrapper.agreesWith(local, c.Offset):
		c.Guessed = false
		c.wrapper = wrapperZone{}
		return c.Offset
	case c.wrapper.confirmed && wrapper.agreesWith(local, c.wrapper.offset):
		return c.wrapper.offset
	case !Plausible(time.Unix(0, wrapper.UnixNano)):
		return c.Offset
	}

	// The year or the zone is wrong, or the wrapper was stamped long after the entry was written.
	tolerance := wrapperSkew
	if wrapper.Weak || c.wrapper.wasLate {
		tolerance = strictSkew
	}
	year := w.latestYear(wrapper.UnixNano)
	offset, fits := ZoneBetween(w.In(year), wrapper.UnixNano, tolerance)
	switch {
	case fits || !wrapper.Weak:
		c.setYear(year)
		c.Guessed = false
	case c.Guessed:
		c.setYear(year) // The time at which the line was read makes a better guess, but no more than that.
	}

	c.wrapper.observe(offset, fits, wrapper.UnixNano)
	if c.wrapper.confirmed {
		return offset
	}
	return c.Offset
}

// agreesWith reports whether the stamp came just after a local reading, if that is at the given offset.
func (s Stamp) agreesWith(local int64, offset int) bool {
	lag := time.Duration(s.UnixNano - toInstant(local, offset))
	return lag > -wrapperSkew && lag < wrapperLag
}

// wrapperZone decides whether the distance between a wrapper's clock and klog's is a zone.
// When an old log is wrapped as it is ingested, the distance keeps changing, and now and then equals some
// zone's offset by chance. So once a wrapper has been late, the two clocks must also move on together.
type wrapperZone struct {
	offset int
	// since is when the wrapper first showed offset, or 0 if it has shown none.
	since int64
	// confirmed says that offset is taken for the log's zone.
	confirmed bool
	// wasLate says that an earlier distance was no zone's offset.
	wasLate bool
}

// observe takes the offset that a wrapper stamped at an instant shows. fits is false if it shows none.
func (z *wrapperZone) observe(offset int, fits bool, at int64) {
	switch {
	case !fits:
		*z = wrapperZone{wasLate: true}
	case z.since == 0 || offset != z.offset:
		z.offset = offset
		z.since = at
		z.confirmed = !z.wasLate
	case at-z.since >= int64(steadyPeriod):
		z.confirmed = true
	}
}
