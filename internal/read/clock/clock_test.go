package clock

import (
	"testing"
	"time"
	_ "time/tzdata" // The tests name zones, which a machine may not have.

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at
}

func format(instant int64) string { return time.Unix(0, instant).UTC().Format(time.RFC3339) }

// testClock is a Clock that takes and gives times as text.
type testClock struct {
	Clock
	t *testing.T
}

// clockAfter returns a clock that has just read a full date, with its zone.
func clockAfter(t *testing.T, date string) *testClock {
	d := Date{Time: parse(t, date), Zoned: true}
	c := &testClock{t: t, Clock: Clock{Evidence: Before(d)}}
	c.Learn(d)
	return c
}

// clockAt returns a clock that knows nothing but the time now.
func clockAt(t *testing.T, now string) *testClock {
	at := parse(t, now)
	return &testClock{t: t, Clock: Clock{Evidence: Guess(at), Now: at}}
}

// plain checks the time of the next entry, which has no wrapper. header is its month, day and time of day.
func (c *testClock) plain(header, want string) {
	c.t.Helper()
	c.check(header, Stamp{}, want)
}

// wrapped is plain for an entry that a runtime has stamped.
func (c *testClock) wrapped(header, stamp, want string) {
	c.t.Helper()
	c.check(header, Stamp{UnixNano: parse(c.t, stamp).UnixNano()}, want)
}

// shipped is plain for an entry that has only the time at which a shipper read it.
func (c *testClock) shipped(header, stamp, want string) {
	c.t.Helper()
	c.check(header, Stamp{UnixNano: parse(c.t, stamp).UnixNano(), Weak: true}, want)
}

func (c *testClock) check(header string, wrapper Stamp, want string) {
	c.t.Helper()
	at, err := time.Parse("0102 15:04:05", header)
	require.NoError(c.t, err)
	wall := Wall{Month: int(at.Month()), Day: at.Day(), Nanos: int64(at.Sub(at.Truncate(24 * time.Hour)))}
	assert.Equal(c.t, want, format(c.Time(wall, wrapper)), header)
}

func (c *testClock) setZone(name string) {
	zone, err := time.LoadLocation(name)
	require.NoError(c.t, err)
	c.Settings.Zone = zone
}

func TestAGuessedYearIsTheLatestThatIsNotInTheFuture(t *testing.T) {
	f := func(now, header, want string) {
		t.Helper()
		c := clockAt(t, now)
		c.plain(header, want)
		assert.True(t, c.YearIsGuessed())
	}
	f("2026-04-07T12:00:00Z", "0407 10:00:00", "2026-04-07T10:00:00Z")
	f("2026-04-07T12:00:00Z", "0409 10:00:00", "2025-04-09T10:00:00Z")
	f("2026-01-02T12:00:00Z", "1231 10:00:00", "2025-12-31T10:00:00Z")

	// East of UTC, it may be tomorrow already.
	f("2026-04-07T23:00:00Z", "0408 08:00:00", "2026-04-08T08:00:00Z")
	f("2025-12-31T23:00:00Z", "0101 08:00:00", "2026-01-01T08:00:00Z")
}

func TestAGuessedYearDoesNotMoveIntoTheFuture(t *testing.T) {
	c := clockAt(t, "2026-04-07T12:00:00Z")
	c.plain("0401 10:00:00", "2026-04-01T10:00:00Z")
	c.plain("0601 10:00:00", "2025-06-01T10:00:00Z")
}

func TestADateFoundAheadDatesTheEntriesBeforeIt(t *testing.T) {
	found := Date{Time: parse(t, "2021-01-01T00:10:00+01:00"), Zoned: true}
	c := testClock{t: t, Clock: Clock{Evidence: Before(found)}}
	c.plain("1231 23:50:00", "2020-12-31T22:50:00Z")
	c.plain("0101 00:10:00", "2020-12-31T23:10:00Z")
	assert.False(t, c.YearIsGuessed())
}

func TestLearn(t *testing.T) {
	c := clockAt(t, "2026-04-07T12:00:00Z")
	c.Learn(Date{Time: parse(t, "1970-04-07T10:00:00Z")})
	c.plain("0407 10:00:00", "2026-04-07T10:00:00Z")
	assert.True(t, c.YearIsGuessed(), "a date that no log has is ignored")

	c.Learn(Date{Time: parse(t, "2019-04-07T10:00:00+02:00")})
	c.plain("0407 10:00:00", "2019-04-07T10:00:00Z")
	assert.False(t, c.YearIsGuessed())

	c.Learn(Date{Time: parse(t, "2019-04-07T10:00:00+02:00"), Zoned: true})
	c.plain("0407 10:00:00", "2019-04-07T08:00:00Z")
}

func TestNewYear(t *testing.T) {
	c := clockAfter(t, "2025-12-31T23:00:00Z")
	c.plain("1231 23:59:58", "2025-12-31T23:59:58Z")
	c.plain("0101 00:00:00", "2026-01-01T00:00:00Z")
	c.plain("1231 23:59:59", "2025-12-31T23:59:59Z")
	c.plain("0101 00:00:01", "2026-01-01T00:00:01Z")
	assert.Equal(t, 1, c.NewYears)

	// A long gap, or a step back of some months, is no New Year.
	c.plain("1001 00:00:00", "2026-10-01T00:00:00Z")
	c.plain("0601 00:00:00", "2026-06-01T00:00:00Z")
}

func TestLeapDay(t *testing.T) {
	c := clockAfter(t, "2024-02-28T00:00:00Z")
	c.plain("0229 10:00:00", "2024-02-29T10:00:00Z")
	c.plain("0301 10:00:00", "2024-03-01T10:00:00Z")

	// In another year, it goes back to the last leap year and does not become 1 March.
	clockAt(t, "2026-04-07T12:00:00Z").plain("0229 10:00:00", "2024-02-29T10:00:00Z")
	clockAfter(t, "2026-02-28T00:00:00Z").plain("0229 10:00:00", "2024-02-29T10:00:00Z")
}

func TestAWrapperGivesTheYearAndZone(t *testing.T) {
	f := func(header, stamp, want string) {
		t.Helper()
		c := clockAt(t, "2026-04-07T12:00:00Z")
		c.wrapped(header, stamp, want)
		assert.False(t, c.YearIsGuessed())
	}
	f("0407 10:00:00", "2026-04-07T10:00:01Z", "2026-04-07T10:00:00Z")
	f("0407 10:00:00", "2019-04-07T10:00:01Z", "2019-04-07T10:00:00Z")
	f("0407 10:00:00", "2026-04-07T04:30:20Z", "2026-04-07T04:30:00Z")
	f("0101 08:00:00", "2023-12-31T23:00:00Z", "2023-12-31T23:00:00Z")
	f("1231 20:00:00", "2024-01-01T04:00:00Z", "2024-01-01T04:00:00Z")

	// No zone is half an hour or 77 minutes behind UTC, so these wrappers are only late.
	f("0407 10:00:00", "2019-04-07T10:30:00Z", "2019-04-07T10:00:00Z")
	f("0407 10:00:00", "2019-04-07T11:17:00Z", "2019-04-07T10:00:00Z")
}

func TestAWrapperWithAnImplausibleTimeIsIgnored(t *testing.T) {
	clockAfter(t, "2026-04-07T00:00:00Z").wrapped("0407 10:00:00", "1970-04-07T10:00:00Z", "2026-04-07T10:00:00Z")
}

func TestAWrappersZoneOutlastsAShortDelay(t *testing.T) {
	c := clockAt(t, "2026-04-07T12:00:00Z")
	c.wrapped("0407 10:00:00", "2026-04-07T08:00:00Z", "2026-04-07T08:00:00Z")
	c.wrapped("0407 10:00:01", "2026-04-07T08:04:00Z", "2026-04-07T08:00:01Z")
}

func TestALateWrapperShowsAZoneOnlyIfBothClocksMoveOnTogether(t *testing.T) {
	// An old log is wrapped all at once, so one entry is an hour old by chance.
	c := clockAt(t, "2026-04-07T12:00:00Z")
	c.wrapped("0407 10:43:00", "2026-04-07T12:00:00Z", "2026-04-07T10:43:00Z")
	c.wrapped("0407 11:00:00", "2026-04-07T12:00:00Z", "2026-04-07T11:00:00Z")
	c.wrapped("0407 11:00:30", "2026-04-07T12:00:00Z", "2026-04-07T11:00:30Z")

	// The wrapper has caught up with a log whose zone is an hour behind UTC.
	c.wrapped("0407 11:01:00", "2026-04-07T12:01:00Z", "2026-04-07T11:01:00Z")
	c.wrapped("0407 11:01:09", "2026-04-07T12:01:09Z", "2026-04-07T11:01:09Z")
	c.wrapped("0407 11:01:10", "2026-04-07T12:01:10Z", "2026-04-07T12:01:10Z")
}

func TestTheTimeAtWhichALineWasReadIsWeakEvidence(t *testing.T) {
	// It shows a zone only if it is within a second of one.
	clockAt(t, "2026-04-07T12:00:00Z").shipped("0407 10:00:00", "2026-04-07T08:00:01Z", "2026-04-07T08:00:00Z")
	clockAt(t, "2026-04-07T12:00:00Z").shipped("0407 10:00:00", "2026-04-07T08:00:02Z", "2026-04-07T10:00:00Z")

	// It replaces a guessed year, which is then still a guess, but not a year that the log printed.
	c := clockAt(t, "2026-04-07T12:00:00Z")
	c.shipped("0407 10:00:00", "2024-06-01T00:07:00Z", "2024-04-07T10:00:00Z")
	assert.True(t, c.YearIsGuessed())
	clockAfter(t, "2019-04-07T00:00:00Z").shipped("0408 10:00:00", "2024-06-01T00:07:00Z", "2019-04-08T10:00:00Z")
}

func TestSummerTimeInAWrappedLog(t *testing.T) {
	c := clockAfter(t, "2026-10-25T00:00:00+02:00")
	c.wrapped("1025 02:59:59", "2026-10-25T00:59:59Z", "2026-10-25T00:59:59Z")
	c.wrapped("1025 02:00:00", "2026-10-25T01:00:00Z", "2026-10-25T01:00:00Z")
}

func TestSummerTimeInAZoneThatIsSet(t *testing.T) {
	c := clockAfter(t, "2026-03-29T00:00:00Z")
	c.setZone("Europe/Berlin")
	c.plain("0329 01:59:59", "2026-03-29T00:59:59Z")
	c.plain("0329 03:00:00", "2026-03-29T01:00:00Z")

	// The hour from 02:00 comes twice, and each entry is put next to the one before.
	c.plain("1025 01:50:00", "2026-10-24T23:50:00Z")
	c.plain("1025 02:10:00", "2026-10-25T00:10:00Z")
	c.plain("1025 02:50:00", "2026-10-25T00:50:00Z")
	c.plain("1025 02:10:00", "2026-10-25T01:10:00Z")
	c.plain("1025 03:10:00", "2026-10-25T02:10:00Z")

	// A wrapper's time decides it for an entry that comes with no neighbour.
	c.wrapped("1025 02:30:00", "2026-10-25T00:30:00Z", "2026-10-25T00:30:00Z")
}

func TestSettingsWinOverEvidence(t *testing.T) {
	c := clockAt(t, "2026-04-07T12:00:00Z")
	c.Settings.Year = 2018
	c.setZone("Asia/Kolkata")
	c.plain("1231 10:00:00", "2018-12-31T04:30:00Z")
	assert.False(t, c.YearIsGuessed())

	c.Learn(Date{Time: parse(t, "2025-12-31T10:00:00-08:00"), Zoned: true})
	c.wrapped("1231 10:00:00", "2025-12-31T10:00:00Z", "2018-12-31T04:30:00Z")

	// The year that is set is the first entry's.
	c.plain("0101 10:00:00", "2019-01-01T04:30:00Z")
}

func TestInstant(t *testing.T) {
	c := clockAfter(t, "2026-04-07T00:00:00+02:00")
	local := parse(t, "2026-04-07T10:00:00Z").UnixNano()
	near := parse(t, "2026-04-07T15:00:02Z").UnixNano()
	assert.Equal(t, "2026-04-07T08:00:00Z", format(c.Instant(local, 0)), "the log's zone")
	assert.Equal(t, "2026-04-07T15:00:00Z", format(c.Instant(local, near)), "the zone that the entry shows")

	c.setZone("Asia/Kolkata")
	assert.Equal(t, "2026-04-07T04:30:00Z", format(c.Instant(local, near)), "the zone that is set")
}
