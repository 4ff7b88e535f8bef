package httplog

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add(`GET /api/v1/pods?limit=500: (1.2ms) 200 [kubectl 10.0.0.7:51234]`)
	f.Add(`verb="GET" URI="/api/v1/pods" latency=1.2ms UserAgent="k" srcIP="[::1]:1": hijacked`)
	f.Fuzz(func(t *testing.T, text string) {
		var line Line
		if line.Parse(text, nil) {
			require.True(t, line.Duration >= 0 && line.Verb != "")
		}
	})
}
