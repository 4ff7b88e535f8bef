//go:build !unix

package follow

import (
	"hash/fnv"
	"io/fs"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
)

// holdsFilesOpen is false because Windows does not let an open file be renamed.
const holdsFilesOpen = false

// fileID uses the path in place of an inode. A renamed file is then recognised by its text, as a copy is.
func fileID(path string, _ fs.FileInfo) checkpoint.FileID {
	hash := fnv.New64()
	hash.Write([]byte(path))
	return checkpoint.FileID{Inode: hash.Sum64()}
}
