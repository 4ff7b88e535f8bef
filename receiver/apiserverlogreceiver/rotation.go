package apiserverlogreceiver

import (
	"bytes"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
)

// fingerprintBytes is how much of a file's start fileconsumer knows it by.
const fingerprintBytes = 1000

// glance is a file's identity and first bytes at one moment.
type glance struct {
	info os.FileInfo // nil if the file could not be read
	head []byte
}

func glanceAt(path string) glance {
	file, err := os.Open(path)
	if err != nil {
		return glance{}
	}
	defer file.Close()
	g := glance{head: make([]byte, fingerprintBytes)}
	g.info, _ = file.Stat()
	n, _ := file.ReadAt(g.head, 0)
	g.head = g.head[:n]
	return g
}

// overwritten reports whether the same file now holds other text, as after copy-truncate.
// fileconsumer would read on in the new text at the old offset, and credit that to the copy.
func (g glance) overwritten(path string) bool {
	now := glanceAt(path)
	return g.info != nil && now.info != nil && os.SameFile(g.info, now.info) && !bytes.HasPrefix(now.head, g.head)
}

// digest stands for the first bytes of a file's text.
type digest struct {
	Length int    `json:"length"`
	Sum    uint32 `json:"sum"`
}

func digestOf(text []byte) digest {
	text = text[:min(len(text), fingerprintBytes)]
	return digest{len(text), crc32.ChecksumIEEE(text)}
}

// readFromOtherText reports whether a run, which ends at an offset, was read from
// a file that had been overwritten: one that holds the run, but no longer starts with head.
func (g glance) readFromOtherText(path string, head digest, run []byte, end int64) bool {
	if g.info == nil || digestOf(g.head[:min(len(g.head), max(head.Length, 0))]) == head {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	want := run[max(len(run)-64, 0):]
	got := make([]byte, len(want))
	_, err = file.ReadAt(got, end-int64(len(got)))
	return err == nil && bytes.Equal(got, want)
}

// hasRotatedSibling reports whether a file has a neighbour such as 0.log.1 or 0.log.20260407-005213.gz.
func hasRotatedSibling(path string) bool {
	name := filepath.Base(path)
	stem, _, _ := strings.Cut(name, ".log")
	neighbours, _ := os.ReadDir(filepath.Dir(path))
	for _, n := range neighbours {
		if n.Name() != name && strings.HasPrefix(n.Name(), stem+".log.") {
			return true
		}
	}
	return false
}
