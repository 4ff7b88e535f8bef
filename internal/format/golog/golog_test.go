package golog

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIsCrash(t *testing.T) {
	assert.True(t, IsCrash("panic: runtime error: index out of range [1] with length 1"))
	assert.True(t, IsCrash("fatal error: concurrent map writes"))
	assert.True(t, IsCrash("SIGQUIT: quit"))
	assert.False(t, IsCrash("Observed a panic: boom"))
	assert.False(t, IsCrash("panic(0x1, 0x2)"), "this is a frame of a stack")
	assert.False(t, IsCrash(""))
}

func TestIsServerPanic(t *testing.T) {
	assert.True(t, IsServerPanic("http: panic serving 10.0.0.7:51234: boom"))
	assert.True(t, IsServerPanic("2025/12/30 21:51:47 http2: panic serving 10.0.0.7:51234: boom"))
	assert.False(t, IsServerPanic("2025/12/30 21:51:47 http: TLS handshake error from 10.0.0.7:51234: EOF"))
	assert.False(t, IsServerPanic("saw http: panic serving 10.0.0.7:51234: boom"))
}

func TestStamp(t *testing.T) {
	const line = "2025/12/30 21:51:47 text"
	require.True(t, HasStamp(line))
	stamp, ok := ParseStamp(Stamp(line))
	require.True(t, ok)
	assert.Equal(t, time.Date(2025, time.December, 30, 21, 51, 47, 0, time.UTC), stamp)

	for _, other := range []string{"", "2025/12/30 21:51:47 ", "2025-12-30 21:51:47 text", "2025/12/30 21:51:47.123 text"} {
		assert.False(t, HasStamp(other), other)
	}
	_, ok = ParseStamp("2025/02/30 21:51:47")
	assert.False(t, ok, "February has no such day")
}

func TestStack(t *testing.T) {
	const stack = "goroutine 1 [running]:\nmain.main()\n\ngoroutine 2 [select]:\nmain.wait()"
	assert.Equal(t, stack, Stack(stack))
	assert.Equal(t, stack, Stack("panic: boom\n\n"+stack))
	assert.Empty(t, Stack("the child goroutine has not returned yet"))
}

func FuzzParse(f *testing.F) {
	f.Add("panic: boom\n\ngoroutine 1 [running]:\nmain.main()")
	f.Add("2025/12/30 21:51:47 http: panic serving 10.0.0.7:51234: boom\ngoroutine 7 [running]:")
	f.Add("2025/02/30 21:51:47 x")
	f.Fuzz(func(t *testing.T, text string) {
		require.False(t, IsCrash(text) && IsServerPanic(text), "a panic is either fatal or recovered")
		if HasStamp(text) {
			require.True(t, strings.HasPrefix(text, Stamp(text)+" "))
			if stamp, ok := ParseStamp(Stamp(text)); ok {
				require.Equal(t, text[:len("2006/01/02")], stamp.Format("2006/01/02"))
			}
		}
		stack := Stack(text)
		require.True(t, strings.HasSuffix(text, stack))
		require.Equal(t, strings.Contains("\n"+text, "\ngoroutine "), strings.HasPrefix(stack, "goroutine "))
	})
}
