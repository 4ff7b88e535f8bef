package collector_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// Each folder of testdata/upgrade holds logs, and the state that a release's otlp.yaml had
// after reading them while its backend was down. None of these files may change.
func TestEveryKeptStateIsSentWholeAndOnce(t *testing.T) {
	kept, err := filepath.Glob(harness.Path("testdata", "upgrade", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, kept)
	for _, release := range kept {
		for _, config := range []string{"otlp.yaml", "node.yaml"} {
			t.Run(filepath.Base(release)+" to "+config, func(t *testing.T) { requireUpgrades(t, release, config) })
		}
	}
}

func requireUpgrades(t *testing.T, release, config string) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(release)))
	log := rig.NewLogNamed(t, &rig.Ledger{}, filepath.Join(folder, "logs", "0.log"))
	log.Append("I0407 00:52:15.000000       1 a.go:1] after the upgrade\n")
	output := &harness.Output{}
	collector := rig.NewCollector(t, config, "APISERVER_LOGS="+log.Path+"*",
		"STATE_DIR="+filepath.Join(folder, "state"), "OTLP_ENDPOINT="+rig.NewBackend(t, output).Address)

	// The second start must find what the first has stored.
	for range 2 {
		collector.Start(t)
		rig.Eventually(t, "the records and the span", func() bool { return len(output.Records()) >= 4 && len(output.Spans()) >= 1 })
		collector.AwaitEmptyQueue(t)
		collector.Stop(t)
		assert.NotRegexp(t, "\t(warn|error)\t", collector.Log())
	}
	var bodies []string
	for _, record := range output.Records() {
		bodies = append(bodies, record.Timestamp().AsTime().Format("2006 ")+record.Body().Str()[:8])
	}
	assert.ElementsMatch(t, []string{"2026 in a com", "2026 Trace[1]", "2026 in the q", "2026 after th"}, bodies)
	assert.Len(t, output.Spans(), 1)
}
