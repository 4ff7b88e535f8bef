package follow

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

const header = "I0407 00:52:13.503100       1 a.go:1] "

const pollInterval = time.Second

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

// newLog returns the path of a log that does not exist yet, and a Config that follows it through rotations.
func newLog(t *testing.T) (string, Config) {
	path := filepath.Join(t.TempDir(), "0.log")
	config := Config{
		Include:      []string{path + "*"},
		StartAt:      "beginning",
		PollInterval: pollInterval,
		FlushPeriod:  time.Hour,
	}
	return path, config
}

// poll lets exactly one poll run, until it ends or blocks. It needs the fake clock of synctest.
func poll() {
	time.Sleep(pollInterval)
	synctest.Wait()
}

func appendTo(t *testing.T, path, text string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	_, err = file.WriteString(text)
	require.NoError(t, errors.Join(err, file.Close()))
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	require.NoError(t, errors.Join(err, writer.Close()))
	return packed.String()
}

// compress replaces a file with NAME.gz.
func compress(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	appendTo(t, path+".gz", gzipped(t, string(text)))
	require.NoError(t, os.Remove(path))
}
