package entry

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// A flattened log is one whose line breaks have become spaces, as when it is pasted into a form:
//
//	I0407 00:52:13.503100 1 a.go:1] first I0407 00:52:13.503200 1 a.go:2] second

const (
	// longLine is the length past which any line may be a flattened log.
	longLine = 16 << 10
	// maxBlockLineBytes bounds each search for a block's next line.
	maxBlockLineBytes = 32 << 10
	// maxOpeningBytes bounds the search for the times that end a block's first line.
	maxOpeningBytes = 8 << 10
	// maxOtherNumbers is how many other blocks' numbers that search looks at. A field can imitate them.
	maxOtherNumbers = 8
	// blockAfterHeader is what stands between a klog header and a block's number.
	blockAfterHeader = "] " + traceblock.Marker
)

// addFlattened adds each of the lines that l holds.
func (f *Framer) addFlattened(l *envelope.Line) {
	n := lineEnd(l.Text, true)
	if n == len(l.Text) {
		f.addLine(l)
		return
	}
	whole := *l
	rest := l.Text
	for rest != "" {
		*l = whole // addLine changes the line.
		l.Text = strings.TrimRight(rest[:n], " ")
		f.addLine(l)
		rest = strings.TrimLeft(rest[n:], " ")
		n = lineEnd(rest, false)
	}
}

// looksFlattened tells a flattened log from one entry that quotes a line of another log.
// mayBeWholeLog says that no other line is known to stand before or after s.
func looksFlattened(s string, mayBeWholeLog bool) bool {
	rest := strings.TrimLeft(s[lineEnd(s, true):], " ")
	if rest == "" {
		return false
	}
	var first, second klog.Header
	_, firstOK := first.Parse(s)
	_, secondOK := second.Parse(rest)
	if !firstOK || !secondOK {
		return true
	}
	hasThird := lineEnd(rest, false) < len(strings.TrimRight(rest, " "))
	if hasThird {
		return true
	}
	// Of just two klog entries, the second is a quotation if it is another process's, or older than the first.
	isOlder := first.Wall.Day == second.Wall.Day && second.Wall.Nanos < first.Wall.Nanos-int64(time.Second)
	return mayBeWholeLog && first.PID == second.PID && !isOlder
}

// lineEnd returns the length of the first line of text whose line breaks may have
// become spaces. At the text's start, a wrapper's prefix can stand before the entry.
func lineEnd(s string, atStart bool) int {
	from := 0
	if atStart && shapeOf(s) == plainLine {
		from = envelope.PrefixLen(s)
	}
	hasHeader := klog.HasStamp(s[from:])
	if hasHeader {
		from = len(s) - len(klog.Message(s[from:]))
		messageIsEmpty := klog.IsHeader(s[from:]) && s[from-1] == ' ' && klog.Collapsed(s)
		if messageIsEmpty {
			return from - 1
		}
	}
	number, rest, numbered := traceblock.CutNumber(s[from:])
	if numbered {
		return len(s) - len(rest) + blockLineEnd(number, rest)
	}
	// Every start that nextStart knows has a ] or a {", and these searches are faster than it is.
	if atStart && strings.IndexByte(s[from:], ']') < 0 && !strings.Contains(s[from:], ` {"`) {
		return len(s)
	}
	return nextStart(s, from, !hasHeader)
}

// blockLineEnd returns where a block's line ends in the text after its number.
// It relies on the number where it can, because a field can imitate anything else.
func blockLineEnd(number, rest string) int {
	if n := traceblock.EndLen(rest); n > 0 {
		return n
	}
	opens := traceblock.Opens(rest)
	next := nextLineOf(number, rest[:min(len(rest), maxBlockLineBytes)])
	if next >= 0 && isOneBlockLine(rest[:next], opens) {
		return next
	}
	if !opens {
		return nextStart(rest, 0, true)
	}
	if len(rest) <= longLine && isOneBlockLine(rest, opens) {
		return len(rest)
	}
	// What looks like an entry before the first line's times is part of a field.
	earliest := traceblock.OpeningLen(rest[:min(len(rest), maxOpeningBytes)])
	return nextStart(rest, max(earliest, 0), true)
}

// isOneBlockLine reports whether text is exactly a block's first line or, if not opens, one of its later lines.
func isOneBlockLine(text string, opens bool) bool {
	ends := traceblock.ItemEnds
	if opens {
		ends = traceblock.OpeningEnds
	}
	// Another block's start in the text shows that lines of two writers are mixed.
	return ends(text) && !strings.Contains(text, blockAfterHeader)
}

// nextLineOf returns the index of the space before the next line that has a block's number, or -1.
func nextLineOf(number, s string) int {
	from := 0
	for range maxOtherNumbers {
		n := strings.Index(s[from:], " "+traceblock.Marker)
		if n < 0 {
			break
		}
		space := from + n
		from = space + 1
		found, _, _ := traceblock.CutNumber(s[from:])
		if found == number {
			return space
		}
	}
	return -1
}

// nextStart returns the index of the first space, outside quotes, that an entry follows; or len(s).
// With orBlockLine, any line of a block counts as an entry.
func nextStart(s string, from int, orBlockLine bool) int {
	for i := from; i < len(s)-1; i++ {
		switch s[i] {
		case '"':
			i += quotedAt(s, i)
		case ' ':
			next := s[i+1:]
			switch next[0] {
			case 'I', 'W', 'E', 'F':
				if klog.IsHeader(next) {
					return i
				}
			case '{':
				if envelope.StartsJSONEntry(next) {
					return i
				}
			case 'T':
				_, _, numbered := traceblock.CutNumber(next)
				if numbered && orBlockLine {
					return i
				}
			}
		}
	}
	return len(s)
}

// quotedAt returns how far to skip for a quoted value at s[i], or 0 for a stray quote.
func quotedAt(s string, i int) int {
	const (
		beforeValue = " =:,([{"
		afterValue  = " :,.)]}"
	)
	if i > 0 && strings.IndexByte(beforeValue, s[i-1]) < 0 {
		return 0
	}
	n := jsontext.QuotedLen(s[i:])
	if n < 0 {
		if i > 0 && s[i-1] == '=' {
			return len(s) // This is a pair's value, whose end is not in sight yet.
		}
		return 0
	}
	if i+n < len(s) && strings.IndexByte(afterValue, s[i+n]) < 0 {
		return 0
	}
	return n - 1
}
