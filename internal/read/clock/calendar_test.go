package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryDayIsWhereTheTimePackagePutsIt(t *testing.T) {
	for date := time.Date(MinYear-2, 1, 1, 0, 0, 0, 7, time.UTC); date.Year() <= MaxYear+1; date = date.AddDate(0, 0, 1) {
		require.Equal(t, date.UnixNano(), Wall{Month: int(date.Month()), Day: date.Day(), Nanos: 7}.In(date.Year()), date)
	}
}

func TestWallExists(t *testing.T) {
	f := func(month, day int, want bool) {
		t.Helper()
		assert.Equal(t, want, Wall{Month: month, Day: day}.Exists(), "%d-%d", month, day)
	}
	f(1, 1, true)
	f(2, 29, true)
	f(12, 31, true)
	f(2, 30, false)
	f(4, 31, false)
	f(1, 0, false)
	f(0, 1, false)
	f(13, 1, false)
}

func TestLastLeapDay(t *testing.T) {
	f := func(now, want string) {
		t.Helper()
		assert.Equal(t, want, LastLeapDay(parse(t, now)).Format(time.DateOnly))
	}
	f("2026-04-07T00:00:00Z", "2024-02-29")
	f("2024-02-29T00:00:00Z", "2024-02-29")
	f("2024-02-01T00:00:00Z", "2020-02-29")
	f("2001-01-01T00:00:00Z", "2000-02-29")
	f("2101-01-01T00:00:00Z", "2096-02-29")
}

func TestZoneBetween(t *testing.T) {
	f := func(distance, want time.Duration, wantOK bool) {
		t.Helper()
		const instant = int64(1e18)
		offset, ok := ZoneBetween(instant+int64(distance), instant, time.Minute)
		assert.Equal(t, wantOK, ok, distance)
		assert.Equal(t, want, time.Duration(offset)*time.Second, distance)
	}
	f(0, 0, true)
	f(2*time.Hour-time.Minute, 2*time.Hour, true)
	f(5*time.Hour+45*time.Minute, 5*time.Hour+45*time.Minute, true)
	f(-12*time.Hour, -12*time.Hour, true)
	f(14*time.Hour, 14*time.Hour, true)
	f(2*time.Hour-61*time.Second, 0, false)
	f(-30*time.Minute, 0, false)
	f(-13*time.Hour, 0, false)
	f(15*time.Hour, 0, false)
}
