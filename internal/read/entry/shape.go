package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/golog"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/logrus"
	"github.com/apiserverlog/apiserverlog/internal/format/rusttracing"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// shape is what a line is, judged by itself.
type shape uint8

const (
	plainLine  shape = iota // the rest of an entry, or text that we do not know
	headerLine              // starts a klog entry, or a block without a header
	blockItem               // Trace[614]: ---"step"
	loneLine                // a whole entry that did not come through klog
	dumpStart               // panic: ...
)

func shapeOf(line string) shape {
	if klog.HasStamp(line) {
		return headerLine
	}
	if _, rest, ok := traceblock.CutNumber(line); ok {
		if traceblock.Opens(rest) {
			return headerLine
		}
		return blockItem
	}
	switch {
	case envelope.StartsJSONEntry(line), hasAnyPrefix(line, `time="`, "Flag --", "Log file created at: "),
		strings.HasPrefix(line, `{"`) && strings.Contains(line, `"msg":`), strings.HasPrefix(line, `{"`) && strings.Contains(line, `"auditID":`):
		return loneLine
	case golog.IsCrash(line), golog.IsServerPanic(line):
		return dumpStart
	case golog.HasStamp(line), logrus.IsOnTerminal(line), strings.HasPrefix(line, "[restful] "), rusttracing.Starts(line), strings.Contains(line[:min(len(line), 48)], "AUDIT: id="):
		return loneLine
	}
	return plainLine
}

// Recognizes reports whether any line of text has a wrapper or a start that we know.
func Recognizes(text string) bool {
	if envelope.MayBeDocument(strings.TrimSpace(text)) {
		return true
	}
	for raw := range strings.Lines(text) {
		line := envelope.Line{Text: envelope.Tidy(strings.TrimSuffix(raw, "\n"))}
		line.Unwrap()
		if line.Wrapped || shapeOf(line.Text) != plainLine || envelope.PrefixLen(line.Text) > 0 ||
			startsGoroutine(line.Text) || envelope.MayBeDocument(line.Text) {
			return true
		}
	}
	return false
}

// standsApart reports whether a line that we do not understand is plainly no part of the
// entry before it: a shell's prompt, a start-up error, or another logger's dated line.
func standsApart(line string) bool {
	if hasAnyPrefix(line, "$ ", "❯ ", "Error: ") || len(line) > 19 && line[4] == '-' && line[7] == '-' && line[13] == ':' && line[16] == ':' {
		return true
	}
	prompt, _, found := strings.Cut(strings.ReplaceAll(line[:min(len(line), 100)], "# ", "$ "), "$ ")
	user, _, atHost := strings.Cut(prompt, "@")
	return found && atHost && !strings.ContainsAny(user, " \t")
}

func startsGoroutine(line string) bool {
	return strings.HasPrefix(line, "goroutine ") && strings.HasSuffix(line, "]:")
}

// continuesValue reports whether a line can belong to a `key=<` block.
func continuesValue(line string) bool { return line[0] == '\t' || endsValue(line) }

func endsValue(line string) bool {
	line = strings.TrimPrefix(line, " ")
	return line == ">" || strings.HasPrefix(line, "> ")
}

// expectAfterMessage says what can follow the first line of a klog message that is no block.
func expectAfterMessage(severity byte, message string) expectation {
	for message != "" && message[len(message)-1] == ' ' { // A terminal pads the lines that are copied from it.
		message = message[:len(message)-1]
	}
	if message == "" {
		return anyText
	}
	switch last := message[len(message)-1]; {
	case message[0] == '"' && last == '<' && strings.HasSuffix(message, "=<"):
		return valueLine
	case severity == 'F' || severity == 'E' && strings.HasPrefix(message, "Observed a panic"):
		return stackDump
	case last == '{', last-'0' <= 9 && awaitsClient(message):
		return closingLine
	case message[0] == '"' && last == '"':
		return nothing
	}
	return anyText
}

// awaitsClient matches an HTTP line of 1.17 or earlier whose client follows a stack: `POST /x: (1.7ms) 500`.
func awaitsClient(message string) bool {
	return strings.HasSuffix(message[:max(len(message)-3, 0)], "s) ") && strings.Contains(message, ": (")
}

// isWholeStructured reports whether an entry's one line is a structured message with no bracket left open.
func isWholeStructured(text string) bool {
	if !klog.HasStamp(text) {
		return false
	}
	_, pairs, err := klog.ParseStructured(klog.Message(text), nil)
	if err != nil || len(pairs) == 0 {
		return err == nil
	}
	last := pairs[len(pairs)-1]
	return last.JSON || strings.Count(last.Value, "{")+strings.Count(last.Value, "[") <= strings.Count(last.Value, "}")+strings.Count(last.Value, "]")
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
