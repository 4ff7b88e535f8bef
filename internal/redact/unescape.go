package redact

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxEncodings is how often a text may have been encoded. What is left after that is no known word, and is replaced.
const maxEncodings = 3

var encodedCharacter = regexp.MustCompile(`%[[:xdigit:]]{2}|\\+x[[:xdigit:]]{2}|\\+u[[:xdigit:]]{4}`)

// unescape undoes the encodings of URLs, JSON and Go, so that a name has one spelling, and so one pseudonym.
// The result is shown, so control characters become spaces.
func unescape(text string) string {
	for range maxEncodings {
		if !strings.ContainsAny(text, `%\`) {
			break
		}
		text = encodedCharacter.ReplaceAllStringFunc(text, decodeCharacter)
	}
	return text
}

func decodeCharacter(encoded string) string {
	digits := strings.TrimLeft(encoded, `%\xu`)
	code, _ := strconv.ParseUint(digits, 16, 16) // The pattern lets only hexadecimal digits through.
	switch {
	case code < ' ':
		return " "
	case len(digits) == 2 && code >= utf8.RuneSelf:
		return string([]byte{byte(code)})
	}
	return string(rune(code))
}
