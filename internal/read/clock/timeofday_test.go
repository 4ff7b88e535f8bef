package clock

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzTimeOfDay(f *testing.F) {
	for _, seed := range []string{
		"00:52:13.503187654", "23:59:59.99999999", "09:08:07.000123", "10:00:00.5", "12:00:60.250", "24:00:00.0", "00:60:00.0", "00:00:61.0",
		"00:00:00.", "00:00:00.1234567890", "00;00:00.0", "0::00:00.0", "00:00:00.:12345678", "00:00:00.12/", "00:00:00,5", "\xff0:00:00.0",
	} {
		f.Add(seed)
	}
	shape := regexp.MustCompile(`^([01]\d|2[0-3]):([0-5]\d):((?:[0-5]\d|60)\.\d{1,9})$`)
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := TimeOfDay(text)
		require.Equal(t, shape.MatchString(text), ok)
		if ok {
			want, err := time.ParseDuration(shape.ReplaceAllString(text, "${1}h${2}m${3}s"))
			require.NoError(t, err)
			require.Equal(t, want, time.Duration(got))
		}
	})
}
