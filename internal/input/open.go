package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// ErrNotText says that a file is an archive or another binary format.
var ErrNotText = errors.New("not a text log")

// maxLayers stops a gzip file that unpacks to itself.
const maxLayers = 4

// Log is an open file's text, as UTF-8.
type Log struct {
	io.Reader
	// Written is when the file was last changed, or now.
	Written time.Time
	file    *os.File
}

// Open opens a file, or takes stdin, and adds each byte that it reads from it to progress.
func (f File) Open(stdin io.Reader, progress *atomic.Int64) (*Log, error) {
	log := &Log{Reader: stdin, Written: time.Now()}
	if f.Path != Stdin {
		var err error
		if log.file, err = os.Open(f.Path); err != nil {
			return nil, withoutOperation(err)
		}
		log.Reader = log.file
	}
	if file, ok := log.Reader.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && clock.Plausible(info.ModTime()) {
			log.Written = info.ModTime()
		}
	}
	log.Reader = counted{log.Reader, progress}
	if err := log.decode(f.InFolder); err != nil {
		log.Close()
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	return log, nil
}

// Name is what messages call the file.
func (f File) Name() string {
	if f.Path == Stdin {
		return "standard input"
	}
	return f.Path
}

// Close closes the file. Nothing was written to it, so that cannot fail in a way that matters.
func (l *Log) Close() {
	if l.file != nil {
		_ = l.file.Close()
	}
}

// decode peels off compression and encodings.
func (l *Log) decode(mustBeText bool) error {
	for range maxLayers {
		buffered := bufio.NewReader(l.Reader)
		if _, err := buffered.Peek(8); err != nil && !errors.Is(err, io.EOF) && buffered.Buffered() == 0 {
			return err
		}
		head, _ := buffered.Peek(buffered.Buffered())
		next, err := layerOf(head, buffered)
		if err != nil {
			return err
		}
		if next == nil {
			if l.Reader = buffered; mustBeText && bytes.IndexByte(bytes.TrimLeft(head, "\x00"), 0) >= 0 {
				return ErrNotText
			}
			if bytes.Count(head, []byte{'\r'}) > 1 && bytes.IndexByte(head, '\n') < 0 {
				l.Reader = returnsToNewlines{buffered}
			}
			return nil
		}
		l.Reader = next
	}
	return fmt.Errorf("%w: it is packed more than %d times", ErrNotText, maxLayers-1)
}

var archives = [...]struct {
	name   string
	offset int
	magic  string
}{{"zip", 0, "PK\x03\x04"}, {"zstd", 0, "\x28\xb5\x2f\xfd"}, {"xz", 0, "\xfd7zXZ\x00"}, {"7z", 0, "7z\xbc\xaf"}, {"tar", 257, "ustar"}}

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
		if len(head) > a.offset && bytes.HasPrefix(head[a.offset:], []byte(a.magic)) && (a.offset == 0 || head[a.offset-1] == 0) {
			return nil, fmt.Errorf("%w: it is a %s file; unpack it first", ErrNotText, a.name)
		}
	}
	return nil, nil
}

type counted struct {
	io.Reader
	total *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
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
