package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/golog"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/logrus"
	"github.com/apiserverlog/apiserverlog/internal/format/rusttracing"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// shape is what a line is, judged by itself. The package's overview has samples of each.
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
	_, rest, numbered := traceblock.CutNumber(line)
	switch {
	case numbered && traceblock.Opens(rest):
		return headerLine
	case numbered:
		return blockItem
	case isJSONEntry(line), hasAnyPrefix(line, `time="`, "Flag --", "Log file created at: "):
		return loneLine
	case golog.IsCrash(line), golog.IsServerPanic(line): // A server's panic has a stamp, so it is tried first.
		return dumpStart
	case golog.HasStamp(line), logrus.IsOnTerminal(line), strings.HasPrefix(line, "[restful] "):
		return loneLine
	case rusttracing.Starts(line), isLegacyAudit(line), etcd.StartsText(line):
		return loneLine
	}
	return plainLine
}

// isJSONEntry reports whether a line is a JSON entry or an audit event, with its keys in any order.
func isJSONEntry(line string) bool {
	if envelope.StartsJSONEntry(line) {
		return true
	}
	return strings.HasPrefix(line, `{"`) && (strings.Contains(line, `"msg":`) || strings.Contains(line, `"auditID":`))
}

// isLegacyAudit matches `2017-03-21T03:57:09.106841886-04:00 AUDIT: id="c939d2a7" ...`.
func isLegacyAudit(line string) bool {
	return strings.Contains(line[:min(len(line), 48)], "AUDIT: id=")
}

// printsDate reports whether a loneLine is of a kind that has a full date.
func printsDate(line string) bool {
	// The first byte tells JSON, "Log file created at" and logrus's `time="` from the other kinds.
	switch line[0] {
	case '{', 'L', 't':
		return true
	}
	return golog.HasStamp(line) || logrus.IsOnTerminal(line) || etcd.StartsText(line)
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

// standsApart reports whether a plainLine is clearly no part of the entry before it:
// a start-up error, another logger's dated line, or a shell's prompt.
func standsApart(line string) bool {
	return strings.HasPrefix(line, "Error: ") || startsWithDateTime(line) || startsWithPrompt(line)
}

// startsWithDateTime looks for the separators of `2026-04-07 00:52:13`.
func startsWithDateTime(line string) bool {
	return len(line) > len("2026-04-07 00:52:13") && line[4] == '-' && line[7] == '-' && line[13] == ':' && line[16] == ':'
}

// startsWithPrompt matches `$ ls` and `root@node1:~# ls`.
func startsWithPrompt(line string) bool {
	if hasAnyPrefix(line, "$ ", "❯ ") {
		return true
	}
	head := strings.ReplaceAll(line[:min(len(line), 100)], "# ", "$ ")
	prompt, _, hasSign := strings.Cut(head, "$ ")
	user, _, hasHost := strings.Cut(prompt, "@")
	return hasSign && hasHost && !strings.ContainsAny(user, " \t")
}

// startsGoroutine matches `goroutine 1 [running]:`.
func startsGoroutine(line string) bool {
	return strings.HasPrefix(line, "goroutine ") && strings.HasSuffix(line, "]:")
}

// continuesValue reports whether a line can belong to a `key=<` value.
func continuesValue(line string) bool { return line[0] == '\t' || endsValue(line) }

// endsValue matches the ` >` that ends a value, also where a shipper has trimmed the space.
func endsValue(line string) bool {
	line = strings.TrimPrefix(line, " ")
	return line == ">" || strings.HasPrefix(line, "> ")
}

// isWholeStructured reports whether an entry's one line is a structured message with no bracket left open.
func isWholeStructured(text string) bool {
	if !klog.HasStamp(text) {
		return false
	}
	_, pairs, err := klog.ParseStructured(klog.Message(text), nil)
	if err != nil {
		return false
	}
	if len(pairs) == 0 {
		return true
	}
	last := pairs[len(pairs)-1]
	return last.JSON || !leavesBracketOpen(last.Value)
}

func leavesBracketOpen(value string) bool {
	opened := strings.Count(value, "{") + strings.Count(value, "[")
	closed := strings.Count(value, "}") + strings.Count(value, "]")
	return opened > closed
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
