// Package word says what one word is, for the redactor and for the program that writes its lists of known words.
package word

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Joiners can stand inside a word, so that a host's name or a pod's is one word.
	Joiners = ".-_"
	// symbols are those outside ASCII that the report's own sentences use.
	symbols = "…×·–—‘’“”→≤≥≈±"
)

// SystemName matches the names of users, groups and roles that Kubernetes reserves, such as system:kube-scheduler.
var SystemName = regexp.MustCompile(`^system(:[a-z][a-z0-9.-]*[a-z0-9])+`)

// IsLetter reports whether a character can start or end a word. All that is unknown counts, so that it cannot pass as punctuation.
func IsLetter(c rune) bool {
	if c < utf8.RuneSelf {
		return unicode.IsLetter(c) || unicode.IsDigit(c)
	}
	return !strings.ContainsRune(symbols, c)
}

// Length returns the length of the word at the start of text, or 0.
func Length(text string) (length int) {
	for i := 0; i < len(text); {
		c, size := utf8.DecodeRuneInString(text[i:])
		i += size
		if IsLetter(c) {
			length = i
		} else if length == 0 || !strings.ContainsRune(Joiners, c) {
			break
		}
	}
	return length
}

// All returns the words of a text.
func All(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			length := Length(text)
			if length == 0 {
				_, length = utf8.DecodeRuneInString(text)
			} else if !yield(text[:length]) {
				return
			}
			text = text[length:]
		}
	}
}
