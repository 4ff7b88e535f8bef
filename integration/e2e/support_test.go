//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	patience = 90 * time.Second
	tick     = 250 * time.Millisecond
)

// program fails where harness.Program skips: whoever asks for these tests wants them run.
func program(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	require.NoError(t, err, "`make e2e` installs it")
	return path
}

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func tempFile(t *testing.T, text string) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	writeFile(t, path, text)
	return path
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func get(t require.TestingT, url string) (status int, body []byte) {
	response, err := (&http.Client{Timeout: time.Minute}).Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, body
}

func awaitOK(t *testing.T, url string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		status, body := get(t, url)
		assert.Equal(t, http.StatusOK, status, "%s", body)
	}, patience, tick, url)
}
