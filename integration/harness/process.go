// Package harness runs real programs on loopback for the integration tests.
package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Path returns the absolute form of a path inside the repository.
func Path(elements ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "..", ".."}, elements...)...)
}

// Collector and Command are the programs that `make build` writes.
var (
	Collector = Path("bin", "otelcol-apiserver")
	Command   = Path("bin", "apiserverlog")
)

// Program returns the path of a program on PATH, and skips the test if there is none.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on PATH", name)
	}
	return path
}

// Process is a running program.
type Process struct {
	*exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start runs a program with more environment variables. It is killed when the
// test ends, and the end of its output is shown if the test failed.
func Start(t testing.TB, env []string, program string, arguments ...string) *Process {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "output")
	require.NoError(t, err)
	defer log.Close()
	p := &Process{Cmd: exec.Command(program, arguments...), logPath: log.Name(), exited: make(chan struct{})}
	p.Env = append(os.Environ(), env...)
	p.Stdout = log
	p.Stderr = log
	require.NoError(t, p.Start())
	go func() {
		_ = p.Wait() // ProcessState has the outcome.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			output := p.Log()
			t.Logf("%s printed:\n%s", filepath.Base(program), output[max(len(output)-3000, 0):])
		}
	})
	return p
}

// Log returns what the process has printed.
func (p *Process) Log() string {
	output, _ := os.ReadFile(p.logPath)
	return string(output)
}

// Kill sends SIGKILL and waits for the process to end.
func (p *Process) Kill() {
	_ = p.Process.Kill() // It may have ended already.
	<-p.exited
}

// Stop sends SIGTERM and waits for the process to end.
func (p *Process) Stop(t testing.TB) {
	t.Helper()
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		t.Fatal("the process outlived SIGTERM by a minute")
	}
}
