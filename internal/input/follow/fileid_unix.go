//go:build unix

package follow

import (
	"io/fs"
	"syscall"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
)

// holdsFilesOpen lets a file be read to its end after it has been removed.
const holdsFilesOpen = true

func fileID(_ string, info fs.FileInfo) checkpoint.FileID {
	stat := info.Sys().(*syscall.Stat_t)
	return checkpoint.FileID{Device: uint64(stat.Dev), Inode: stat.Ino} //nolint:unconvert // Dev has another type on macOS.
}
