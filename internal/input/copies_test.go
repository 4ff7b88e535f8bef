package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderGivesEachContainersLogOnce(t *testing.T) {
	log := strings.Repeat("a line\n", 10_000)
	folder := t.TempDir()
	for name, text := range map[string]string{
		"containers/n1_kube-system_kube-apiserver-0a.log": log + "written between the two copies\n",
		"pods/kube-system_n1_0b/kube-apiserver/0.log":     log,
		"pods/kube-system_n1_0b/kube-apiserver/1.log":     log + "another start\n",
		"pods/kube-system_n2_0c/kube-apiserver/0.log":     log,
	} {
		require.NoError(t, os.MkdirAll(filepath.Join(folder, filepath.Dir(name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	files, err := Find([]string{folder}, nil)
	require.NoError(t, err)
	var names []string
	for _, file := range files {
		names = append(names, filepath.ToSlash(strings.TrimPrefix(file.Path, folder)))
	}
	assert.Equal(t, []string{
		"/containers/n1_kube-system_kube-apiserver-0a.log", "/pods/kube-system_n1_0b/kube-apiserver/1.log", "/pods/kube-system_n2_0c/kube-apiserver/0.log",
	}, names)
}
