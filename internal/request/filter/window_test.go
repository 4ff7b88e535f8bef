package filter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

func TestWindow(t *testing.T) {
	bound := func(text string) (b Bound) {
		if text == "" {
			return b
		}
		b, err := ParseBound(text, time.UTC)
		require.NoError(t, err)
		return b
	}
	// The interval is in hours after the midnight that begins March 5.
	check := func(since, until string, from, to time.Duration, want bool) {
		window, err := NewWindow(bound(since), bound(until), time.UTC)
		require.NoError(t, err)
		midnight := bound("2024-03-05").moment
		interval := clock.Interval{Start: midnight + int64(from*time.Hour), End: midnight + int64(to*time.Hour)}
		assert.Equal(t, want, window.Overlaps(interval), "%s to %s, and hours %d to %d", since, until, from, to)
	}
	check("09:00", "11:00", 9, 9, true)
	check("09:00", "11:00", 11, 12, false)
	check("09:00", "11:00", 8, 12, true)
	check("09:00", "11:00", 34, 34, true)
	check("23:00", "01:00", 24, 24, true)
	check("23:00", "01:00", 2, 22, false)
	check("09:00", "", 1, 8, false)
	check("00:00", "", 5, 5, true)
	check("", "09:00", 10, 23, false)
	check("", "09:00", 10, 25, true)
	check("2024-03-05 09:00", "11:00", 34, 34, false)
	check("2024-03-05 09:00", "11:00", 8, 12, true)
	check("2024-03-05T09:00:00+02:00", "", 7, 7, true)
}
