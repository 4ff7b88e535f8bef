package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// lookAhead bounds each search for a block's next line.
const lookAhead = 32 << 10

// looksFlattened weighs a line that could be a whole log, but could also quote another log's line.
// mayBeAll says that no other line is known to stand beside it.
func looksFlattened(s string, mayBeAll bool) bool {
	n := lineEnd(s, true)
	rest := strings.TrimLeft(s[n:], " ")
	if rest == "" {
		return false
	}
	var first, second klog.Header
	_, firstOK := first.Parse(s)
	_, secondOK := second.Parse(rest)
	if !firstOK || !secondOK || lineEnd(rest, false) < len(strings.TrimRight(rest, " ")) {
		return true
	}
	return mayBeAll && first.PID == second.PID && (first.Wall.Day != second.Wall.Day || second.Wall.Nanos >= first.Wall.Nanos-1e9)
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
		if klog.IsHeader(s[from:]) && s[from-1] == ' ' && klog.Collapsed(s) {
			return from - 1 // An empty message.
		}
	}
	if number, rest, ok := traceblock.CutNumber(s[from:]); ok {
		return len(s) - len(rest) + blockLineEnd(number, rest)
	}
	if atStart && strings.IndexByte(s[from:], ']') < 0 && !strings.Contains(s[from:], ` {"`) {
		return len(s) // Every start that nextStart knows has one or the other.
	}
	return nextStart(s, from, !hasHeader)
}

// blockLineEnd relies on the block's number where it can: a field can imitate anything else.
func blockLineEnd(number, rest string) int {
	if n := traceblock.EndLen(rest); n > 0 {
		return n
	}
	opens := traceblock.Opens(rest)
	if n := nextLineOf(number, rest[:min(len(rest), lookAhead)]); n >= 0 {
		line := rest[:n]
		// Another block's start in between shows lines of two writers, mixed.
		if !strings.Contains(line, "] "+traceblock.Marker) && (opens && traceblock.OpeningEnds(line) || !opens && traceblock.ItemEnds(line)) {
			return n
		}
	}
	from := 0
	if opens {
		if len(rest) <= longLine && traceblock.OpeningEnds(rest) && !strings.Contains(rest, "] "+traceblock.Marker) {
			return len(rest)
		}
		from = max(traceblock.OpeningLen(rest[:min(len(rest), lookAhead/4)]), 0)
	}
	return nextStart(rest, from, true)
}

// nextLineOf finds a block's next line behind a few that a field may imitate, or returns -1.
func nextLineOf(number, s string) int {
	for from, tries := 0, 0; tries < 8; tries++ {
		n := strings.Index(s[from:], " "+traceblock.Marker)
		if n < 0 {
			break
		}
		from += n + 1
		if found, _, _ := traceblock.CutNumber(s[from:]); found == number {
			return from - 1
		}
	}
	return -1
}

// nextStart returns the index of the first space, outside quotes, that an entry follows; or len(s).
func nextStart(s string, from int, orBlockLine bool) int {
	for i := from; i < len(s)-1; i++ {
		switch s[i] {
		case '"':
			i += quotedAt(s, i)
		case ' ':
			switch next := s[i+1:]; next[0] {
			case 'I', 'W', 'E', 'F':
				if klog.IsHeader(next) {
					return i
				}
			case '{':
				if envelope.StartsJSONEntry(next) {
					return i
				}
			case 'T':
				if _, _, ok := traceblock.CutNumber(next); ok && orBlockLine {
					return i
				}
			}
		}
	}
	return len(s)
}

// quotedAt returns how far to skip for a quoted value at s[i], or 0 for a stray quote.
func quotedAt(s string, i int) int {
	if i > 0 && strings.IndexByte(" =:,([{", s[i-1]) < 0 {
		return 0
	}
	n := jsontext.QuotedLen(s[i:])
	if n < 0 && i > 0 && s[i-1] == '=' {
		return len(s) // A value whose end is not in sight yet.
	}
	if n < 0 || i+n < len(s) && strings.IndexByte(" :,.)]}", s[i+n]) < 0 {
		return 0
	}
	return n - 1
}
