package delivery

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// readProc returns what Linux says of a running collector in one file of /proc.
func readProc(t *testing.T, c *rig.Collector, name string) string {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows what a running process uses")
	}
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", c.Process.Process.Pid, name))
	require.NoError(t, err)
	return string(content)
}

func procNumber(t *testing.T, c *rig.Collector, name, key string) int {
	match := regexp.MustCompile(`(?m)^` + key + `:\s+(\d+)`).FindStringSubmatch(readProc(t, c, name))
	require.NotNil(t, match, key)
	number, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return number
}

// peakMemory returns the most bytes that have been resident, with the program's own pages.
func peakMemory(t *testing.T, c *rig.Collector) int {
	return procNumber(t, c, "status", "VmHWM") << 10
}

// bytesWritten counts what has gone to files and sockets alike.
func bytesWritten(t *testing.T, c *rig.Collector) int {
	return procNumber(t, c, "io", "wchar")
}

func cpuTime(t *testing.T, c *rig.Collector) (used time.Duration) {
	const tick = 10 * time.Millisecond
	// After the program's name, the 12th and 13th fields are the ticks in user and in kernel mode.
	_, afterName, _ := strings.Cut(readProc(t, c, "stat"), ") ")
	for _, field := range strings.Fields(afterName)[11:13] {
		ticks, err := strconv.Atoi(field)
		require.NoError(t, err)
		used += time.Duration(ticks) * tick
	}
	return used
}
