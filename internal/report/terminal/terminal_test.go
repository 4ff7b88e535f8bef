package terminal

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSafe(t *testing.T) {
	assert.Equal(t, `é \x1b[2J\n\u009b\u202e'`, Safe("é \x1b[2J\n\u009b\u202e'", 100))
	assert.Equal(t, "日本…", Safe("日本語です", 3))
	assert.Equal(t, "abc", Safe("abc", 3))
}

func TestAFrameNeverScrolls(t *testing.T) {
	const text = "\x1b[1mfull\x1b[0m\nwraps\n\nleft out\n"
	assert.Equal(t, "\x1b[H\x1b[1mfull\x1b[0m\nwraps\x1b[K\n\x1b[K\n\x1b[J", Frame(text, 4, 5))
}
