// Package terminal makes log text safe to print.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// Safe spells out every character that could move the cursor, start an escape
// sequence or reorder text, and cuts the result to a number of characters.
func Safe(text string, width int) string {
	var safe []rune
	for _, r := range text {
		if len(safe) > width {
			break
		}
		if unicode.IsPrint(r) {
			safe = append(safe, r)
		} else {
			safe = append(safe, []rune(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))...)
		}
	}
	if len(safe) > width {
		return string(safe[:max(width-1, 0)]) + "…"
	}
	return string(safe)
}
