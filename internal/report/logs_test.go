package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/report/screen"
)

// These helpers write the log lines that the tests read. Times are milliseconds after noon.

var noon = time.Date(2024, 3, 5, 12, 0, 0, 0, time.UTC)

const podPath = "/api/v1/namespaces/a/pods/b"

func at(ms int) time.Time { return noon.Add(time.Duration(ms) * time.Millisecond) }

func auditID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

func logLine(severity string, ms int, message string) string {
	return severity + at(ms).Format("0102 15:04:05.000000") + "       1 file.go:7] " + message + "\n"
}

func block(name, fields string, start, length int) string {
	return logLine("I", start+length, fmt.Sprintf("Trace[7]: %q %s (%s) (total time: %dms):\nTrace[7]: [%dms] [%[5]dms] END",
		name, fields, at(start).Format("02-Jan-2006 15:04:05.000"), length, length))
}

func getBlock(id int, path string, start, length int) string {
	return block("Get", "url:"+path+",user-agent:kubectl/v1,audit-id:"+auditID(id)+",client:10.0.0.1,accept:*/*,protocol:HTTP/2.0", start, length)
}

func etcdBlock(id, start, length int) string {
	return block("List(recursive=true) etcd3", "audit-id:"+auditID(id)+",key:/pods/a", start, length)
}

func audit(id int, stage, uri string, status, start, length int) string {
	const micro = "2006-01-02T15:04:05.000000Z"
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":%q,"requestURI":%q,`+
		`"verb":"get","user":{"username":"alice"},"userAgent":"kubectl/v1","responseStatus":{"code":%d},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		auditID(id), stage, uri, status, at(start).Format(micro), at(start+length).Format(micro))
}

func finished(id int, uri string, status, start, length int) string {
	return audit(id, "ResponseComplete", uri, status, start, length)
}

// gather reports on texts, each of which is one file.
func gather(t testing.TB, texts ...string) *report.Report {
	t.Helper()
	var paths []string
	for _, text := range texts {
		paths = append(paths, filepath.Join(t.TempDir(), "log"))
		require.NoError(t, os.WriteFile(paths[len(paths)-1], []byte(text), 0o600))
	}
	return logtest.Report(t, 2024, paths...)
}

func recorded(name string) string { return filepath.Join("..", "..", "testdata", "recorded", name) }

func text(t testing.TB, r *report.Report, columns int, colour bool) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, screen.Write(&out, r, columns, colour))
	return out.String()
}
