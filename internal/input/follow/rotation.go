package follow

import (
	"bytes"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
)

// tailBytes is how much of a chunk's end is compared to tell whether it came from a file.
const tailBytes = 64

// snapshot is the identity and the first bytes of the file that a path held at one moment.
type snapshot struct {
	// info is nil if the file could not be read.
	info os.FileInfo
	head []byte
}

func takeSnapshot(path string) snapshot {
	file, err := os.Open(path)
	if err != nil {
		return snapshot{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return snapshot{}
	}
	head := make([]byte, fingerprintBytes)
	n, _ := file.ReadAt(head, 0) // A short file gives io.EOF with all that it has.
	return snapshot{info: info, head: head[:n]}
}

// overwritten reports whether one and the same file has come to hold other text, as after copy-truncate.
func overwritten(before, after snapshot) bool {
	if before.info == nil || after.info == nil {
		return false
	}
	return os.SameFile(before.info, after.info) && !bytes.HasPrefix(after.head, before.head)
}

// readAfterOverwrite reports whether a chunk came from a file that had been overwritten already.
// The path then has a new head, and holds the chunk. After a rename it has a new head too,
// but the chunk came from the renamed file, and is not at the path.
func readAfterOverwrite(c chunk, oldHead digest, now snapshot) bool {
	if now.info == nil || oldHead.matchesStartOf(now.head) {
		return false
	}
	run := c.lastRun()
	tail := run[max(len(run)-tailBytes, 0):]
	tailStart := c.end - int64(len(tail))
	return tailStart >= 0 && bytes.Equal(readAt(c.path, tailStart, len(tail)), tail)
}

// digest stands for the first bytes of a file's text.
// It is stored in checkpoints: never rename a key.
type digest struct {
	Length int    `json:"length"`
	Sum    uint32 `json:"sum"`
}

func digestOf(text []byte) digest {
	head := text[:min(len(text), fingerprintBytes)]
	return digest{Length: len(head), Sum: crc32.ChecksumIEEE(head)}
}

func (d digest) matchesStartOf(text []byte) bool {
	// Only a damaged checkpoint has a negative length.
	if d.Length < 0 || d.Length > len(text) {
		return false
	}
	return digestOf(text[:d.Length]) == d
}

// hasRotatedSibling reports whether a file has a neighbour such as 0.log.1 or 0.log.20260407-005213.gz.
func hasRotatedSibling(path string) bool {
	name := filepath.Base(path)
	stem, _, _ := strings.Cut(name, ".log")
	neighbours, _ := os.ReadDir(filepath.Dir(path))
	for _, neighbour := range neighbours {
		if neighbour.Name() != name && strings.HasPrefix(neighbour.Name(), stem+".log.") {
			return true
		}
	}
	return false
}
