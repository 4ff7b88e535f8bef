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
