package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// ErrNotText says that a file is an archive or another binary format.
var ErrNotText = errors.New("not a text log")

// maxLayers stops a gzip file that unpacks to itself.
const maxLayers = 4

// decode peels off compression and encodings, one layer after another.
func decode(r io.Reader, mustBeText bool) (io.Reader, error) {
	for range maxLayers {
		buffered := bufio.NewReader(r)
		head, err := peekHead(buffered)
		if err != nil {
			return nil, err
		}
		r, err = layerOf(head, buffered)
		if err != nil {
			return nil, err
		}
		if r == nil {
			return plainText(head, buffered, mustBeText)
		}
	}
	return nil, fmt.Errorf("%w: it is packed more than %d times", ErrNotText, maxLayers-1)
}

// peekHead returns what the first read gave, which is at least a magic number's worth unless the text is shorter.
func peekHead(r *bufio.Reader) ([]byte, error) {
	_, err := r.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) && r.Buffered() == 0 {
		return nil, err
	}
	return r.Peek(r.Buffered())
}

func plainText(head []byte, r io.Reader, mustBeText bool) (io.Reader, error) {
	// Copy-truncate can leave zeros at the start of a log, but not after its first text.
	if mustBeText && bytes.IndexByte(bytes.TrimLeft(head, "\x00"), 0) >= 0 {
		return nil, ErrNotText
	}
	if bytes.Count(head, []byte{'\r'}) > 1 && bytes.IndexByte(head, '\n') < 0 {
		return returnsToNewlines{r}, nil
	}
	return r, nil
}

// archive is a format that is recognised only to say what to do with it.
type archive struct {
	name   string
	offset int
	magic  string
}

func (a archive) starts(head []byte) bool {
	if len(head) <= a.offset || !bytes.HasPrefix(head[a.offset:], []byte(a.magic)) {
		return false
	}
	return a.offset == 0 || head[a.offset-1] == 0
}

var archives = [...]archive{
	{"zip", 0, "PK\x03\x04"},
	{"zstd", 0, "\x28\xb5\x2f\xfd"},
	{"xz", 0, "\xfd7zXZ\x00"},
	{"7z", 0, "7z\xbc\xaf"},
	{"tar", 257, "ustar"},
}

// layerOf returns a reader that undoes the outermost layer, or nil if head is plain text.
func layerOf(head []byte, r io.Reader) (io.Reader, error) {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b"):
		return gzip.NewReader(r)
	case starts("BZh") && len(head) > 4 && bytes.HasPrefix(head[4:], []byte("1AY&")):
		return bzip2.NewReader(r), nil
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder().Reader(r), nil
	case envelope.IsUTF16(head) && head[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(r), nil
	case envelope.IsUTF16(head):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(r), nil
	case starts("LPKSHHRH"):
		return nil, fmt.Errorf("%w: it is a binary journal; pipe in `journalctl --file FILE -o json`", ErrNotText)
	}
	for _, a := range archives {
		if a.starts(head) {
			return nil, fmt.Errorf("%w: it is a %s file; unpack it first", ErrNotText, a.name)
		}
	}
	return nil, nil
}

// returnsToNewlines reads a file whose lines end in a carriage return alone.
type returnsToNewlines struct{ io.Reader }

func (r returnsToNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
