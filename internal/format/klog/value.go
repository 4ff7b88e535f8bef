package klog

import (
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// maxTrailingSpace bounds the white space that is looked through after an entry's last value.
const maxTrailingSpace = 256

// cutValue reads the value that starts s, and returns it as a pair with no key.
// klog prints a value in one of four ways:
//
//	"text"        a string, quoted as in Go
//	<             a string of several lines, which follow
//	{"a":1}       JSON
//	{A:1 B:two}   whatever fmt's %+v prints, numbers and bools too
func cutValue(s string) (value Pair, rest string, ok bool) {
	switch {
	case s == "":
		return Pair{}, "", true
	case s[0] == '"':
		value.Value, rest, ok = CutQuoted(s)
		return value, rest, ok && atWordEnd(rest)
	case s[0] == '<' && opensMultiLine(s[1:]):
		return cutMultiLine(strings.TrimLeft(s[1:], " "))
	case strings.HasPrefix(s, "< "):
		return cutFlattenedMultiLine(s)
	case s[0] == '{' || s[0] == '[':
		value, rest, ok = cutJSON(s)
		if ok {
			return value, rest, true
		}
	}
	n := printedLen(s)
	return Pair{Value: s[:n], JSON: isJSONScalar(s[:n])}, s[n:], true
}

// CutQuoted unquotes the Go string literal that starts s. The text need not be valid UTF-8.
func CutQuoted(s string) (text, rest string, ok bool) {
	if s == "" || s[0] != '"' {
		return "", s, false
	}
	n := jsontext.QuotedLen(s)
	if n < 0 {
		return "", s, false
	}
	text = s[1 : n-1]
	if strings.IndexByte(text, '\\') >= 0 {
		// klog does not escape an object reference, so text that cannot be unquoted is kept as it is.
		if unquoted, err := strconv.Unquote(s[:n]); err == nil {
			text = strings.ToValidUTF8(unquoted, "\uFFFD")
		}
	}
	return text, s[n:], true
}

// atWordEnd reports whether rest is empty or starts with a space.
func atWordEnd(rest string) bool { return rest == "" || rest[0] == ' ' }

// endsValue reports whether rest can follow a value: it is the next pair, or it is blank.
func endsValue(rest string) bool {
	if rest == "" {
		return true
	}
	if rest[0] == ' ' && keyLen(rest[1:]) > 0 {
		return true
	}
	return len(rest) < maxTrailingSpace && strings.TrimSpace(rest) == ""
}

// cutJSON reads the object or array that starts s. It fails on text that only
// looks like one, such as a Go struct or slice.
func cutJSON(s string) (value Pair, rest string, ok bool) {
	n, depth := jsontext.Span(s)
	if n <= 0 || !endsValue(s[n:]) {
		return Pair{}, s, false
	}
	if depth > limit.JSONDepth {
		return Pair{Value: s[:n], TooDeep: true}, s[n:], true
	}
	if _, valid := jsontext.Parse(s[:n]); !valid {
		return Pair{}, s, false
	}
	return Pair{Value: s[:n], JSON: true}, s[n:], true
}

// opensMultiLine reports whether a "<" is the last thing on its line.
func opensMultiLine(afterBracket string) bool {
	rest := strings.TrimLeft(afterBracket, " ")
	return rest == "" || rest[0] == '\n'
}

// cutMultiLine reads a value of several lines, from after its "<".
// A value that was cut short gives the lines that it has.
//
//	err=<
//		first line
//	 > next=1
func cutMultiLine(s string) (value Pair, rest string, ok bool) {
	body, rest, closed := strings.Cut(s, "\n >")
	if !closed {
		// A shipper may have trimmed the space before the bracket.
		body, rest, _ = strings.Cut(body, "\n>")
	}
	body = strings.ReplaceAll(body, "\n\t", "\n")
	return Pair{Value: strings.TrimPrefix(body, "\n")}, rest, true
}

// cutFlattenedMultiLine reads a value of several lines whose line breaks became spaces.
// The text can hold " >" too, so the value ends at the first one that can end a value.
//
//	err=< first line second line > next=1
func cutFlattenedMultiLine(s string) (value Pair, rest string, ok bool) {
	const closing = " >"
	from := len("<")
	for {
		n := strings.Index(s[from:], closing)
		if n < 0 {
			return Pair{}, s, false
		}
		end := from + n
		from = end + len(closing)
		if endsValue(s[from:]) {
			return Pair{Value: strings.TrimSpace(s[len("<"):end])}, s[from:], true
		}
	}
}

// printedLen measures a value that fmt's %+v printed: it has no quotes, so it
// runs to the next pair outside its brackets.
func printedLen(s string) int {
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ' ':
			if depth <= 0 && endsValue(s[i:]) {
				return i
			}
		}
	}
	return len(s)
}

// isJSONScalar reports whether s is a number, a bool or null, as JSON spells them.
func isJSONScalar(s string) bool {
	if s == "true" || s == "false" || s == "null" {
		return true
	}
	startsNumber := s != "" && (isDigit(s[0]) || s[0] == '-')
	if !startsNumber {
		return false
	}
	_, ok := jsontext.Parse(s)
	return ok
}
