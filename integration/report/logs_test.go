package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// These helpers give the logs that the tests read. Times are milliseconds after noon on 5 March 2024.

const day = 24 * 3600 * 1000

func at(ms int) time.Time {
	return time.Date(2024, 3, 5, 12, 0, 0, 0, time.UTC).Add(time.Duration(ms) * time.Millisecond)
}

func writeLog(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600))
	return path
}

// pageOf writes the page of one made-up log.
func pageOf(t *testing.T, lines ...string) string {
	t.Helper()
	return writePage(t, "--year", "2024", writeLog(t, lines...))
}

func recorded(name string) string { return harness.Path("testdata", "recorded", name) }

// oraclePage is that of a run with a paused etcd, slow and failing webhooks, and throttling.
func oraclePage(t *testing.T) string {
	t.Helper()
	return writePage(t, recorded("v1.29.4-oracle.log"), recorded("v1.29.4-oracle.audit.jsonl"))
}

// incidentPage is that of all the logs of a recorded incident.
func incidentPage(t *testing.T, version, name string) string {
	t.Helper()
	logs, err := filepath.Glob(harness.Path("testdata", "incidents", version, name, "*.log.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, logs)
	return writePage(t, logs...)
}

func auditID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

func logLine(severity string, ms int, source, message string) string {
	return severity + at(ms).Format("0102 15:04:05.000000") + "       1 " + source + ":7] " + message + "\n"
}

func auditEvent(id int, user string, status, start, length int) string {
	const micro = "2006-01-02T15:04:05.000000Z"
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":%q,"stage":"ResponseComplete",`+
		`"requestURI":"/api/v1/namespaces/a/pods/b","verb":"get","user":{"username":%q},"responseStatus":{"code":%d},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		auditID(id), user, status, at(start).Format(micro), at(start+length).Format(micro))
}

func webhookBlock(id int, webhook string, start, length int) string {
	return logLine("I", start+length, "trace.go", fmt.Sprintf(
		"Trace[7]: \"Call mutating webhook\" audit-id:%s,webhook:%s (%s) (total time: %dms):\nTrace[7]: [%[4]dms] [%[4]dms] END",
		auditID(id), webhook, at(start).Format("02-Jan-2006 15:04:05.000"), length))
}
