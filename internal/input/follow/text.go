package follow

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"regexp"
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
)

// readBytes is how much of a file is read at a time.
const readBytes = 128 << 10

var (
	// errOverwritten says that a file no longer holds the text of its checkpoint, as after copy-truncate.
	errOverwritten = errors.New("the file holds other text")

	gzipMagic = []byte{0x1f, 0x8b}
	// otherMagics matches how the files of xz, zstd, bzip2, lz4 and zip start, in hexadecimal.
	otherMagics = regexp.MustCompile(`^(fd377a585a00|28b52ffd|425a683[1-9]3141|04224d18|504b0304)`)
)

// openFile opens a path, unless that has come to lead to another file.
func openFile(path string, id checkpoint.FileID) (*os.File, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err == nil && fileID(path, info) != id {
		err = &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	if err != nil {
		handle.Close()
		return nil, err
	}
	return handle, nil
}

func isCompressed(handle *os.File) bool {
	magic, _ := readAt(handle, 0, len(gzipMagic)) // An error comes again when the text is read.
	return bytes.Equal(magic, gzipMagic)
}

func hasOtherCompression(head []byte) bool {
	return otherMagics.MatchString(hex.EncodeToString(head[:min(len(head), 8)]))
}

// textOf returns a file's text from its start. It does not move the handle, so several can be read at once.
func textOf(handle *os.File, compressed bool) (io.Reader, error) {
	stored := io.NewSectionReader(handle, 0, math.MaxInt64)
	if !compressed {
		return stored, nil
	}
	return gzip.NewReader(stored)
}

// readHead returns the start of a file's text. With an error, it also returns what came before that.
func readHead(handle *os.File, compressed bool) ([]byte, error) {
	text, err := textOf(handle, compressed)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(text, checkpoint.DigestBytes))
}

// readAt returns n bytes from an offset, or fewer if the file ends before.
func readAt(handle *os.File, offset int64, n int) ([]byte, error) {
	text := make([]byte, n)
	n, err := handle.ReadAt(text, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return text[:n], err
}

// readTail returns the text of a plain file just before an offset, or errOverwritten if the file is shorter.
func readTail(handle *os.File, offset int64) ([]byte, error) {
	length := min(offset, checkpoint.DigestBytes)
	tail, err := readAt(handle, offset-length, int(length))
	if err == nil && int64(len(tail)) < length {
		return nil, errOverwritten
	}
	return tail, err
}

// checkText returns errOverwritten unless a file has the head of a checkpoint, and the tail at its mark.
// The tail of a compressed file is checked only when it is read, because that takes long.
func checkText(handle *os.File, c *checkpoint.Checkpoint) error {
	head, err := readHead(handle, c.Compressed)
	if _, isUnreadable := errors.AsType[*fs.PathError](err); isUnreadable {
		return err
	}
	if !c.Head.IsStartOf(head) {
		return errOverwritten
	}
	if c.Compressed {
		return nil
	}
	tail, err := readTail(handle, c.Mark.Offset)
	if err == nil && !c.Mark.Tail.IsEndOf(tail) {
		return errOverwritten
	}
	return err
}

// position is a place in a text, with what a mark needs of the text before it.
type position struct {
	offset int64
	sum    uint32
	tail   []byte
}

func (p *position) advance(text []byte) {
	p.sum = crc32.Update(p.sum, crc32.IEEETable, text)
	p.advanceWithoutSum(text)
}

func (p *position) advanceWithoutSum(text []byte) {
	p.offset += int64(len(text))
	p.tail = append(p.tail, lastBytes(text)...)
	p.tail = append(p.tail[:0], lastBytes(p.tail)...)
}

func lastBytes(text []byte) []byte {
	return text[max(len(text)-checkpoint.DigestBytes, 0):]
}

// skipTo reads a text up to an offset, or returns the error that ended it before, which can be io.EOF.
func (p *position) skipTo(ctx context.Context, text io.Reader, offset int64) error {
	buffer := make([]byte, min(readBytes, max(offset-p.offset, 0)))
	for p.offset < offset {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		n, err := text.Read(buffer[:min(int64(len(buffer)), offset-p.offset)])
		p.advance(buffer[:n])
		if err != nil && p.offset < offset {
			return err
		}
	}
	return nil
}

// isAt reports whether the text before the position, which was read from its start, is that before a mark.
func (p *position) isAt(mark checkpoint.Mark) bool {
	sumMatches := mark.Skipped || p.sum == mark.Sum
	return p.offset == mark.Offset && sumMatches && mark.Tail.IsEndOf(p.tail)
}

// startsWith reports whether all of one text is the start of another. Damage counts as a text's end.
func startsWith(ctx context.Context, whole, start io.Reader) bool {
	var wanted, found []byte
	// Texts that differ mostly do so early, so the first steps are small.
	for step := 4 << 10; ctx.Err() == nil; step = min(2*step, readBytes) {
		wanted = slices.Grow(wanted, step)
		found = slices.Grow(found, step)
		n, startErr := io.ReadFull(start, wanted[:step])
		m, _ := io.ReadFull(whole, found[:n])
		if !bytes.Equal(wanted[:n], found[:m]) {
			return false
		}
		if startErr != nil {
			return true
		}
	}
	return false
}

// plainText reads a plain file on from a position, and never returns text that has replaced the file's own.
type plainText struct {
	handle *os.File
	// seen describes the text that has been returned so far.
	seen checkpoint.Checkpoint
	at   position
}

func (t *plainText) Read(buffer []byte) (int, error) {
	n, err := t.handle.ReadAt(buffer, t.at.offset)
	// The check comes after the read, so that it also finds a truncation that fell inside it.
	t.seen.Mark = checkpoint.Mark{Offset: t.at.offset, Tail: checkpoint.DigestOf(t.at.tail)}
	if checkErr := checkText(t.handle, &t.seen); checkErr != nil {
		return 0, checkErr
	}
	t.at.advanceWithoutSum(buffer[:n])
	return n, err
}

// openAtMark returns the text after a checkpoint's mark, and the position at which that starts.
func openAtMark(ctx context.Context, handle *os.File, c *checkpoint.Checkpoint) (io.Reader, position, error) {
	if c.Compressed {
		return openCompressedAtMark(ctx, handle, c.Mark)
	}
	tail, err := readTail(handle, c.Mark.Offset)
	if err != nil {
		return nil, position{}, err
	}
	if !c.Mark.Tail.IsEndOf(tail) {
		return nil, position{}, errOverwritten
	}
	text := &plainText{handle: handle, seen: *c, at: position{offset: c.Mark.Offset, tail: bytes.Clone(tail)}}
	return text, position{offset: c.Mark.Offset, sum: c.Mark.Sum, tail: tail}, nil
}

func openCompressedAtMark(ctx context.Context, handle *os.File, mark checkpoint.Mark) (io.Reader, position, error) {
	var at position
	text, err := textOf(handle, true)
	if err != nil {
		return nil, at, err
	}
	err = at.skipTo(ctx, text, mark.Offset)
	if errors.Is(err, io.EOF) || (err == nil && !at.isAt(mark)) {
		err = errOverwritten
	}
	return text, at, err
}
