package entry

import (
	"bytes"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

const (
	// RunBytes is the usual size of a run.
	RunBytes = 48 << 10
	// MaxRunBytes leaves room for the wrappers of an entry at its limit.
	MaxRunBytes = limit.EntryBytes + limit.EntryBytes/4
	// tailLines is how much of a run Cut reads, where that settles it.
	tailLines = 8
	// flatMargin keeps a cut in a flattened log clear of a quote whose end is not in sight.
	flatMargin = 8 << 10
)

// Cut returns the length of a run at the start of data that holds only whole
// entries, or 0 to wait for more. It keeps no state, so a reader that has handed
// on a run can store its offset. atEOF says that data is all there is for now.
func Cut(data []byte, atEOF bool) int {
	if len(data) < RunBytes/16 && !atEOF {
		return 0 // It is what the last run left over.
	}
	for window := RunBytes; ; window = min(2*window, MaxRunBytes) {
		all := window >= len(data)
		if n := cutWithin(data[:min(window, len(data))], atEOF && all); n > 0 {
			return n
		}
		switch {
		case window == MaxRunBytes && len(data) >= window:
			if n := bytes.LastIndexByte(data[:window], '\n'); n >= 0 {
				return n + 1
			}
			return runeStart(data, window-1)
		case all:
			return 0
		case window > RunBytes && !atEOF && len(data) < MaxRunBytes:
			return 0 // Reading a large entry again at each step of its growth would be quadratic.
		}
	}
}

func cutWithin(data []byte, atEOF bool) int {
	end := bytes.LastIndexByte(data, '\n') + 1
	if end == 0 {
		return cutLongLine(string(data), atEOF)
	}
	if start := openDocument(data[:end]); start >= 0 {
		end, atEOF = start, true
	} else if end < len(data) {
		atEOF = false
	}
	from := end
	for n := 0; n < tailLines && from > 0; n++ {
		from = bytes.LastIndexByte(data[:from-1], '\n') + 1
	}
	if n, settled := wholeEntries(string(data[from:end]), atEOF); from == 0 || settled && n > 0 {
		return from + n
	}
	n, _ := wholeEntries(string(data[:end]), atEOF)
	return n
}

// wholeEntries returns the length of the longest start of lines that cuts no entry.
// The answer is settled if lines before these could not change it.
func wholeEntries(lines string, atEOF bool) (n int, settled bool) {
	type extent struct{ first, last int }
	extents := make([]extent, 0, tailLines)
	var origin envelope.Origin
	firstStart, oneOrigin := -1, true
	see := func(e *Entry) {
		if len(extents) == 0 {
			origin = e.Origin
		}
		if firstStart < 0 && !e.Incomplete && shapeOf(e.Text) != plainLine {
			firstStart = e.Mark
		}
		oneOrigin = oneOrigin && e.Origin == origin
		extents = append(extents, extent{e.Mark, e.lastMark})
	}
	f := Framer{Emit: see}
	f.WriteRun(lines)

	n = len(lines)
	for i := range f.fragments {
		if p := &f.fragments[i]; f.lineCount-p.lastLine <= patience {
			n = min(n, p.Mark)
			// The fragment may be a later line of an entry.
			if owner := f.current(&p.Origin); owner >= 0 && shapeOf(p.Text) != headerLine {
				n = min(n, f.open[owner].Mark)
			}
		}
	}
	for i := range f.open {
		p := &f.open[i]
		see(&p.Entry)
		mayGoOn := !atEOF && p.expects != nothing && f.lineCount-p.lastLine < tailLines
		if !p.parked && (p.expects.unfinished() || mayGoOn) {
			n = min(n, p.Mark)
		}
	}
	slices.SortFunc(extents, func(a, b extent) int { return b.first - a.first })
	for _, e := range extents {
		if e.first < n && e.last >= n {
			n = e.first
		}
	}
	// Audit events on stdout can come in the middle of an entry on stderr.
	return n, oneOrigin && origin.Writer != "stdout" && firstStart >= 0 && firstStart <= n
}

// openDocument returns where an indented JSON export starts that lines end inside, or -1.
func openDocument(lines []byte) int {
	const openers = "{["
	for end := len(lines); end > 0; {
		start := bytes.LastIndexByte(lines[:end-1], '\n') + 1
		line := envelope.TrimBOM(bytes.TrimRight(lines[start:end], "\r\n"))
		if len(line) == 1 && strings.IndexByte(openers, line[0]) >= 0 {
			head := lines[start:min(len(lines), start+4096)]
			if end == len(lines) || envelope.MayBeDocument(string(envelope.TrimBOM(head))) || len(head) < 512 {
				return start
			}
			break
		}
		if len(line) == 0 || line[0] != ' ' && line[0] != '\t' {
			break
		}
		end = start
	}
	return -1
}

// StartsLargeExport reports whether data, of at least MaxRunBytes, starts with an export that no run can hold.
func StartsLargeExport(data []byte) bool {
	head := envelope.TrimBOM(data[:MaxRunBytes])
	if head[0] != '{' && head[0] != '[' || !envelope.MayBeDocument(string(head[:4096])) {
		return false
	}
	for size := 4096; size < len(head); size *= 8 {
		if n, _ := jsontext.Span(string(head[:size])); n >= 0 {
			return false
		}
	}
	n, _ := jsontext.Span(string(head))
	return n < 0 && envelope.StartsExport(string(head))
}

// cutLongLine cuts text with no line break: a flattened log, or JSON documents back to back.
func cutLongLine(text string, atEOF bool) int {
	if envelope.MayBeDocument(text) {
		end := 0
		for envelope.MayBeDocument(text[end:]) {
			n, _ := jsontext.Span(text[end:])
			if n < 0 {
				break
			}
			end += n
		}
		n, _ := wholeEntries(text[:end], atEOF && end == len(text))
		return n
	}
	line := envelope.Line{Text: text}
	if line.Unwrap(); line.Wrapped || len(text) <= longLine {
		return 0
	}
	cut := 0
	for at := 0; ; {
		at += lineEnd(text[at:], at == 0)
		for at < len(text) && text[at] == ' ' {
			at++
		}
		if at > len(text)-flatMargin {
			return cut
		}
		if kind := shapeOf(text[at:min(len(text), at+envelope.MaxPrefix)]); kind == headerLine || kind == loneLine {
			cut = at
		}
	}
}
