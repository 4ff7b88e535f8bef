package entry

import (
	"bytes"

	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
)

// maxEndBytes is enough for the two lengths and the word on an END line.
const maxEndBytes = 64

// firstOpenBlock returns the start of the first line of the first block in data that has no END there,
// or len(data). What follows it may be a client's text, however much it looks like whole entries.
// It searches the raw bytes, so it works under any wrapper and is far cheaper than framing them.
func firstOpenBlock(data []byte) int {
	for from := 0; ; {
		n := bytes.Index(data[from:], []byte(traceblock.Marker))
		if n < 0 {
			return len(data)
		}
		start := from + n
		from = start + len(traceblock.Marker)
		prefix, opens := openingPrefix(data[start:])
		if !opens || isOldOpening(data, start) {
			continue
		}
		end := indexOfEnd(data[start:], prefix)
		if end < 0 {
			return bytes.LastIndexByte(data[:start], '\n') + 1
		}
		from = start + end
	}
}

// openingPrefix returns the `Trace[614]: ` that starts text, if a block's quoted name follows it.
func openingPrefix(text []byte) (prefix []byte, opens bool) {
	afterNumber := bytes.TrimLeft(text[len(traceblock.Marker):], "0123456789")
	name, numbered := bytes.CutPrefix(afterNumber, []byte("]: "))
	if !numbered || len(name) == 0 {
		return nil, false
	}
	// A JSON wrapper escapes the quote.
	return text[:len(text)-len(name)], name[0] == '"' || name[0] == '\\'
}

// isOldOpening reports whether the block at start is of Kubernetes 1.18 or earlier, and so need have no END.
// A client can imitate such a block's times, but not its header (see firstModernLine).
func isOldOpening(data []byte, start int) bool {
	header := data[max(start-len("trace.go:236] "), 0):start]
	if bytes.HasPrefix(header, []byte("trace.go:2")) {
		return false
	}
	line, _, _ := bytes.Cut(data[start:min(len(data), start+maxOpeningBytes)], []byte("\n"))
	return bytes.Contains(line, []byte(" (started: "))
}

// indexOfEnd returns the index in text of what follows the prefix on a block's END line, or -1.
func indexOfEnd(text, prefix []byte) int {
	for from := 0; ; {
		n := bytes.Index(text[from:], prefix)
		if n < 0 {
			return -1
		}
		from += n + len(prefix)
		line := text[from:min(len(text), from+maxEndBytes)]
		startsWithLength := len(line) > 1 && line[0] == '[' && isDigit(line[1])
		if startsWithLength && bytes.Contains(line, []byte("] END")) {
			return from
		}
	}
}
