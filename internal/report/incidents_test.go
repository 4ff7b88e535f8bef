package report_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

func TestToReportOnAServiceDoesNotMakeItTheAPIServer(t *testing.T) {
	const exit = `2026-04-07T10:01:40.000000Z stderr F E0407 10:01:40.000000       1 run.go:72] "command failed" err="permission denied"` + "\n"
	for service, incidents := range map[string]int{"kube-scheduler": 0, "kube-apiserver": 1} {
		folder := filepath.Join(t.TempDir(), "pods", "kube-system_"+service+"-n1_0123456789abcdef0123456789abcdef", service)
		require.NoError(t, os.MkdirAll(folder, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "0.log"), []byte(exit), 0o600))
		inputs, err := input.Find([]string{folder}, nil)
		require.NoError(t, err)

		gatherer := report.NewGatherer(report.Options{Service: service})
		_, err = pipeline.Run(t.Context(), pipeline.Source{Inputs: inputs}, func(batch *pipeline.Batch) error {
			gatherer.Add(batch)
			return nil
		})
		require.NoError(t, err)
		r := gatherer.Finish()
		assert.EqualValues(t, 1, r.FatalErrors, service)
		assert.Len(t, r.Incidents, incidents, service)
	}
}
