package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A word that is not listed would be replaced in the report's own sentences.
func TestEveryWordOfTheReportIsListed(t *testing.T) {
	used, err := ownWords("..")
	require.NoError(t, err)
	stored, err := os.ReadFile("../own.txt")
	require.NoError(t, err)
	var missing []string
	for w := range strings.Lines(used) {
		isPair := strings.Contains(w, "+")
		if !isPair && !strings.Contains("\n"+string(stored), "\n"+w) {
			missing = append(missing, strings.TrimSpace(w))
		}
	}
	assert.Empty(t, missing, "run `go generate ./internal/redact`")
}
