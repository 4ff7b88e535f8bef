package delivery

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// awaitProblem waits until the health check fails, and requires that it, a warning and a metric show the problem.
func (n *node) awaitProblem(t *testing.T, kind, cause string) {
	t.Helper()
	rig.Eventually(t, "the health check to name "+cause, func() bool {
		status, body := n.collector.Health()
		return status == http.StatusInternalServerError && regexp.MustCompile(cause).MatchString(body)
	})
	assert.Regexp(t, "\twarn\t.*"+cause, n.collector.Log())
	rig.Eventually(t, "the metric", func() bool { return n.collector.Metric(t, problem+`{problem="`+kind+`"`) == 1 })
}

func (n *node) awaitRecovery(t *testing.T) {
	t.Helper()
	rig.Eventually(t, "the problem to end", func() bool { return n.collector.Healthy() && n.collector.Metric(t, problem) == 0 })
}

// obeyPermissions takes from root the capabilities that let it read and write everything, as the DaemonSet does.
func obeyPermissions(t *testing.T, c *rig.Collector) {
	if os.Geteuid() == 0 {
		c.Prefix = []string{harness.Program(t, "setpriv"), "--bounding-set=-all", "--inh-caps=-all"}
	}
}

func TestProblemsAreShownUntilTheyEnd(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"no file matches": func(t *testing.T) {
			n := newNode(t)
			hidden := filepath.Join(n.folder(), "hidden")
			require.NoError(t, os.Rename(n.log.Path, hidden))
			n.log.Write(100)
			n.collector.Launch(t)
			n.awaitProblem(t, "no_files", "no file matches "+regexp.QuoteMeta(n.folder()))
			require.NoError(t, os.Rename(hidden, n.log.Path))
			n.awaitRecovery(t)
			n.settleWithoutDuplicates(t)
		},
		"a folder cannot be read": func(t *testing.T) {
			n := newNode(t)
			obeyPermissions(t, n.collector)
			n.log.Write(100)
			require.NoError(t, os.Chmod(n.folder(), 0))
			n.collector.Launch(t)
			n.awaitProblem(t, "unreadable", "permission denied")
			require.NoError(t, os.Chmod(n.folder(), 0o700))
			n.awaitRecovery(t)
			n.settleWithoutDuplicates(t)
		},
		"a file cannot be read": func(t *testing.T) {
			n := newNode(t)
			obeyPermissions(t, n.collector)
			n.log.Write(100)
			require.NoError(t, os.Chmod(n.log.Path, 0))
			n.collector.Launch(t)
			n.awaitProblem(t, "unreadable", "0.log: permission denied")
			require.NoError(t, os.Chmod(n.log.Path, 0o600))
			n.awaitRecovery(t)
			n.settleWithoutDuplicates(t)
		},
		"the pipeline is stuck": func(t *testing.T) {
			n := startNode(t)
			n.backend.Stop()
			n.log.Write(100)
			n.awaitProblem(t, "stuck", "connection refused|is stuck")
			n.collector.AwaitLog(t, "The pipeline is stuck")
			assert.Positive(t, n.collector.Metric(t, "otelcol_receiver_apiserver_log_unread_bytes"))
			n.backend.Start(t)
			n.awaitRecovery(t)
			n.settleWithoutDuplicates(t)
		},
		"the state cannot grow": func(t *testing.T) {
			n := newNode(t)
			obeyPermissions(t, n.collector)
			n.start(t)
			require.NoError(t, os.Chmod(n.collector.StateDir, 0o500))
			n.log.Write(60_000)
			n.awaitProblem(t, "checkpoints_not_saved", "permission denied")
			n.ledger.AwaitAll(t)
			require.NoError(t, os.Chmod(n.collector.StateDir, 0o700))
			n.awaitRecovery(t)
			n.collector.Stop(t)
			n.collector.Start(t)
			n.settleWithoutDuplicates(t)
		},
	})
}

// eachDamage runs a test once for each thing that a power cut can make of a file.
func eachDamage(t *testing.T, test func(t *testing.T, damage func([]byte) []byte)) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"emptied":   func(t *testing.T) { test(t, func([]byte) []byte { return nil }) },
		"cut short": func(t *testing.T) { test(t, func(stored []byte) []byte { return stored[:len(stored)/4] }) },
		"zeroed":    func(t *testing.T) { test(t, func(stored []byte) []byte { return make([]byte, len(stored)) }) },
	})
}

func damageState(t *testing.T, c *rig.Collector, damage func([]byte) []byte) {
	paths, err := filepath.Glob(filepath.Join(c.StateDir, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, damage(stored), 0o600))
	}
}

func TestDamagedStateIsNamedAndTheLogReadAgain(t *testing.T) {
	eachDamage(t, func(t *testing.T, damage func([]byte) []byte) {
		n := startNode(t)
		n.collector.Stop(t)
		damageState(t, n.collector, damage)
		n.log.Write(100)
		n.collector.Start(t)
		assert.Equal(t, 100, n.settle(t).Records.Duplicates)
		assert.Regexp(t, "\twarn\t.*Checkpoints are damaged", n.collector.Log())
	})
}
