package klog

import (
	"errors"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// maxKeyLen bounds the search for the equals sign after a key.
const maxKeyLen = 256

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
	if !ok || !atWordEnd(rest) {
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
		pairs = append(pairs, pair)
		s = rest
	}
}

// keyLen returns the length of the key in `key=...`, or 0.
func keyLen(s string) int {
	for i := 0; i < len(s) && i <= maxKeyLen; i++ {
		c := s[i]
		if c == '=' {
			return i
		}
		isSpaceOrControl := c <= ' '
		if isSpaceOrControl || c == '"' {
			return 0
		}
	}
	return 0
}
