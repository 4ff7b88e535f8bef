// Package clip bounds the log text that outlives its batch.
package clip

import (
	"strings"
	"unicode/utf8"
)

// The most bytes that are kept of a text. A webhook's name is a DNS name of up to 253.
const (
	Short = 64
	Name  = 128
	Long  = 256
)

// Prefix cuts text to a number of bytes, at the start of a character.
func Prefix(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	for bytes > 0 && !utf8.RuneStart(text[bytes]) {
		bytes--
	}
	return text[:bytes]
}

// Copy returns a bounded copy, which does not keep the text's batch in memory. It marks a cut with "…".
func Copy(text string, bytes int) string {
	if len(text) <= bytes {
		return strings.Clone(text)
	}
	return Prefix(text, bytes) + "…"
}

// Ends is Copy for an error, of which it keeps the start and the end: Go puts the innermost reason last.
func Ends(text string, bytes int) string {
	if len(text) <= bytes {
		return strings.Clone(text)
	}
	from := len(text) - bytes/2
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return Prefix(text, bytes/2) + "…" + text[from:]
}
