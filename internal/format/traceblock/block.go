package traceblock

import (
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// Block is one printed trace.
type Block struct {
	// Number is the N of Trace[N], or -1: Kubernetes 1.7 and earlier print none.
	Number int64
	// Started is the printed start. Unless it is Zoned, it is a local time that is stored as if it were UTC.
	Started clock.Date
	Root    Node
	// Incomplete means that lines are missing or could not be read.
	Incomplete bool
	// Limit names the limit at which reading stopped, if one was reached.
	Limit limit.Name
	// Text is the whole block, without its klog header.
	Text string
}

// unnumberedPrefix starts a block of Kubernetes 1.7 or earlier.
const unnumberedPrefix = `Trace "`

// Starts reports whether a message starts as a block does.
func Starts(message string) bool {
	_, rest, ok := CutNumber(message)
	if ok {
		return Opens(rest)
	}
	return strings.HasPrefix(message, unnumberedPrefix)
}

// Parse reads a block without its klog header. It fails only if the first line cannot be read.
func Parse(text string) (*Block, bool) {
	if strings.HasPrefix(text, unnumberedPrefix) {
		return parseUnnumbered(text)
	}
	number, rest, ok := CutNumber(text)
	if !ok {
		return nil, false
	}
	// A field can hold a line break, so only the block's own "Trace[N]: " marks the start of a line.
	linePrefix := text[:len(text)-len(rest)]
	// A slice of constant capacity stays on the stack, and this one holds most blocks.
	lines := splitLines(rest, linePrefix, make([]string, 0, 16))
	b := &Block{Text: text}
	b.Number, _ = strconv.ParseInt(number, 10, 64)
	if !b.readOpening(lines[0]) {
		return nil, false
	}
	if len(lines) > limit.BlockLines {
		lines = lines[:limit.BlockLines]
		b.Incomplete = true
		b.Limit = limit.BlockLength
	}
	// Only Kubernetes 1.18 and earlier print a zone, so the start tells the format of the other lines.
	if b.Started.Zoned {
		b.readOffsetSteps(lines[1:])
	} else {
		b.readItems(lines[1:])
		b.placeItems()
	}
	return b, true
}

// splitLines cuts text before each line that starts with prefix, and appends the pieces
// to lines without that prefix. After limit.BlockLines pieces, one more holds all the rest.
func splitLines(text, prefix string, lines []string) []string {
	from := 0
	for len(lines) < limit.BlockLines {
		n := strings.IndexByte(text[from:], '\n')
		if n < 0 {
			break
		}
		lineBreak := from + n
		from = lineBreak + 1
		if strings.HasPrefix(text[from:], prefix) {
			lines = append(lines, text[:lineBreak])
			text = text[from+len(prefix):]
			from = 0
		}
	}
	return append(lines, text)
}

// Printed returns the full date at which the block that starts text ended,
// reading only its first line.
func Printed(text string) (clock.Date, bool) {
	var b Block
	_, rest, ok := CutNumber(text)
	if ok {
		// A field can hold a line break, and imitate the times before it.
		linePrefix := text[:len(text)-len(rest)]
		opening, _, _ := strings.Cut(rest, "\n"+linePrefix)
		_, start, total, _ := cutOpeningTimes(opening)
		ok = b.readTimes(start, total)
	} else {
		opening, _, _ := strings.Cut(text, "\n")
		_, _, ok = b.readUnnumberedOpening(opening)
	}
	return b.Ended(), ok
}

// AuditID returns the id of the request that the block belongs to, or "".
func (b *Block) AuditID() string { return b.Root.Fields.Get("audit-id") }

// Ended returns the date of the root's end. Like Started, it is a local time unless it is Zoned.
func (b *Block) Ended() clock.Date {
	return clock.Date{Time: b.Started.Time.Add(b.Root.End), Zoned: b.Started.Zoned}
}
