package input

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// withoutCopies leaves out each file of a folder whose text another file of the same container starts with.
// An export of kind, or a copy of /var/log, holds each log under both pods/ and containers/.
func withoutCopies(files []File) []File {
	longestFirst := slices.SortedStableFunc(slices.Values(files), func(a, b File) int { return cmp.Compare(b.Size, a.Size) })
	originals, isCopy := map[envelope.Origin][]File{}, map[File]bool{}
	for _, file := range longestFirst {
		origin := envelope.FromPath(file.Path)
		if !file.InFolder || origin.Container == "" {
			continue
		}
		origin.PodUID = "" // Only one of the two paths has it.
		if isCopy[file] = slices.ContainsFunc(originals[origin], file.starts); !isCopy[file] {
			originals[origin] = append(originals[origin], file)
		}
	}
	return slices.DeleteFunc(files, func(file File) bool { return isCopy[file] })
}

// starts reports whether a longer file starts with all of this one. Reading it reports any error.
func (f File) starts(longer File) bool {
	part, err := os.Open(f.Path)
	if err != nil {
		return false
	}
	defer part.Close()
	whole, err := os.Open(longer.Path)
	if err != nil {
		return false
	}
	defer whole.Close()
	var want, got [32 << 10]byte
	for {
		n, err := part.Read(want[:])
		if n == 0 {
			return err == io.EOF
		}
		if _, err := io.ReadFull(whole, got[:n]); err != nil || !bytes.Equal(want[:n], got[:n]) {
			return false
		}
	}
}
