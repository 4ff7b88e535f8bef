package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func countsByUser(t *testing.T, paths ...string) map[string]any {
	counts := map[string]any{}
	for _, row := range decodeObjects(t, mustRun(t, append([]string{"requests", "--json", "--by", "user"}, paths...)...)) {
		counts[row.key("user")] = row["count"]
	}
	// Only the apiserver's log shows the requests that the audit policy leaves out.
	delete(counts, "")
	return counts
}

// recordingsWithBothLogs maps each audit log to the apiserver's log of the same run.
func recordingsWithBothLogs(t *testing.T) map[string]string {
	pairs := map[string]string{}
	for _, root := range []string{logtest.Testdata(""), os.Getenv("APISERVERLOG_CORPUS")} {
		if root == "" {
			continue
		}
		for _, pattern := range []string{"recorded/*.audit.jsonl", "incidents/*/*/audit.log*"} {
			found, err := filepath.Glob(filepath.Join(root, pattern))
			require.NoError(t, err)
			for _, audit := range found {
				log := strings.NewReplacer(".audit.jsonl", ".log", "audit.log", "apiserver.log").Replace(audit)
				if _, err := os.Stat(log); err == nil {
					pairs[audit] = log
				}
			}
		}
	}
	require.Greater(t, len(pairs), 2)
	return pairs
}

func TestAddingTheLogKeepsEveryUser(t *testing.T) {
	for audit, log := range recordingsWithBothLogs(t) {
		assert.Equal(t, countsByUser(t, audit), countsByUser(t, audit, log), audit)
	}
}

func TestHTTPLinesThatBeginLateWaitForTheirAuditEvents(t *testing.T) {
	const (
		startup = "I0305 11:59:00.000000       1 server.go:1] Starting a controller\n"
		line    = `I0305 12:00:00.000000       1 httplog.go:134] "HTTP" verb="LIST" URI="/api/v1/pods" latency="1ms" userAgent="kubectl" audit-ID="a" srcIP="10.0.0.1:1" resp=200` + "\n"
	)
	log := filepath.Join(t.TempDir(), "kube-apiserver.log")
	audit := filepath.Join(t.TempDir(), "audit.log")
	require.NoError(t, os.WriteFile(log, []byte(strings.Repeat(startup, 10_000)+line), 0o600))
	require.NoError(t, os.WriteFile(audit, []byte(eventBy(`"alice"`)), 0o600))
	rows := decodeObjects(t, mustRun(t, "requests", "--json", "--year", "2024", log, audit))
	require.Len(t, rows, 1)
	assert.Equal(t, "alice", rows[0]["user"])
}
