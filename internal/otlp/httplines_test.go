package otlp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const header = "I0305 12:00:01.000100       1 httplog.go:1] "

func httpLine(id, path string) string {
	return fmt.Sprintf(header+`"HTTP" verb="GET" URI=%q latency="1s" audit-ID=%q resp=200`+"\n", path, id)
}

func oldLine(path string) string { return header + "GET " + path + ": (1s) 200 [kubectl 10.0.0.1:5]\n" }

func auditEvent(id, path string) string {
	return fmt.Sprintf(`{"kind":"Event","auditID":%q,"stage":"ResponseComplete","requestURI":%q,"verb":"get","user":{"username":"alice"},`+
		`"responseStatus":{"code":200},"requestReceivedTimestamp":"2024-03-05T12:00:00.000200Z","stageTimestamp":"2024-03-05T12:00:00.999900Z"}`+"\n", id, path)
}

func fileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// requestSpans returns the path and the user of each span. Only one from an audit event has a user.
func requestSpans(t *testing.T, stdin string, arguments ...string) (spans []string) {
	options := logtest.Options{Stdin: strings.NewReader(stdin), Clock: clock.Settings{Year: 2024}}
	for _, s := range logtest.Run(t, options, arguments...).Spans {
		spans = append(spans, strings.TrimSpace(logtest.Get(s.Attributes(), "url.path")+" "+logtest.Get(s.Attributes(), "user.name")))
	}
	return spans
}

func TestAnHTTPLineHasASpanUnlessItsAuditEventHas(t *testing.T) {
	log := httpLine("1", "/a") + httpLine("2", "/b") + oldLine("/c") + oldLine("/d")
	events := auditEvent("1", "/a") + auditEvent("3", "/c")
	want := []string{"/a alice", "/b", "/c alice", "/d"}
	f := func(name, stdin string, arguments ...string) {
		t.Helper()
		assert.ElementsMatch(t, want, requestSpans(t, stdin, arguments...), name)
	}
	f("the log first", "", fileOf(t, log), fileOf(t, events))
	f("the audit log first", "", fileOf(t, events), fileOf(t, log))
	f("one file", "", fileOf(t, log+events))
	f("the log from a pipe", log, "-", fileOf(t, events))
	f("the audit log from a later pipe", events, fileOf(t, log), "-")
	f("one pipe", log+events, "-")
}

func TestSpansThatCannotWaitForAPipeAreNotLost(t *testing.T) {
	// Together these are more than can be held.
	const lines = 3000
	padding := strings.Repeat("x", 7000)
	var log strings.Builder
	for n := range lines {
		log.WriteString(httpLine(fmt.Sprint("line", n), "/"+padding))
	}
	assert.Len(t, requestSpans(t, auditEvent("1", "/a"), fileOf(t, log.String()), "-"), lines+1)
}
