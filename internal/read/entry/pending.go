package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// pending is an entry that may get more lines, or a line that awaits more fragments.
type pending struct {
	Entry
	// joined holds the text once it has a second line. It is only ever appended
	// to, so a copy of a pending is a snapshot.
	joined  []byte
	expects expectation
	// interrupted says that a later entry of the same origin has begun,
	// so only a line that is plainly this entry's may join it.
	interrupted bool
	// midLine says that the last line of a block broke off inside a field, or that a run ended inside the last fragment.
	midLine bool
	// maybeWhole says that a fragment may in fact be a whole line.
	maybeWhole bool
	// number is the 614 of a block whose lines start with "Trace[614]".
	number string
	// unknownPrefix is what an unknown wrapper put before the first line.
	unknownPrefix string
	// ambiguous holds the lines that are either part of a block's last line or entries of their own.
	ambiguous []markedLine
	deferral  deferral
	// lines counts the first line and a block's numbered lines.
	lines int
	// blanks counts the empty lines that are added if the entry goes on after them.
	blanks int
	// lastLine is the Framer's lineCount at the entry's latest line.
	lastLine int

	// heldSince is when Hold first saw the entry, and idleSince when it first saw the latest line.
	// Both are in nanoseconds since 1970, and 0 until then.
	heldSince int64
	idleSince int64
}

// isReusable reports whether the entry is one whole line, and has set no field
// that the next entry would fail to overwrite if it took this one's place.
func (p *pending) isReusable() bool {
	return p.joined == nil && !p.expects.unfinished() && !p.Incomplete && p.blanks == 0 && p.heldSince == 0 &&
		p.unknownPrefix == "" && p.Prefix == "" && len(p.Text) <= limit.EntryBytes/4
}

func (p *pending) size() int { return max(len(p.joined), len(p.Text)) }

// sizeWith returns the size that the entry would have with one more line.
func (p *pending) sizeWith(line string) int { return p.size() + len("\n") + len(line) }

// add appends text, after any empty lines that were waiting for it.
func (p *pending) add(separator, text string) {
	if p.joined == nil {
		p.joined = make([]byte, 0, 2*len(p.Text)+len(text)+64)
		p.joined = append(p.joined, p.Text...)
	}
	for ; p.blanks > 0; p.blanks-- {
		p.joined = append(p.joined, '\n')
	}
	p.joined = append(p.joined, separator...)
	p.joined = append(p.joined, text...)
	p.idleSince = 0
}

func (p *pending) text() string {
	if p.joined != nil {
		return string(p.joined)
	}
	return p.Text
}

// detach copies the strings that are slices of a batch, so that holding the entry does not keep the batch in memory.
func (p *pending) detach() {
	p.Text = strings.Clone(p.Text)
	p.Prefix = strings.Clone(p.Prefix)
	p.unknownPrefix = strings.Clone(p.unknownPrefix)
	p.number = strings.Clone(p.number)
	p.Origin = cloneOrigin(p.Origin)
}

func cloneOrigin(o envelope.Origin) envelope.Origin {
	for _, field := range [...]*string{&o.Service, &o.Namespace, &o.Pod, &o.PodUID, &o.Container, &o.Host, &o.Instance, &o.Writer} {
		*field = strings.Clone(*field)
	}
	return o
}
