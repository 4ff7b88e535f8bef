package envelope

import "strings"

const (
	escape       = 0x1b
	noBreakSpace = "\u00a0"
	// headerBytes is enough of a line to hold the padding of a klog header.
	headerBytes = 32
)

// Tidy removes what an editor or terminal adds to a line: a byte-order mark,
// a carriage return, no-break spaces and colours.
func Tidy(line string) string {
	for line != "" && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	// Rotation by copy and truncate can leave a hole of zeros before a line.
	if line != "" && (line[0] == 0 || line[0] == byteOrderMark[0]) {
		line = strings.TrimLeft(line, "\x00"+byteOrderMark)
	}
	// A web page keeps a header's padding as no-break spaces. The search for one byte is the fast one.
	head := line[:min(len(line), headerBytes)]
	if strings.IndexByte(head, noBreakSpace[0]) >= 0 && isPaddedHeader(head) {
		line = strings.ReplaceAll(line, noBreakSpace, " ")
	}
	if strings.IndexByte(line, escape) >= 0 {
		return strings.TrimRight(withoutColours(line), "\r")
	}
	return line
}

// isPaddedHeader reports whether head has a no-break space, and starts with a severity or the T of "Trace".
func isPaddedHeader(head string) bool {
	return strings.Contains(head, noBreakSpace) && isOneOf(head[0], "IWEFT")
}

// withoutColours removes `ESC[1;31m` and the `ESC[K` that grep adds. Other escapes are the log's own text.
func withoutColours(line string) string {
	const introducer = "\x1b["
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(line, introducer)
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		command := strings.TrimLeft(after, digits+";:")
		if command != "" && (command[0] == 'm' || command[0] == 'K') {
			line = command[1:]
		} else {
			plain.WriteString(introducer)
			line = after
		}
	}
}
