package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// A client can pad a field until its block is too large for an entry. If the block ended there, the rest
// of the field would be read as entries, and the request would have no span. So the block gives up the
// middle of each long line instead, and keeps the ends, which hold the line's name and times.

// keptEndBytes is how much a shortened line keeps of each end.
const keptEndBytes = 4 << 10

// extendShortened adds the line being read to a block that has no room for it, and reports whether it could make room.
func (f *Framer) extendShortened(p *pending, line string) bool {
	if !p.expects.inBlock() || !f.shortenBlock(p, p.text()+"\n"+line) {
		return false
	}
	p.blanks = 0
	p.idleSince = 0
	p.lastMark = f.endMark
	p.lastLine = f.lineCount
	return true
}

// shortenBlock gives a block a text, less the middles of its long lines, which it emits as pieces.
// It does nothing and returns false unless that frees so much room that it need not be done again soon.
func (f *Framer) shortenBlock(p *pending, text string) bool {
	separator := "\n" + p.linePrefix()
	lines := strings.Split(text, separator)
	var middles []string
	for i, line := range lines {
		if len(line) <= 3*keptEndBytes {
			continue
		}
		start := runeStart(line, keptEndBytes)
		end := runeStart(line, len(line)-keptEndBytes)
		middles = append(middles, line[start:end])
		lines[i] = line[:start] + "..." + line[end:]
	}
	text = strings.Join(lines, separator)
	if len(text) > limit.EntryBytes/2 {
		return false
	}
	for _, middle := range middles {
		f.emitFieldText(p, middle)
	}
	p.Text, _, _ = strings.Cut(text, "\n")
	p.joined = []byte(text)
	p.Limit = limit.EntrySize
	return true
}

// emitFieldText emits text from inside a block's line. Each piece starts with a line break, as no entry
// does, so the parser takes it for no entry, whatever it imitates and however it has travelled.
func (f *Framer) emitFieldText(p *pending, text string) {
	const pieceBytes = limit.EntryBytes / 4 // This leaves room for bytes that become U+FFFD.
	for text != "" {
		n := len(text)
		if n > pieceBytes {
			n = runeStart(text, pieceBytes)
		}
		piece := strings.Trim(text[:n], "\n")
		text = text[n:]
		if piece == "" {
			continue
		}
		f.emit(&Entry{
			Text: "\n" + piece, Time: p.Time, Origin: p.Origin, Incomplete: true, Limit: limit.EntrySize,
			Mark: p.Mark, lastMark: f.endMark, Line: p.Line,
		})
	}
}
