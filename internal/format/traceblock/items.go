package traceblock

import (
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// itemTimes is the end of the line of a step or a nested trace: `599ms (00:52:12.704)]`.
type itemTimes struct {
	// length is the printed length. For a nested trace it runs to the end of the block.
	length time.Duration
	// timeOfDay is when a step ended or a nested trace started, as time since midnight.
	timeOfDay time.Duration
	// closes counts the closing brackets, each of which ends a nested trace.
	closes int
}

// ItemEnds reports whether text ends as the line of a step or nested trace does.
func ItemEnds(text string) bool {
	_, _, ok := cutItemTimes(text)
	return ok
}

// readItems builds the tree of a block of Kubernetes 1.19 or later. It follows the
// brackets and not the indentation, which is lost when a log's white space is squeezed.
func (b *Block) readItems(lines []string) {
	// open holds the traces whose closing bracket has not come yet, outermost first.
	open := []*Node{&b.Root}
	for _, line := range lines {
		total, _, name, ok := cutDurations(line)
		if ok && strings.HasPrefix(name, endWord) {
			b.refineTotal(total)
			if len(open) > 1 {
				b.Incomplete = true
			}
			return
		}
		node, ok := readItem(line)
		if !ok {
			b.Incomplete = true
			continue
		}
		if len(open) > limit.BlockDepth {
			b.Limit = limit.BlockNest
			break
		}
		parent := open[len(open)-1]
		parent.Children = append(parent.Children, node)
		if !node.IsStep {
			open = append(open, node)
		}
		stillOpen := len(open) - node.times.closes
		if stillOpen < 1 {
			// The root has no brackets, so the line that opened a nested trace is missing.
			b.Incomplete = true
			stillOpen = 1
		}
		open = open[:stillOpen]
	}
	// The END line was not reached.
	b.Incomplete = true
}

// refineTotal takes the total time of the END line if it agrees with the first line's,
// which is cut to whole milliseconds.
func (b *Block) refineTotal(total time.Duration) {
	if (total - b.Root.End).Abs() <= slack {
		b.Root.End = max(total, 0)
	}
}

// readItem reads the line of a step or a nested trace, from after its number.
func readItem(line string) (*Node, bool) {
	text, times, ok := cutItemTimes(strings.TrimLeft(line, " "))
	if !ok {
		return nil, false
	}
	text, isStep := strings.CutPrefix(text, "---")
	if !isStep {
		text, ok = strings.CutPrefix(text, "[")
		if !ok {
			return nil, false
		}
	}
	node := &Node{IsStep: isStep, times: times}
	ok = node.readName(text)
	return node, ok
}

// cutItemTimes splits `before 599ms (00:52:12.704)]`.
// It reads from the right, so that a field cannot imitate the times.
func cutItemTimes(line string) (before string, times itemTimes, ok bool) {
	const unitMark = "ms ("
	line = strings.TrimRight(line, " \t\n")
	text := strings.TrimRight(line, "]")
	unit := len(text) - len("ms (00:52:12.704)")
	if unit < 1 || !strings.HasPrefix(text[unit:], unitMark) || text[len(text)-1] != ')' {
		return "", itemTimes{}, false
	}
	space := strings.LastIndexByte(text[:unit], ' ')
	millis, err := strconv.ParseInt(text[space+1:unit], 10, 64)
	if err != nil || millis > maxDuration.Milliseconds() || millis < -maxDuration.Milliseconds() {
		return "", itemTimes{}, false
	}
	sinceMidnight, ok := clock.TimeOfDay(text[unit+len(unitMark) : len(text)-1])
	if !ok {
		return "", itemTimes{}, false
	}
	times = itemTimes{
		length:    time.Duration(millis) * time.Millisecond,
		timeOfDay: time.Duration(sinceMidnight),
		closes:    len(line) - len(text),
	}
	return text[:max(space, 0)], times, true
}
