package follow

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAChunkFromAnOverwrittenFileIsToldFromOneOfARenamedFile(t *testing.T) {
	const (
		oldStart = "old start\n"
		newStart = "new start\n"
	)
	path, _ := newLog(t)
	appendTo(t, path, newStart+"new rest\n")
	check := func(start, run string) bool {
		c := chunk{path: path, runs: [][]byte{[]byte(run)}, start: int64(len(start)), end: int64(len(start + run))}
		return readAfterOverwrite(c, digestOf([]byte(start)), takeSnapshot(path))
	}
	assert.True(t, check(oldStart, "new rest\n"), "overwritten")
	assert.False(t, check(oldStart, "old rest\n"), "renamed")
	assert.False(t, check(newStart, "new rest\n"), "not rotated")
}
