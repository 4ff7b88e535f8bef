package logtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

// Report reports on files as the command does for a page. A year of 0 leaves it to the logs.
func Report(t testing.TB, year int, paths ...string) *report.Report {
	t.Helper()
	inputs, err := input.Find(paths, nil)
	require.NoError(t, err)
	gatherer := report.NewGatherer(report.Options{KeepEntries: true})
	_, err = pipeline.Run(t.Context(), pipeline.Source{Inputs: inputs, Clock: clock.Settings{Year: year}}, func(batch *pipeline.Batch) error {
		gatherer.Add(batch)
		return nil
	})
	require.NoError(t, err)
	return gatherer.Finish()
}
