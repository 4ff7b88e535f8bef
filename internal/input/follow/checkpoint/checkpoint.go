// Package checkpoint stores how far each followed file has been delivered.
//
// A checkpoint describes text, and not a path or an inode, because a rotation moves the text to
// another of each. It holds checksums, and none of the text itself.
//
// The types of this file are stored: never rename a key.
package checkpoint

import (
	"encoding/json"
	"hash/crc32"
)

// DigestBytes is the most text that a Digest stands for.
const DigestBytes = 1000

// Checkpoint is what is known of one text.
type Checkpoint struct {
	// Number tells the checkpoints of a Store apart.
	Number int `json:"number"`
	// Path and Stamp say where the text was last seen.
	Path  string `json:"path"`
	Stamp Stamp  `json:"stamp"`
	// SeenSize is the file's latest size, which is ahead of the stamp while the file is being read. It tells how much is lost if the file goes.
	SeenSize int64 `json:"seen_size"`
	// Head stands for the start of the text.
	Head Digest `json:"head"`
	// Compressed says that the file is in gzip format. Its size then says nothing of its text,
	// so Finished says that all of that has been delivered.
	Compressed bool `json:"compressed,omitempty"`
	Finished   bool `json:"finished,omitempty"`
	Mark       Mark `json:"mark"`
}

// Mark is a place in a text, before which everything has been delivered.
type Mark struct {
	Offset int64 `json:"offset"`
	// Tail stands for the text just before the offset.
	Tail Digest `json:"tail"`
	// Sum is the checksum of all the text before the offset, unless some of that was Skipped and never read.
	Sum     uint32 `json:"sum"`
	Skipped bool   `json:"skipped,omitempty"`
	// State is the read.State at the offset. It is empty until something has been read.
	State json.RawMessage `json:"state,omitempty"`
}

// Stamp is what the file system says of a file. A file whose stamp has not changed need not be opened.
type Stamp struct {
	ID   FileID `json:"id"`
	Size int64  `json:"size"`
	// Modified is in nanoseconds since 1970.
	Modified int64 `json:"modified"`
}

// FileID identifies a file for as long as it exists. A later file can have the same one.
type FileID struct {
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

// Digest stands for a short stretch of text.
type Digest struct {
	Length int    `json:"length"`
	Sum    uint32 `json:"sum"`
}

// DigestOf returns the Digest of at most DigestBytes of text.
func DigestOf(text []byte) Digest {
	return Digest{Length: len(text), Sum: crc32.ChecksumIEEE(text)}
}

// IsStartOf reports whether a text starts with what the digest stands for.
func (d Digest) IsStartOf(text []byte) bool {
	return d.Length <= len(text) && DigestOf(text[:d.Length]) == d
}

// IsEndOf reports whether a text ends with what the digest stands for.
func (d Digest) IsEndOf(text []byte) bool {
	return d.Length <= len(text) && DigestOf(text[len(text)-d.Length:]) == d
}

// valid is false only for what damage has made of a checkpoint.
func (c *Checkpoint) valid() bool {
	headFits := 0 < c.Head.Length && c.Head.Length <= DigestBytes
	tailFits := 0 <= c.Mark.Tail.Length && int64(c.Mark.Tail.Length) <= min(DigestBytes, c.Mark.Offset)
	return c.Number >= 0 && headFits && tailFits
}
