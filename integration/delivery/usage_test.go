package delivery

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

var residentMemory = regexp.MustCompile(`Rss(Anon|File):\s+\d+ kB`)

// memory describes a collector's resident memory. The queue is mapped, so it counts as file pages.
func memory(t *testing.T, c *rig.Collector) string {
	if runtime.GOOS != "linux" {
		return "unknown"
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.Process.Process.Pid))
	require.NoError(t, err)
	return strings.Join(residentMemory.FindAllString(string(status), -1), ", ")
}

func folderBytes(t *testing.T, folder string) (size int64) {
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, file := range files {
		if info, err := file.Info(); err == nil { // Compaction's files come and go.
			size += info.Size()
		}
	}
	return size
}
