package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

const reportedLog = "I0305 12:00:00.000000       1 server.go:1] Version: v1.32.0\n"

func runReport(t *testing.T, stdin io.Reader, arguments ...string) (stdout, stderr string, exitCode int) {
	t.Helper()
	t.Setenv("COLUMNS", "120")
	var out, errs strings.Builder
	exitCode = run(t.Context(), append([]string{"report"}, arguments...), stdin, &out, &errs)
	return out.String(), errs.String(), exitCode
}

func TestReportShowsTheSeedsStallAndWebhooks(t *testing.T) {
	log := logtest.Corpus(t, "seeds/apiserver-1.txt")[0]
	screen, _, exitCode := runReport(t, nil, log)
	require.Zero(t, exitCode)
	assert.Regexp(t, `etcd +00:52:23.39 to 00:52:24.21 +5 requests +update leases ×5`, screen)
	assert.Regexp(t, `prometheusrulemutate.monitoring.coreos.com +16 failed open`, screen)
	assert.Regexp(t, `topology.webhook.gateway.envoyproxy.io +2 failed open`, screen)

	encoded, _, _ := runReport(t, nil, log, "--json")
	var figures report.Report
	require.NoError(t, json.Unmarshal([]byte(encoded), &figures))
	stall := figures.Stalls[0]
	assert.Equal(t, "etcd 00:52:24.21", stall.Cause+stall.End.Format(" 15:04:05.00"))
	assert.Equal(t, []report.Count{{Name: "update leases", Count: 5}}, stall.Operations)
	assert.Len(t, figures.Webhooks, 2)
}

func TestReportSaysItsZone(t *testing.T) {
	for zone, want := range map[string]string{"": "12:00:00 UTC", "Asia/Kolkata": "12:00:00 Asia/Kolkata", "+05:30": "+05:30"} {
		screen, _, exitCode := runReport(t, strings.NewReader(reportedLog), "--year", "2024", "--timezone", zone)
		require.Zero(t, exitCode)
		assert.Contains(t, screen, "2024-03-05 12:00:00 to ")
		assert.Contains(t, screen, want)
		assert.Contains(t, screen, "-v=2")
		assert.NotContains(t, screen, "\x1b")
	}
}

func TestReportOnAnotherService(t *testing.T) {
	const log = "Mar 05 12:00:00 node kubelet[1]: E0305 12:00:00.000000       1 a.go:1] broken\n"
	screen, _, _ := runReport(t, strings.NewReader(log))
	assert.NotContains(t, screen, "broken")
	assert.Contains(t, screen, "--service")
	screen, _, _ = runReport(t, strings.NewReader(log), "--service", "kubelet")
	assert.Contains(t, screen, "broken")
	assert.NotContains(t, screen, "kube-apiserver")
}

func TestReportNeverOverwritesALog(t *testing.T) {
	folder := t.TempDir()
	log, other, link := filepath.Join(folder, "log.html"), filepath.Join(t.TempDir(), "b.log"), filepath.Join(t.TempDir(), "link.html")
	require.NoError(t, os.WriteFile(log, []byte(reportedLog), 0o600))
	require.NoError(t, os.WriteFile(other, []byte(reportedLog), 0o600))
	require.NoError(t, os.Symlink(log, link))
	stdin, err := os.Open(log)
	require.NoError(t, err)
	defer stdin.Close()
	for _, arguments := range [][]string{
		{"--html", log, log}, {"--html", link, log}, {"--html", log, folder}, {"--html", log}, {"--html", other, log},
		{"--html", folder, log}, {"--html", filepath.Join(folder, "no", "page.html"), log}, {"--html", "--json", log},
	} {
		stdout, stderr, exitCode := runReport(t, stdin, arguments...)
		assert.Equal(t, 1, exitCode, arguments)
		assert.Contains(t, stderr, "--html: ")
		assert.Empty(t, stdout)
	}
	for _, path := range []string{log, other} {
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, reportedLog, string(kept))
	}
}

func TestReportReplacesItsOwnPageBesideJSON(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page")
	for range 2 {
		stdout, stderr, exitCode := runReport(t, strings.NewReader(reportedLog), "--json", "--html", page)
		require.Zero(t, exitCode, stderr)
		assert.True(t, json.Valid([]byte(stdout)))
		assert.FileExists(t, page)
	}
}

func TestReportFailsOnAMissingFile(t *testing.T) {
	stdout, stderr, exitCode := runReport(t, nil, filepath.Join(t.TempDir(), "absent.log"))
	assert.Equal(t, 1, exitCode)
	assert.Contains(t, stderr, "absent.log")
	assert.Empty(t, stdout)
}
