// Package traceblock turns a block that k8s.io/utils/trace printed into a timed tree.
package traceblock

import (
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// Block is one printed trace.
type Block struct {
	// Number is the N of Trace[N], or -1: Kubernetes 1.7 and earlier print none.
	Number int64
	// Started is the printed start. Unless it is Zoned, it is a local reading given as UTC.
	Started clock.Date
	Root    Node
	// Incomplete means that lines are missing or could not be read.
	Incomplete bool
	Limit      limit.Name
	// Text is the whole block, without its klog header.
	Text string
}

// Node is the root trace, a nested trace or a step.
type Node struct {
	Name   string
	Fields Fields
	IsStep bool
	// Start and End are offsets from the block's start.
	Start, End time.Duration
	// EndEstimated means that the log leaves End open by more than a few milliseconds.
	EndEstimated bool
	// CertainEnd is the offset until which a nested trace surely ran, where hidden work may follow it.
	CertainEnd time.Duration
	Children   []*Node

	times itemTimes
}

// unnumbered starts a block of Kubernetes 1.7 or earlier.
const unnumbered = `Trace "`

// Starts reports whether a message starts as a block does.
func Starts(message string) bool {
	_, rest, ok := CutNumber(message)
	return ok && Opens(rest) || strings.HasPrefix(message, unnumbered)
}

// Parse reads a block without its klog header. It fails only if the first line cannot be read.
func Parse(text string) (*Block, bool) {
	if strings.HasPrefix(text, unnumbered) {
		return parseUnnumbered(text)
	}
	number, rest, ok := CutNumber(text)
	if !ok {
		return nil, false
	}
	// Only the number tells a line's start from a line break inside a field.
	lines := splitLines(rest, text[:len(text)-len(rest)], make([]string, 0, 16))
	b := &Block{Text: text}
	b.Number, _ = strconv.ParseInt(number, 10, 64)
	if !b.readOpening(lines[0]) {
		return nil, false
	}
	if len(lines) > limit.BlockLines {
		lines, b.Incomplete, b.Limit = lines[:limit.BlockLines], true, limit.BlockLength
	}
	if b.Started.Zoned {
		b.readOffsetSteps(lines[1:])
	} else {
		b.readItems(lines[1:])
		b.placeItems()
	}
	return b, true
}

// splitLines cuts text before each line that starts with prefix. The last of too many lines holds the rest.
func splitLines(text, prefix string, lines []string) []string {
	for from := 0; len(lines) < limit.BlockLines; {
		n := strings.IndexByte(text[from:], '\n')
		if n < 0 {
			break
		}
		if from += n + 1; strings.HasPrefix(text[from:], prefix) {
			lines, text, from = append(lines, text[:from-1]), text[from+len(prefix):], 0
		}
	}
	return append(lines, text)
}

// Printed returns the full date at which the block that starts text ended,
// reading only its first line.
func Printed(text string) (clock.Date, bool) {
	opening, _, _ := strings.Cut(text, "\n")
	var b Block
	_, rest, ok := CutNumber(opening)
	if ok {
		_, start, total, _ := cutOpeningTimes(rest)
		ok = b.readTimes(start, total)
	} else {
		_, _, ok = b.readUnnumberedOpening(opening)
	}
	return b.Ended(), ok
}

// AuditID returns the id of the request that the block belongs to, or "".
func (b *Block) AuditID() string { return b.Root.Fields.Get("audit-id") }

// Ended returns the date of the root's end, in the terms of Started.
func (b *Block) Ended() clock.Date {
	return clock.Date{Time: b.Started.Time.Add(b.Root.End), Zoned: b.Started.Zoned}
}

func (b *Block) readOpening(line string) bool {
	named, start, total, ok := cutOpeningTimes(line)
	return ok && b.readTimes(start, total) && b.Root.readName(named)
}

func (b *Block) readTimes(start, total string) bool {
	length, ok := parseDuration(total)
	b.Root.End = length
	return ok && length >= 0 && b.readStart(start)
}

// readStart reads `07-Apr-2026 00:52:12.103` or `started: 2020-05-05 20:30:10.79 +0000 UTC m=+44.6`.
func (b *Block) readStart(start string) (ok bool) {
	if b.Started.Time, ok = parseStart(start); ok {
		return true
	}
	var err error
	if b.Started.Zoned = strings.HasPrefix(start, "started"); b.Started.Zoned {
		words := strings.Fields(start)
		b.Started.Time, err = time.Parse("2006-01-02 15:04:05 -0700", strings.Join(words[1:min(len(words), 4)], " "))
	} else {
		b.Started.Time, err = time.Parse("02-Jan-2006 15:04:05.000", start)
	}
	return err == nil && clock.Plausible(b.Started.Time)
}

// parseStart spares time.Parse the usual spelling: each block's start is read three times.
func parseStart(s string) (time.Time, bool) {
	const months = "-Jan-Feb-Mar-Apr-May-Jun-Jul-Aug-Sep-Oct-Nov-Dec-"
	if len(s) != len("07-Apr-2026 ")+clockLen || s[2] != '-' || s[11] != ' ' || s[18] == '6' {
		return time.Time{}, false
	}
	dayOfMonth, dayErr := strconv.ParseUint(s[:2], 10, 8)
	year, yearErr := strconv.ParseUint(s[7:11], 10, 16)
	sinceMidnight, ok := clock.TimeOfDay(s[12:])
	wall := clock.Wall{Month: (strings.Index(months, s[2:7]) + 4) / 4, Day: int(dayOfMonth)}
	if !ok || dayErr != nil || yearErr != nil || year < clock.MinYear || year > clock.MaxYear || !wall.Exists() {
		return time.Time{}, false
	}
	date := time.Unix(0, wall.In(int(year))).UTC()
	return date.Add(time.Duration(sinceMidnight)), wall.Day != 29 || date.Day() == 29
}

// readName reads `"name" fields`.
func (n *Node) readName(text string) bool {
	name, fields, ok := klog.CutQuoted(text)
	if !ok || name == "" || fields != "" && fields[0] != ' ' {
		return false
	}
	n.Name, n.Fields = name, splitFields(strings.TrimPrefix(fields, " "))
	if !n.IsStep {
		n.moveDetailsOutOfName()
	}
	return true
}

// readItems builds the tree of Kubernetes 1.19 and later from its brackets, which survive flattening.
func (b *Block) readItems(lines []string) {
	open := []*Node{&b.Root}
	for _, line := range lines {
		if total, _, name, ok := cutDurations(line); ok && strings.HasPrefix(name, "END") {
			if (total - b.Root.End).Abs() <= slack {
				b.Root.End = max(total, 0)
			}
			b.Incomplete = b.Incomplete || len(open) > 1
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
		b.Incomplete = b.Incomplete || node.times.closes >= len(open)
		open = open[:max(len(open)-node.times.closes, 1)]
	}
	b.Incomplete = true
}

func readItem(line string) (*Node, bool) {
	text, times, ok := cutItemTimes(strings.TrimLeft(line, " "))
	if !ok {
		return nil, false
	}
	node := &Node{times: times}
	if text, node.IsStep = strings.CutPrefix(text, "---"); !node.IsStep {
		text, ok = strings.CutPrefix(text, "[")
	}
	return node, ok && node.readName(text)
}

// Failure returns the error of a step that failed.
func (n *Node) Failure() (message string, failed bool) {
	if !n.IsStep {
		return "", false
	}
	for _, field := range n.Fields {
		if (field.Key == "err" || field.Key == "error") && field.Value != "<nil>" && field.Value != "" {
			return field.Value, true
		}
	}
	return "", strings.HasSuffix(n.Name, " failed")
}

// IsRequest reports whether the node traces a request's handler.
func (n *Node) IsRequest() bool {
	switch n.Name {
	case "Get", "List", "Create", "Update", "Patch", "Delete", "WatchList":
		return !n.IsStep
	}
	return false
}

// IsWebhook reports whether the node traces a call to a webhook.
func (n *Node) IsWebhook() bool {
	return !n.IsStep && strings.HasPrefix(n.Name, "Call ") && strings.HasSuffix(n.Name, " webhook")
}

// IsEtcd reports whether the node traces an operation of the etcd store.
func (n *Node) IsEtcd() bool { return !n.IsStep && strings.HasSuffix(n.Name, " etcd3") }
