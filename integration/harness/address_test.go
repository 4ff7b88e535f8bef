//go:build linux

package harness

import (
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Ports that were only probed would repeat many times among this many.
func TestAnAddressIsNotGivenOutAgain(t *testing.T) {
	reserved := map[string]bool{}
	for range 500 {
		address := Address(t)
		require.False(t, reserved[address], address)
		reserved[address] = true
	}
	for range 2000 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		require.NoError(t, listener.Close())
		require.False(t, reserved[listener.Addr().String()], listener.Addr())
	}
}

func TestAServerCanComeAndGoAtAnAddress(t *testing.T) {
	address := Address(t)
	for range 2 {
		_, err := net.Dial("tcp", address)
		require.ErrorIs(t, err, syscall.ECONNREFUSED)

		listener, err := net.Listen("tcp", address)
		require.NoError(t, err)
		connection, err := net.Dial("tcp", address)
		require.NoError(t, err)
		require.NoError(t, connection.Close())
		require.NoError(t, listener.Close())
	}
}
