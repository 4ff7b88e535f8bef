// Package envelope takes off what runtimes, journals, tools and clouds wrap around log lines.
//
// To add a wrapper, write its function in a file of its own and list it in
// textWrappers or jsonWrappers.
package envelope

import (
	"bytes"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// Line is a line of the log and what its wrapper said of it.
type Line struct {
	Text string
	// Time is the wrapper's, in nanoseconds since 1970, or 0.
	Time   int64
	Origin Origin
	// Prefix is the part of the wrapper that has no other place.
	Prefix string
	// Partial marks a fragment that the next line of the same origin continues.
	Partial bool
	// MaybeWhole weakens Partial: some shippers leave the mark on a line that they have joined.
	MaybeWhole bool
	Wrapped    bool
}

// textWrappers each take their wrapper off l.Text, or leave l alone and return false.
var textWrappers = [...]func(l *Line) bool{unwrapKubectl, unwrapAWSTail, unwrapSyslog, unwrapAWSText}

// Unwrap takes off the text wrappers that can be told without a look at what they hold.
func (l *Line) Unwrap() {
	// The two forms in which nearly all lines come are tried without an indirect call.
	if klog.HasStamp(l.Text) {
		return
	}
	if unwrapCRI(l) {
		l.Wrapped = true
		return
	}
	for _, unwrap := range textWrappers {
		if unwrap(l) {
			l.Wrapped = true
			break
		}
	}
	l.Wrapped = unwrapK0s(l) || l.Wrapped
}

// Tidy removes what an editor or terminal adds to a line: a byte-order mark,
// a carriage return, no-break spaces and colours.
func Tidy(line string) string {
	for line != "" && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	if line != "" && (line[0] == 0 || line[0] == "\uFEFF"[0]) {
		line = strings.TrimLeft(line, "\x00\uFEFF") // Copy-truncate can leave a hole of zeros.
	}
	// A web page keeps a header's padding as no-break spaces.
	if head := line[:min(len(line), 32)]; strings.IndexByte(head, 0xc2) >= 0 && strings.Contains(head, "\u00a0") && strings.IndexByte("IWEFT", line[0]) >= 0 {
		line = strings.ReplaceAll(line, "\u00a0", " ")
	}
	if strings.IndexByte(line, escape) >= 0 {
		return strings.TrimRight(withoutColours(line), "\r")
	}
	return line
}

// TrimBOM removes UTF-8's byte-order mark.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

const escape = 0x1b

// withoutColours removes `ESC[1;31m` and the `ESC[K` that grep adds. Other escapes are the log's own text.
func withoutColours(line string) string {
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(line, "\x1b[")
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		if line = strings.TrimLeft(after, "0123456789;:"); line != "" && (line[0] == 'm' || line[0] == 'K') {
			line = line[1:]
		} else {
			plain.WriteString("\x1b[")
			line = after
		}
	}
}

// IsUTF16 reports whether a file starts with UTF-16's byte-order mark, or with ASCII in UTF-16.
func IsUTF16(head []byte) bool {
	if len(head) >= 2 && (head[0] == 0xff && head[1] == 0xfe || head[0] == 0xfe && head[1] == 0xff) {
		return true
	}
	if len(head) < 8 {
		return false
	}
	zero := 0
	if head[0] != 0 {
		zero = 1
	}
	for i := range 8 {
		if (head[i] == 0) != (i%2 == zero) {
			return false
		}
	}
	return true
}
