package traceblock

import (
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	// totalMark comes between the start and the total time on a block's first line.
	totalMark = ") (total time: "
	// maxTotalLen is how far from the end of that line totalMark is looked for.
	maxTotalLen = 128
	// zonedStartPrefix comes before the start in Kubernetes 1.18 and earlier.
	zonedStartPrefix = "started"

	zonedStartLayout = "2006-01-02 15:04:05 -0700"
	localStartLayout = "02-Jan-2006 15:04:05.000"
)

// Opens reports whether the text after a number is a block's first line.
func Opens(rest string) bool { return strings.HasPrefix(rest, `"`) }

// OpeningEnds reports whether text ends as a block's first line does. If it does not,
// a field holds a line break, and the first line goes on in the next line of the log.
func OpeningEnds(text string) bool {
	_, _, _, ok := cutOpeningTimes(text)
	return ok
}

// OpeningLen returns where a block's first line can end at the earliest, or -1.
func OpeningLen(text string) int {
	_, afterMark, found := strings.Cut(text, totalMark)
	if !found {
		return -1
	}
	_, rest, found := strings.Cut(afterMark, "):")
	if !found {
		return -1
	}
	return len(text) - len(rest)
}

// EndIsOptional reports whether a whole first line is of Kubernetes 1.18 or earlier,
// whose blocks need not have an END line.
func EndIsOptional(opening string) bool {
	_, start, _, _ := cutOpeningTimes(opening)
	return strings.HasPrefix(start, zonedStartPrefix)
}

// cutOpeningTimes splits `before (start) (total time: total):`.
// It reads from the right, so that a field cannot imitate the times.
func cutOpeningTimes(text string) (before, start, total string, ok bool) {
	text, ok = strings.CutSuffix(strings.TrimRight(text, " \t\n"), "):")
	if !ok {
		return "", "", "", false
	}
	tail := max(len(text)-maxTotalLen, 0)
	n := strings.LastIndex(text[tail:], totalMark)
	if n < 0 {
		return "", "", "", false
	}
	mark := tail + n
	open := strings.LastIndexByte(text[:mark], '(')
	if open < 0 {
		return "", "", "", false
	}
	before = strings.TrimSuffix(text[:open], " ")
	start = text[open+1 : mark]
	total = text[mark+len(totalMark):]
	return before, start, total, true
}

// readOpening reads a block's first line, from after its number.
func (b *Block) readOpening(line string) bool {
	nameAndFields, start, total, ok := cutOpeningTimes(line)
	return ok && b.readTimes(start, total) && b.Root.readName(nameAndFields)
}

func (b *Block) readTimes(start, total string) bool {
	length, ok := parseDuration(total)
	b.Root.End = length
	return ok && length >= 0 && b.readStart(start)
}

// readStart reads `07-Apr-2026 00:52:12.103` or `started: 2020-05-05 20:30:10.79 +0000 UTC m=+44.6`.
func (b *Block) readStart(start string) bool {
	if t, ok := parseStart(start); ok {
		b.Started.Time = t
		return true
	}
	var err error
	b.Started.Zoned = strings.HasPrefix(start, zonedStartPrefix)
	if b.Started.Zoned {
		b.Started.Time, err = parseZonedStart(start)
	} else {
		b.Started.Time, err = time.Parse(localStartLayout, start)
	}
	return err == nil && clock.Plausible(b.Started.Time)
}

// parseZonedStart reads the date, the time and the offset after the word "started".
// The zone's name and the monotonic clock, which can follow, add nothing.
func parseZonedStart(start string) (time.Time, error) {
	words := strings.Fields(start)[1:]
	words = words[:min(len(words), 3)]
	return time.Parse(zonedStartLayout, strings.Join(words, " "))
}

// parseStart reads a start that is spelled exactly as localStartLayout is. It is faster
// than time.Parse, which matters because a block's start is read several times.
func parseStart(s string) (time.Time, bool) {
	if len(s) != len(localStartLayout) || s[2] != '-' || s[11] != ' ' {
		return time.Time{}, false
	}
	// clock.TimeOfDay accepts a leap second, and time.Parse does not.
	isLeapSecond := s[len("02-Jan-2006 15:04:")] == '6'
	sinceMidnight, ok := clock.TimeOfDay(s[len("02-Jan-2006 "):])
	if !ok || isLeapSecond {
		return time.Time{}, false
	}
	year, err := strconv.ParseUint(s[len("02-Jan-"):len("02-Jan-2006")], 10, 16)
	if err != nil || year < clock.MinYear || year > clock.MaxYear {
		return time.Time{}, false
	}
	dayOfMonth, err := strconv.ParseUint(s[:len("02")], 10, 8)
	wall := clock.Wall{Month: monthNumber(s[len("02"):len("02-Jan-")]), Day: int(dayOfMonth)}
	if err != nil || !wall.Exists() {
		return time.Time{}, false
	}
	date := time.Unix(0, wall.In(int(year))).UTC()
	// Exists allows 29 February in any year. Outside a leap year it has become 1 March.
	if wall.Day == 29 && date.Day() != 29 {
		return time.Time{}, false
	}
	return date.Add(time.Duration(sinceMidnight)), true
}

// monthNumber returns 1 for "-Jan-" and so on, or 0 for any other five bytes that start with a dash.
func monthNumber(name string) int {
	const months = "-Jan-Feb-Mar-Apr-May-Jun-Jul-Aug-Sep-Oct-Nov-Dec-"
	i := strings.Index(months, name)
	if i < 0 {
		return 0
	}
	return i/len("-Jan") + 1
}
