package apiserverlogreceiver

import (
	"bytes"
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
