package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseTime(t *testing.T) {
	f := func(text, want string) {
		t.Helper()
		got := ""
		if at, ok := ParseTime(text); ok {
			got = at.Format(time.RFC3339Nano)
		}
		assert.Equal(t, want, got, text)
	}
	f("2026-04-07T00:52:13.5Z", "2026-04-07T00:52:13.5Z")
	f("2026-04-07 00:52:13+05:30", "2026-04-07T00:52:13+05:30")
	f("2026-04-07T00:52:13-0700", "2026-04-07T00:52:13-07:00")
	f("2026-04-07T00:52:13", "")
	f("1970-01-01T00:00:00Z", "")
	f("2201-01-01T00:00:00Z", "")
	f("", "")
}

func TestParseZone(t *testing.T) {
	f := func(name, want string) {
		t.Helper()
		zone, err := ParseZone(name)
		require.NoError(t, err)
		assert.Equal(t, want, time.Date(2026, 7, 1, 0, 0, 0, 0, zone).Format("-07:00"))
	}
	f("+05:30", "+05:30")
	f("-08:00", "-08:00")
	f("Europe/Berlin", "+02:00")

	zone, err := ParseZone("")
	require.NoError(t, err)
	assert.Nil(t, zone)

	_, err = ParseZone("Nowhere/Land")
	require.ErrorContains(t, err, "want a name such as")
}

func TestCheckYear(t *testing.T) {
	for _, year := range []int{0, MinYear, MaxYear} {
		require.NoError(t, CheckYear(year))
	}
	for _, year := range []int{-1, 26, MinYear - 1, MaxYear + 1} {
		require.Error(t, CheckYear(year))
	}
}
