package input

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// withoutCopies leaves out each discovered input whose text another one of the same container starts with.
// An export of kind, or a copy of /var/log, holds each log under both pods/ and containers/.
func withoutCopies(inputs []Input) []Input {
	longestFirst := slices.Clone(inputs)
	slices.SortStableFunc(longestFirst, func(a, b Input) int { return cmp.Compare(b.Size, a.Size) })

	originals := map[envelope.Origin][]Input{}
	isCopy := map[string]bool{}
	for _, in := range longestFirst {
		origin := envelope.FromPath(in.Path)
		if !in.Discovered || origin.Container == "" {
			continue
		}
		origin.PodUID = "" // Only one of the two paths has it.
		if slices.ContainsFunc(originals[origin], in.isStartOf) {
			isCopy[in.Path] = true
		} else {
			originals[origin] = append(originals[origin], in)
		}
	}
	return slices.DeleteFunc(inputs, func(in Input) bool { return in.Discovered && isCopy[in.Path] })
}

// isStartOf reports whether a longer input starts with all of this one. An error
// makes the answer no, and is reported later, when the input is read.
func (in Input) isStartOf(longer Input) bool {
	part, err := in.Open()
	if err != nil {
		return false
	}
	defer part.Close()
	whole, err := longer.Open()
	if err != nil {
		return false
	}
	defer whole.Close()

	var want, got [32 << 10]byte
	for {
		n, partErr := part.Read(want[:])
		_, wholeErr := io.ReadFull(whole, got[:n])
		if wholeErr != nil || !bytes.Equal(want[:n], got[:n]) {
			return false
		}
		if partErr != nil {
			return errors.Is(partErr, io.EOF)
		}
	}
}
