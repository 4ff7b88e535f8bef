package diagnose_test

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

// origin is when the made-up logs begin.
var origin = time.Date(2026, time.April, 7, 12, 0, 0, 0, time.UTC)

func kindsOf(incidents []diagnose.Incident) (kinds []string) {
	for _, incident := range incidents {
		kinds = append(kinds, incident.Kind)
	}
	return kinds
}

func culpritsOf(incident diagnose.Incident) (names []string) {
	for _, c := range incident.Culprits {
		names = append(names, c.Name)
	}
	return names
}

// checkForm checks what holds for every incident.
func checkForm(t *testing.T, incident diagnose.Incident) {
	t.Helper()
	assert.False(t, incident.End.Before(incident.Start))
	assert.NotEmpty(t, incident.NextStep)
	assert.NotEmpty(t, incident.Evidence)
	assert.Equal(t, incident.Basis == diagnose.Inferred, strings.Contains(incident.Summary, "probably"), incident.Summary)
	assert.NotNil(t, incident.Culprits)
	assert.NotNil(t, incident.Affected)
	for _, victim := range incident.Affected {
		assert.NotContains(t, incident.Culprits, diagnose.Culprit{Type: "client", Name: victim.Name}, "a culprit is no victim")
	}
	for _, evidence := range incident.Evidence {
		if evidence.File != "" {
			assert.Positive(t, evidence.Line)
			assert.LessOrEqual(t, evidence.Line, len(linesOf(t, evidence.File)))
		}
	}
}

func linesOf(t *testing.T, path string) []string {
	t.Helper()
	text := logtest.Read(t, path)
	if strings.HasSuffix(path, ".gz") {
		unpacked, err := gzip.NewReader(strings.NewReader(text))
		require.NoError(t, err)
		all, err := io.ReadAll(unpacked)
		require.NoError(t, err)
		text = string(all)
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
