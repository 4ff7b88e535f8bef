package report

import (
	"strings"
	"time"
	"unicode/utf8"
)

// The most bytes that are kept of a text. A webhook's name is a DNS name of up to 253.
const (
	shortText = 64
	nameText  = 128
	longText  = 256
)

// prefix cuts text at a character's start.
func prefix(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	for bytes > 0 && !utf8.RuneStart(text[bytes]) {
		bytes--
	}
	return text[:bytes]
}

// keep returns a bounded copy, which does not pin the text's batch in memory.
func keep(text string, bytes int) string {
	if len(text) <= bytes {
		return strings.Clone(text)
	}
	return prefix(text, bytes) + "…"
}

// interval is a stretch of Unix nanoseconds. The zero value holds no time.
type interval struct{ start, end int64 }

func (i interval) length() time.Duration { return time.Duration(i.end - i.start) }

// include ignores 0, the time of an entry that has none.
func (i *interval) include(at int64) {
	if at <= 0 {
		return
	}
	if i.start == 0 || at < i.start {
		i.start = at
	}
	i.end = max(i.end, at)
}

func (i interval) overlaps(other interval, slack time.Duration) bool {
	return i.start-other.end <= int64(slack) && other.start-i.end <= int64(slack)
}

func timeIn(zone *time.Location, at int64) time.Time {
	if at == 0 {
		return time.Time{}
	}
	return time.Unix(0, at).In(zone)
}
