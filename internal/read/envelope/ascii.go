package envelope

import "strings"

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdef"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isLetter(c byte) bool { return isLower(c) || ('A' <= c && c <= 'Z') }

// isOneOf reports whether c is one of the bytes of set.
func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// consistsOf reports whether s has no character outside set.
func consistsOf(s, set string) bool { return strings.Trim(s, set) == "" }
