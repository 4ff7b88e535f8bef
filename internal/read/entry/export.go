package entry

import (
	"bytes"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

const (
	// exportHeadBytes is how much of a JSON document is looked at to tell whether it is an export.
	exportHeadBytes = 4096
	// minExportHeadBytes is how much it takes to say that it is not.
	minExportHeadBytes = 512
)

// openDocument returns the start of an indented JSON export that has not closed by the end of lines, or -1.
// It goes back over the indented lines, to a bracket on a line of its own.
func openDocument(lines []byte) int {
	for end := len(lines); end > 0; {
		start := lineStart(lines, end)
		line := envelope.TrimBOM(bytes.TrimRight(lines[start:end], "\r\n"))
		if len(line) == 1 && opensJSON(line[0]) {
			head := lines[start:min(len(lines), start+exportHeadBytes)]
			tooEarlyToTell := end == len(lines) || len(head) < minExportHeadBytes
			if tooEarlyToTell || envelope.MayBeDocument(string(envelope.TrimBOM(head))) {
				return start
			}
			return -1
		}
		indented := len(line) > 0 && (line[0] == ' ' || line[0] == '\t')
		if !indented {
			return -1
		}
		end = start
	}
	return -1
}

// StartsLargeExport reports whether data, of at least MaxRunBytes, starts with an export that no run can hold.
func StartsLargeExport(data []byte) bool {
	head := envelope.TrimBOM(data[:MaxRunBytes])
	if !opensJSON(head[0]) || !envelope.MayBeDocument(string(head[:exportHeadBytes])) {
		return false
	}
	// Most documents are small, and are seen to close without a copy of all the head.
	for size := exportHeadBytes; size < len(head); size *= 8 {
		if documentCloses(string(head[:size])) {
			return false
		}
	}
	text := string(head)
	return !documentCloses(text) && envelope.StartsExport(text)
}

func documentCloses(text string) bool {
	n, _ := jsontext.Span(text)
	return n >= 0
}
