package klog

import (
	"errors"
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// Pair is one key and value of a structured entry.
type Pair struct {
	Key   string
	Value string
	// JSON marks a Value that is valid JSON other than a string:
	// a number, a bool, null, an object or an array.
	JSON bool
	// TooDeep marks a Value that may be JSON, but nests too far to check.
	TooDeep bool
}

// Pairs are an entry's pairs in the order printed.
type Pairs []Pair

// Get returns the last value of a key, or "".
func (ps Pairs) Get(key string) string {
	for i := len(ps) - 1; i >= 0; i-- {
		if ps[i].Key == key {
			return ps[i].Value
		}
	}
	return ""
}

// Reasons for which a message has no pairs.
var (
	ErrUnstructured = errors.New("not a structured message")
	ErrTooManyPairs = errors.New("too many pairs")
)

// ParseStructured reads `"message" key=value ...` and appends the pairs to dst.
// It accepts all of s or none, because printf text can start with a quote too.
func ParseStructured(s string, dst Pairs) (message string, pairs Pairs, err error) {
	message, rest, ok := CutQuoted(s)
	if !ok || rest != "" && rest[0] != ' ' {
		return "", dst, ErrUnstructured
	}
	pairs, err = ParsePairs(rest, dst)
	return message, pairs, err
}

// ParsePairs reads `key=value ...` and appends the pairs to dst.
func ParsePairs(s string, dst Pairs) (Pairs, error) {
	pairs := dst
	for {
		for s != "" && (s[0] == ' ' || s[0] == '\n') {
			s = s[1:]
		}
		if s == "" {
			return pairs, nil
		}
		if len(pairs) == limit.Pairs {
			return dst, ErrTooManyPairs
		}
		n := keyLen(s)
		if n == 0 {
			return dst, ErrUnstructured
		}
		pair, rest, ok := cutValue(s[n+1:])
		if !ok {
			return dst, ErrUnstructured
		}
		pair.Key = s[:n]
		pairs, s = append(pairs, pair), rest
	}
}

// CutQuoted undoes the Go string literal that starts s. The text need not be valid UTF-8.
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
		// An object reference is not escaped, so a stray backslash stands for itself.
		if unquoted, err := strconv.Unquote(s[:n]); err == nil {
			text = strings.ToValidUTF8(unquoted, "\uFFFD")
		}
	}
	return text, s[n:], true
}

// keyLen returns the length of the key in `key=...`, or 0.
func keyLen(s string) int {
	for i := 0; i < len(s) && i <= maxCaller; i++ {
		switch c := s[i]; {
		case c == '=':
			return i
		case c <= ' ' || c == '"':
			return 0
		}
	}
	return 0
}

// endsValue reports whether rest can follow a value: nothing, or the next pair.
func endsValue(rest string) bool {
	if rest == "" || rest[0] == ' ' && keyLen(rest[1:]) > 0 {
		return true
	}
	return len(rest) < 256 && strings.TrimSpace(rest) == ""
}

func cutValue(s string) (value Pair, rest string, ok bool) {
	switch {
	case s == "":
		return Pair{}, "", true
	case s[0] == '"':
		value.Value, rest, ok = CutQuoted(s)
		return value, rest, ok && (rest == "" || rest[0] == ' ')
	case s[0] == '<' && opensBlock(s[1:]):
		return cutBlock(strings.TrimLeft(s[1:], " "))
	case strings.HasPrefix(s, "< "):
		return cutFlattenedBlock(s)
	case s[0] == '{' || s[0] == '[':
		if n, depth := jsontext.Span(s); n > 0 && endsValue(s[n:]) {
			if depth > limit.JSONDepth {
				return Pair{Value: s[:n], TooDeep: true}, s[n:], true
			}
			if _, ok := jsontext.Parse(s[:n]); ok {
				return Pair{Value: s[:n], JSON: true}, s[n:], true
			}
		}
	}
	n := printedLen(s)
	return Pair{Value: s[:n], JSON: isScalar(s[:n])}, s[n:], true
}

func opensBlock(afterBracket string) bool {
	rest := strings.TrimLeft(afterBracket, " ")
	return rest == "" || rest[0] == '\n'
}

// cutBlock reads a multi-line value after its bracket. One that is cut short gives the lines that it has.
//
//	err=<
//		first line
//	 > next=1
func cutBlock(s string) (value Pair, rest string, ok bool) {
	body, rest, closed := strings.Cut(s, "\n >")
	if !closed {
		body, rest, _ = strings.Cut(body, "\n>") // A shipper trimmed the lines.
	}
	body = strings.ReplaceAll(body, "\n\t", "\n")
	return Pair{Value: strings.TrimPrefix(body, "\n")}, rest, true
}

// cutFlattenedBlock reads a multi-line value whose line breaks became spaces.
func cutFlattenedBlock(s string) (value Pair, rest string, ok bool) {
	for end := 1; ; end += 2 {
		n := strings.Index(s[end:], " >")
		if n < 0 {
			return Pair{}, s, false
		}
		if end += n; endsValue(s[end+2:]) {
			return Pair{Value: strings.TrimSpace(s[1:end])}, s[end+2:], true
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

func isScalar(s string) bool {
	if s == "true" || s == "false" || s == "null" {
		return true
	}
	if s == "" || !isDigit(s[0]) && s[0] != '-' {
		return false
	}
	_, ok := jsontext.Parse(s)
	return ok
}
