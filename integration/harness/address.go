package harness

import (
	"fmt"
	"net"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Address returns an address on 127.0.0.1 at which nothing listens yet.
//
// On Linux its port stays reserved until the test ends, so that nothing else is given it before
// the test's server starts, or while that server is down. The reservation is a socket that is bound
// but does not listen. A server can share the port with it by SO_REUSEADDR, which Go always sets.
func Address(t testing.TB) string {
	t.Helper()
	socket, err := newSocket()
	require.NoError(t, err)
	release := func() { _ = syscall.Close(socket) }
	if runtime.GOOS == "linux" {
		t.Cleanup(release)
	} else {
		defer release()
	}
	require.NoError(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	require.NoError(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	require.NoError(t, err)
	return fmt.Sprintf("127.0.0.1:%d", bound.(*syscall.SockaddrInet4).Port)
}

// newSocket opens a TCP socket that child processes do not inherit.
func newSocket() (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(socket)
	}
	return socket, err
}

// Port returns the port of an address, or "" if it has none.
func Port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}
