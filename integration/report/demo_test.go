package report_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

func TestDemoWritesOTLPAndEndsWithTheReport(t *testing.T) {
	out := t.TempDir()
	t.Setenv("DEMO_OUT", out)
	printed, err := exec.Command(harness.Path("scripts", "demo.sh")).CombinedOutput()
	output := string(printed)
	require.NoError(t, err, output)
	assert.Contains(t, output, " and 242 spans to ")
	assert.Contains(t, output, "INCIDENT")
	assert.Contains(t, output, "SLOWEST")
	for name, want := range map[string]string{"logs.jsonl": "resourceLogs", "traces.jsonl": "resourceSpans", "report.html": "<!doctype html>"} {
		written, err := os.ReadFile(filepath.Join(out, name))
		require.NoError(t, err)
		assert.Contains(t, string(written[:min(len(written), 100)]), want)
		assert.Contains(t, output, filepath.Join(out, name))
	}
}

func TestDemoShowsTheLogOfACollectorThatFails(t *testing.T) {
	// A copy of the script finds the same programs and logs, and a bad configuration.
	root := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(root, "scripts"), os.DirFS(harness.Path("scripts"))))
	for _, folder := range []string{"bin", "testdata"} {
		require.NoError(t, os.Symlink(harness.Path(folder), filepath.Join(root, folder)))
	}
	require.NoError(t, os.Mkdir(filepath.Join(root, "config"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(root, "config", "demo.yaml"), []byte("no_such_key: 1\n"), 0o600))

	output, err := exec.Command(filepath.Join(root, "scripts", "demo.sh")).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "the collector stopped early")
	assert.Contains(t, string(output), "no_such_key")
}
