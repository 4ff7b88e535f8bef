//go:build unix

package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

// argumentsVariable makes the test binary run the command, so that a test can send it signals.
const argumentsVariable = "APISERVERLOG_TEST_ARGUMENTS"

func init() {
	if arguments := os.Getenv(argumentsVariable); arguments != "" {
		os.Exit(run(context.Background(), strings.Split(arguments, "\n"), os.Stdin, os.Stdout, os.Stderr))
	}
}

// sharedText is written by a process while a test reads it.
type sharedText struct {
	lock sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.text.String()
}

type process struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout sharedText
	stderr sharedText
}

func newReportProcess(t *testing.T, arguments ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, os.Args[0])}
	p.Env = append(os.Environ(), "COLUMNS=120", argumentsVariable+"="+strings.Join(append([]string{"report"}, arguments...), "\n"))
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	var err error
	p.stdin, err = p.StdinPipe()
	require.NoError(t, err)
	return p
}

func (p *process) send(t *testing.T, text string) {
	t.Helper()
	_, err := io.WriteString(p.stdin, text)
	require.NoError(t, err)
}

func (p *process) await(t *testing.T, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(p.stdout.String(), text) }, 30*time.Second, 20*time.Millisecond, text)
}

// recordedText returns the text of a compressed recording.
func recordedText(t *testing.T, name string) string {
	t.Helper()
	return textOf(t, logtest.Testdata("incidents/"+name+".gz"))
}

func decodeReport(t *testing.T, encoded string) (figures report.Report) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(encoded), &figures))
	return figures
}

func TestAnInterruptPrintsTheReportOfAnOpenPipe(t *testing.T) {
	log := recordedText(t, "v1.34.3/webhook-slow/audit.log")
	encoded, _, _ := runReport(t, strings.NewReader(log), "--json")
	want := decodeReport(t, encoded)
	want.Notes = append([]string{interruptedNotice}, want.Notes...)

	for signal, mode := range map[syscall.Signal]string{syscall.SIGINT: "--follow=false", syscall.SIGTERM: "--follow"} {
		page := filepath.Join(t.TempDir(), "page.html")
		p := newReportProcess(t, "--json", "--html", page, mode)
		require.NoError(t, p.Start())
		p.send(t, log) // This is more than a pipe holds, so the process is reading when it returns.
		require.NoError(t, p.Process.Signal(signal))
		require.NoError(t, p.Wait(), p.stderr.String())
		assert.Equal(t, want, decodeReport(t, p.stdout.String()))
		assert.Contains(t, p.stderr.String(), "interrupted")
		assert.Contains(t, logtest.Read(t, page), "interrupted")
	}
}

func TestASecondInterruptEndsAtOnce(t *testing.T) {
	// Standard output is full and nothing reads it, so printing the report never ends.
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	defer writer.Close()
	go func() { _, _ = writer.Write(make([]byte, 4<<20)) }()
	p := newReportProcess(t)
	p.Stdout = writer
	require.NoError(t, p.Start())
	p.send(t, strings.Repeat(reportedLog, 5000))
	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	time.Sleep(10 * sameInterrupt)
	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	require.Error(t, p.Wait())
	assert.Equal(t, 130, p.ProcessState.ExitCode())
}

func TestThePageIsWrittenWhenNothingReadsStandardOutput(t *testing.T) {
	for _, mode := range []string{"--json", "--follow"} {
		page := filepath.Join(t.TempDir(), "page.html")
		p := newReportProcess(t, mode, "--html", page)
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		require.NoError(t, reader.Close())
		p.Stdout = writer
		require.NoError(t, p.Start())
		require.NoError(t, writer.Close())
		p.send(t, reportedLog)
		if mode == "--json" {
			require.NoError(t, p.stdin.Close())
		}
		require.NoError(t, p.Wait(), p.stderr.String())
		assert.Contains(t, logtest.Read(t, page), "v1.32.0")
	}
}

func TestFollowingRotatedFilesEndsWithTheReportOfTheirText(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	audit := recordedText(t, "v1.34.3/etcd-space-quota/audit.log")
	etcd := recordedText(t, "v1.34.3/etcd-space-quota/etcd.log")
	firstEvents := audit[:strings.Index(audit, "\n")+1]
	write("audit.log", firstEvents)
	write("etcd.log", "")
	write("quiet.log", "")

	p := newReportProcess(t, "--follow", folder)
	require.NoError(t, p.Start())
	p.await(t, "LIVE  1 entry so far")
	require.NoError(t, os.Rename(filepath.Join(folder, "audit.log"), filepath.Join(folder, "audit.log.1")))
	write("audit.log", audit[len(firstEvents):])
	write("etcd.log", etcd)
	p.await(t, "etcd.quota")
	require.NoError(t, p.Process.Signal(syscall.SIGINT))
	require.NoError(t, p.Wait())

	write("audit.log", audit)
	require.NoError(t, os.Remove(filepath.Join(folder, "audit.log.1")))
	want, _, _ := runReport(t, nil, folder)
	_, final, _ := strings.Cut(p.stdout.String(), "FINAL  The report of all that was read.\n\n")
	wantIncident, _, _ := strings.Cut(want, "\n\n")
	assert.Contains(t, wantIncident, "etcd.quota")
	assert.Contains(t, final, wantIncident)
	assert.Contains(t, final, regexp.MustCompile(`[\d,]+ entries, `).FindString(want))
	assert.NotContains(t, p.stdout.String(), "\x1b")
}

func TestAPipeThatNeverPausesIsShownLive(t *testing.T) {
	p := newReportProcess(t, "--follow")
	require.NoError(t, p.Start())
	for lines := 0; !strings.Contains(p.stdout.String(), "LIVE"); lines++ {
		require.Less(t, lines, 400, "a batch is nearly full, and nothing was shown")
		p.send(t, reportedLog)
		time.Sleep(50 * time.Millisecond)
	}
	require.NoError(t, p.stdin.Close())
	require.NoError(t, p.Wait())
	assert.NotContains(t, p.stdout.String(), "interrupted")
}

func TestAFullWindowSaysThatItHoldsOnlyTheLatestEntries(t *testing.T) {
	var out strings.Builder
	var given int
	live := liveScreen{out: &out, report: func(content windowContent) *report.Report {
		given = len(content.batches)
		return report.NewGatherer(report.Options{}).Finish()
	}}
	large := pipeline.Entry{Parsed: format.Parsed{Text: strings.Repeat("x", windowBytes/4)}}
	for range 10 {
		live.window.add(&pipeline.Batch{Groups: []pipeline.Group{{Entries: []pipeline.Entry{large}}}})
	}
	require.NoError(t, live.refresh())
	assert.Equal(t, 3, given)
	assert.Contains(t, out.String(), "Only the last 3 of 10 entries")
}
