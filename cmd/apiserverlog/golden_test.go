package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

var updateGolden = flag.Bool("update", false, "rewrite the files in testdata/golden")

// savedAt is the file time of every input. It gives the year to logs that print none.
var savedAt = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// TestGolden holds the whole output of both commands, in order and with every timestamp, to testdata/golden.
func TestGolden(t *testing.T) {
	inputs := copyInputs(t)
	for _, input := range inputs {
		t.Run(input, func(t *testing.T) {
			checkGolden(t, input+".otlp", output(t, "convert", input))
			checkGolden(t, input+".report", output(t, "report", "--json", input))
		})
	}
	for _, version := range []string{"v1.29.4", "v1.34.3"} {
		t.Run(version+" with its audit log", func(t *testing.T) {
			base := "recorded/" + version + "-oracle"
			checkGolden(t, base+".joined.report", output(t, "report", "--json", base+".log", base+".audit.jsonl"))
		})
	}
	t.Run("a folder with every option", func(t *testing.T) {
		checkGolden(t, "forms.otlp", output(t, "convert", "--keep-original", "--year", "2021", "--timezone", "Asia/Kolkata", "forms"))
		checkGolden(t, "forms.report", output(t, "report", "--json", "--year", "2021", "--timezone", "Asia/Kolkata", "forms"))
	})
}

// copyInputs copies the logs of testdata into a new working directory, so that
// neither the checkout's path nor its file times reach the output.
func copyInputs(t *testing.T) (names []string) {
	t.Chdir(t.TempDir())
	for _, glob := range []string{"forms/*.log", "recorded/*.log", "recorded/*.audit.jsonl"} {
		paths, err := filepath.Glob(logtest.Testdata(glob))
		require.NoError(t, err)
		require.NotEmpty(t, paths, glob)
		require.NoError(t, os.MkdirAll(filepath.Dir(glob), 0o700))
		for _, path := range paths {
			name := filepath.Join(filepath.Dir(glob), filepath.Base(path))
			require.NoError(t, os.WriteFile(name, []byte(logtest.Read(t, path)), 0o600))
			require.NoError(t, os.Chtimes(name, savedAt, savedAt))
			names = append(names, name)
		}
	}
	return names
}

var (
	observedTime = regexp.MustCompile(`"observedTimeUnixNano":"(\d+)"`)
	// itemStart matches the start of a record or a span. Inside a string, the quotes would be escaped.
	itemStart = regexp.MustCompile(`\{"(timeUnixNano|observedTimeUnixNano|traceId)"`)
)

// output runs the command and returns all that it printed, with each record and span on a line of its own.
// The one value that differs between runs is the time at which a record was read: it is checked here, then replaced.
func output(t *testing.T, arguments ...string) string {
	var stdout, stderr strings.Builder
	started := time.Now()
	require.Zero(t, run(t.Context(), arguments, nil, &stdout, &stderr), stderr.String())
	for _, match := range observedTime.FindAllStringSubmatch(stdout.String(), -1) {
		nanos, err := strconv.ParseInt(match[1], 10, 64)
		require.NoError(t, err)
		require.WithinRange(t, time.Unix(0, nanos), started, time.Now())
	}
	text := observedTime.ReplaceAllString(stdout.String(), `"observedTimeUnixNano":"NOW"`)
	return itemStart.ReplaceAllString(text, "\n$0") + stderr.String()
}

func checkGolden(t *testing.T, name, got string) {
	path := logtest.Testdata(filepath.Join("golden", name))
	if *updateGolden {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
	}
	wantLines := strings.Split(logtest.Read(t, path), "\n")
	gotLines := strings.Split(got, "\n")
	for i := range min(len(wantLines), len(gotLines)) {
		require.Equal(t, wantLines[i], gotLines[i], "line %d of %s", i+1, name)
	}
	require.Len(t, gotLines, len(wantLines), name)
}
