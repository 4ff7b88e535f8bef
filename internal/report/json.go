package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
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
	for _, c := range string(encoded) + "\n" {
		if c == '\n' || unicode.IsPrint(c) {
			_, _ = out.WriteRune(c) // Flush returns the error.
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return out.Flush()
}
