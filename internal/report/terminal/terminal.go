// Package terminal makes log text safe to print.
package terminal

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Safe spells out every character that could move the cursor, start an escape
// sequence or reorder text. A result of more than width characters is cut to
// that many, of which the last is an ellipsis.
func Safe(text string, width int) string {
	var safe []rune
	for _, r := range text {
		if len(safe) > width {
			break
		}
		if unicode.IsPrint(r) {
			safe = append(safe, r)
		} else {
			safe = append(safe, []rune(escape(r))...)
		}
	}
	if len(safe) > width {
		return string(safe[:max(width-1, 0)]) + "…"
	}
	return string(safe)
}

// Escape is Safe for text that must not be cut.
func Escape(text string) string { return Safe(text, math.MaxInt) }

// escape spells a character as Go source does, such as \n or \u202e.
func escape(r rune) string {
	return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
}
