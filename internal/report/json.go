package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf16"
)

// WriteJSON writes the figures. It escapes more than JSON asks for, because
// C1 controls and direction marks would act on a terminal.
func (r *Report) WriteJSON(w io.Writer) error {
	encoded, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	WriteJSONLine(out, encoded)
	return out.Flush()
}

// WriteJSONLine writes encoded JSON with those escapes, and a line break. Any error is left in out.
func WriteJSONLine(out *bufio.Writer, encoded []byte) {
	defer out.WriteByte('\n') //nolint:errcheck // Flush returns the error.
	if !slices.ContainsFunc(encoded, func(b byte) bool { return b > '~' }) {
		_, _ = out.Write(encoded)
		return
	}
	for _, c := range string(encoded) {
		if c == '\n' || unicode.IsPrint(c) {
			_, _ = out.WriteRune(c) // Flush returns the error.
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
}
