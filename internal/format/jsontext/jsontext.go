// Package jsontext guards the JSON reader against text that is costly to read.
package jsontext

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// maxDocumentDepth bounds the reader's recursion. It is above limit.JSONDepth
// so that one deep value does not cost a line its other fields.
const maxDocumentDepth = 512

// Parse reads s if all of it is one JSON value. Strings in the result are slices of s.
func Parse(s string) (gjson.Result, bool) {
	if DeeperThan(s, maxDocumentDepth) || !gjson.Valid(s) {
		return gjson.Result{}, false
	}
	return gjson.Parse(s), true
}

// Object is Parse for text that must be an object.
func Object(s string) (gjson.Result, bool) {
	if s == "" || s[0] != '{' {
		return gjson.Result{}, false
	}
	return Parse(s)
}

// TooDeep reports whether a value nests past what an attribute may hold.
func TooDeep(s string) bool { return DeeperThan(s, limit.JSONDepth) }

// DeeperThan reports whether the brackets of the value that starts s nest past a depth.
func DeeperThan(s string, depth int) bool {
	// Text with few brackets cannot nest deeply, and counting them is much faster than following them.
	if len(s) <= depth || strings.Count(s, "{")+strings.Count(s, "[") <= depth {
		return false
	}
	_, deepest := Span(strings.TrimLeft(s, " \t\r\n"))
	return deepest > depth
}

// Span returns the length and depth of the object or array that starts s,
// without checking its syntax. The length is -1 if it never closes.
func Span(s string) (length, deepest int) {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			n := QuotedLen(s[i:])
			if n < 0 {
				return -1, deepest
			}
			i += n - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
			if depth <= 0 {
				return i + 1, deepest
			}
		}
	}
	return -1, deepest
}

// QuotedLen returns the length of the JSON or Go string literal that starts s,
// or -1 if it never closes. s must start with the opening quote.
func QuotedLen(s string) int {
	from := 1
	for {
		n := strings.IndexByte(s[from:], '"')
		if n < 0 {
			return -1
		}
		quote := from + n
		if !isEscaped(s, quote) {
			return quote + 1
		}
		from = quote + 1
	}
}

// isEscaped reports whether an odd number of backslashes comes before s[i].
// The literal's opening quote stops the count before the start of s.
func isEscaped(s string, i int) bool {
	backslashes := 0
	for s[i-1-backslashes] == '\\' {
		backslashes++
	}
	return backslashes%2 != 0
}
