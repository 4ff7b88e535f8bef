package terminal

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A live screen uses only these sequences. None of them sets a mode, as hiding the cursor
// or the alternate screen would, so the terminal is in order however the program ends.
const (
	home       = "\x1b[H"
	eraseLine  = "\x1b[K"
	eraseBelow = "\x1b[J"
	// Clear empties the screen.
	Clear = home + eraseBelow
)

var styles = regexp.MustCompile("\x1b\\[[0-9;]*m")

// ScrollAway moves what a terminal of so many rows shows into its history, so that a Frame overwrites none of it.
func ScrollAway(rows int) string { return strings.Repeat("\n", rows) }

// Frame draws as many lines of text as fit, over the frame before. The last row stays free for the cursor.
func Frame(text string, columns, rows int) string {
	var frame strings.Builder
	frame.WriteString(home)
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		width := utf8.RuneCountInString(styles.ReplaceAllString(line, ""))
		rows -= max((width+columns-1)/columns, 1)
		if rows < 1 {
			break
		}
		frame.WriteString(line)
		// After a full row the cursor still stands on its last character, which must not be erased.
		if width == 0 || width%columns != 0 {
			frame.WriteString(eraseLine)
		}
		frame.WriteString("\n")
	}
	return frame.String() + eraseBelow
}
