package collector_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

var keepCheckpoint = flag.String("keep-checkpoint", "", "write this version's checkpoint to testdata/checkpoints/NAME")

// Each kept checkpoint was written after the first three entries of logBefore. Neither text may change.
const (
	logBefore = `==> kubelet <==
I1231 23:59:58.000000       1 trace.go:236] Trace[1]: "Get" url:/a (31-Dec-2019 23:59:57.000) (total time: 1000ms):
Trace[1]: [1s] [1s] END
I1231 23:59:59.000000       1 a.go:1] read before the checkpoint
I0101 00:00:00.500000       1 a.go:1] "unfinished" text=<
`
	logAfter = "\tat the checkpoint\n >\nI0101 00:00:01.000000       1 a.go:1] written afterwards\n"
	storage  = `yaml:{extensions::file_storage::directory: "${env:DIR}/state", service::extensions: [file_storage],
  receivers::apiserver_log::storage: file_storage, receivers::apiserver_log::force_flush_period: 1h}`
)

func withLog(t *testing.T, text string) (dir string) {
	dir = withLogs(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "logs", "0.log"), []byte(text), 0o600))
	return dir
}

func requireResumes(t *testing.T, state string) {
	dir := withLog(t, logBefore+logAfter)
	require.NoError(t, os.CopyFS(filepath.Join(dir, "state"), os.DirFS(state)))
	var got []string
	for _, r := range follow(t, harness.Collector, dir, 2, "--config", storage).Records() {
		got = append(got, r.Timestamp().AsTime().Format("2006-01-02 ")+r.Body().Str())
	}
	assert.Equal(t, []string{"2020-01-01 unfinished", "2020-01-01 written afterwards"}, got)
	written, err := os.ReadFile(filepath.Join(dir, "out.jsonl"))
	require.NoError(t, err)
	assert.Contains(t, string(written), `{"key":"service.name","value":{"stringValue":"kubelet"}}`)
}

func TestResumesFromEveryKeptCheckpoint(t *testing.T) {
	kept, err := filepath.Glob(harness.Path("testdata", "checkpoints", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, kept)
	for _, state := range kept {
		t.Run(filepath.Base(state), func(t *testing.T) { requireResumes(t, state) })
	}
}

func TestResumesFromItsOwnCheckpoint(t *testing.T) {
	dir := withLog(t, logBefore)
	state := filepath.Join(dir, "state")
	require.NoError(t, os.Mkdir(state, 0o700))
	require.Len(t, follow(t, harness.Collector, dir, 3, "--config", storage).Records(), 3)
	requireResumes(t, state)
	if *keepCheckpoint != "" {
		require.NoError(t, os.CopyFS(harness.Path("testdata", "checkpoints", *keepCheckpoint), os.DirFS(state)))
	}
}
