package rusttracing

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const nested = `2021-08-26T21:58:24.115Z  INFO run:HTTP{http.method=GET otel.name="a b"}:inner{n=1}: kube::client: sent: 1`

func TestNestedSpans(t *testing.T) {
	line, ok := Parse(nested)
	require.True(t, ok)
	assert.Equal(t, []string{"run", "HTTP", "inner"}, line.Spans)
	assert.Equal(t, []string{"INFO", "kube::client", "sent: 1", "a b"}, []string{line.Level, line.Target, line.Message, line.Fields.Get("otel.name")})
	assert.Equal(t, 2021, line.Time.Year())
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{"", "INFO", "ERROR note: see below", "Aug 26 21:58:24.115 hello a::b: c"} {
		assert.False(t, Starts(text), text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(nested)
	f.Add("Aug 26 21:58:24.115 DEBUG kube::client: requesting")
	f.Fuzz(func(t *testing.T, text string) {
		if line, ok := Parse(text); ok {
			require.True(t, strings.HasSuffix(text, line.Target+": "+line.Message))
		}
	})
}
