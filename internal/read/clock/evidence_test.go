package clock

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEvidenceValid(t *testing.T) {
	f := func(e Evidence, want bool) {
		t.Helper()
		assert.Equal(t, want, e.Valid(), "%+v", e)
	}
	f(Evidence{Year: MinYear, Month: 1, Day: 1, Offset: -14 * 3600}, true)
	f(Evidence{Year: MaxYear, Month: 12, Day: 31, Offset: 14 * 3600, NewYears: 49}, true)
	f(Evidence{}, false)
	f(Evidence{Year: MinYear - 1, Month: 1, Day: 1}, false)
	f(Evidence{Year: MaxYear + 1, Month: 1, Day: 1}, false)
	f(Evidence{Year: 2026, Month: 13, Day: 1}, false)
	f(Evidence{Year: 2026, Month: 2, Day: 30}, false)
	f(Evidence{Year: 2026, Month: 1, Day: 1, NewYears: -1}, false)
	f(Evidence{Year: 2026, Month: 1, Day: 1, NewYears: 50}, false)
	f(Evidence{Year: 2026, Month: 1, Day: 1, Offset: 14*3600 + 1}, false)
	f(Evidence{Year: 2026, Month: 1, Day: 1, Offset: -14*3600 - 1}, false)
	f(Evidence{Year: 2026, Month: 1, Day: 1, Offset: math.MinInt}, false)
}

func TestEvidenceKeepsItsStoredKeys(t *testing.T) {
	f := func(e Evidence, stored string) {
		t.Helper()
		written, err := json.Marshal(e)
		require.NoError(t, err)
		assert.JSONEq(t, stored, string(written))

		var read Evidence
		require.NoError(t, json.Unmarshal([]byte(stored), &read))
		assert.Equal(t, e, read)
	}
	f(Evidence{Year: 2026, Month: 4, Day: 7}, `{"year":2026,"month":4,"day":7}`)
	f(Evidence{Year: 2026, Month: 4, Day: 7, Ahead: true, Guessed: true, NewYears: 1, Offset: 3600},
		`{"year":2026,"month":4,"day":7,"ahead":true,"guessed":true,"new_years":1,"offset":3600}`)
}

func TestEvidenceFromADate(t *testing.T) {
	at := parse(t, "2026-04-07T00:30:00+02:00")
	assert.Equal(t, Evidence{Year: 2026, Month: 4, Day: 7, Ahead: true}, Before(Date{Time: at}))
	assert.Equal(t, Evidence{Year: 2026, Month: 4, Day: 7, Ahead: true, Offset: 7200}, Before(Date{Time: at, Zoned: true}))
	assert.Equal(t, Evidence{Year: 2026, Month: 4, Day: 6, Ahead: true, Guessed: true}, Guess(at))
}
