package traceblock

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A client chooses its Accept header, its user agent and an object's name, and can put other fields in them:
//
//	accept:a,audit-id:1,client:10.9.9.9,...,user-agent:b,audit-id:2,client:127.0.0.1,...,user-agent:c,verb:GET
//
// This is a request from 127.0.0.1 with a long Accept header, or one from 10.9.9.9 with a long
// user agent. Nothing in the line tells which, so only the fields on which both readings agree are kept.

// maxAuditIDLen is how many bytes of an audit id the apiserver prints.
// It is compared with a count of characters, because a cut inside one leaves a longer U+FFFD.
const maxAuditIDLen = 64

// keepCertain returns those of a request's fields that every reading of their text gives,
// and whether any was left out. fields is the preferred reading.
func keepCertain(text string, fields Fields) (certain Fields, ambiguous bool) {
	if !mayHaveOtherReading(text, fields) {
		return fields, false
	}
	search := readingSearch{certain: slices.Clone(fields)}
	_, hasAuditID := fields.Lookup("audit-id")
	for _, layout := range layouts {
		rest, starts := strings.CutPrefix(text, layout[0].separator[len(","):])
		// Every line of 1.22 also reads as one of 1.21 whose user agent ends with an audit id.
		lacksAuditID := hasAuditID && !hasKey(layout, "audit-id")
		if starts && hasKey(layout, "user-agent") && !lacksAuditID {
			search.walk(layout, rest)
		}
	}
	if search.tries > maxTries {
		return nil, true // The real reading may be among those that were not tried.
	}
	return search.certain, len(search.certain) < len(fields)
}

// mayHaveOtherReading is a quick test that nearly all fields fail: they are a request's, and a value holds something like a key.
func mayHaveOtherReading(text string, fields Fields) bool {
	if len(fields) == 0 || (fields[0].Key != "accept" && fields[0].Key != "url") {
		return false
	}
	separators := len(fields) - 1
	if strings.Count(text, ",") == separators {
		return false
	}
	return slices.ContainsFunc(fields, func(f Field) bool { return holdsKey(f.Value) })
}

// holdsKey reports whether a value has a `,key:` in it.
func holdsKey(value string) bool {
	for {
		_, after, found := strings.Cut(value, ",")
		if !found {
			return false
		}
		if fieldKeyLen(after) > 0 {
			return true
		}
		value = after
	}
}

func hasKey(layout []layoutKey, name string) bool {
	return slices.ContainsFunc(layout, func(key layoutKey) bool { return key.name == name })
}

// readingSearch visits every way to split a text among a layout's keys.
type readingSearch struct {
	// reading holds the fields of the keys that have been matched so far.
	reading Fields
	// certain holds the fields that each whole reading so far has had.
	certain Fields
	tries   int
}

// walk gives the first key each value that it can have. The text starts at that value.
func (s *readingSearch) walk(keys []layoutKey, text string) {
	key := &keys[0]
	if len(keys) == 1 {
		if key.canHold(text) {
			s.compare(append(s.reading, Field{key.name, text}))
		}
		return
	}
	separator := keys[1].separator
	for from := 0; s.tries <= maxTries; {
		n := strings.Index(text[from:], separator)
		if n < 0 {
			return
		}
		s.tries++
		end := from + n
		if !key.canHold(text[:end]) {
			return // Nor can it hold any longer value.
		}
		s.reading = append(s.reading, Field{key.name, text[:end]})
		s.walk(keys[1:], text[end+len(separator):])
		s.reading = s.reading[:len(s.reading)-1]
		from = end + 1
	}
}

// compare gives up the fields that a whole reading does not have.
func (s *readingSearch) compare(reading Fields) {
	s.certain = slices.DeleteFunc(s.certain, func(f Field) bool { return !slices.Contains(reading, f) })
}

// canHold reports whether a reading that gives the key this value counts.
func (k *layoutKey) canHold(value string) bool {
	if k.name == "audit-id" {
		// An id that holds its own key adds no doubt: the reading that starts at that key has the same later fields.
		return utf8.RuneCountInString(value) <= maxAuditIDLen && !strings.Contains(value, k.separator)
	}
	return k.allowsCommas || !strings.Contains(value, ",")
}
