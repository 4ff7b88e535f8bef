// Package entry groups the lines of a log into whole, unwrapped entries.
package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// Entry is what one write to the log produced, or a piece of it.
type Entry struct {
	// Text is valid UTF-8, with no line break at its end.
	Text string
	// Time, Origin and Prefix are those of the first line's wrapper.
	Time   int64
	Origin envelope.Origin
	Prefix string
	// Incomplete marks a piece of an entry.
	Incomplete bool
	Limit      limit.Name
	// Dated says that the entry is of a kind that prints a full date.
	Dated bool
	// Mark is the caller's label for the text in which the entry began.
	Mark int

	lastMark int
}

// expectation is what an entry's next line may be.
type expectation uint8

const (
	// Entries that look whole.
	nothing expectation = iota
	anyText             // printf output can run over lines

	// Entries that visibly go on, but have no certain end.
	stackDump    // goroutine 1 [running]:
	oldBlockLine // Trace[551]: [900ms] [900ms] step, where END is optional
	closingLine  // the `}` of indented JSON, or the ` [agent address]` of an HTTP line

	// Entries that are incomplete unless they go on.
	blockLine // Trace[614]: ... until END
	valueLine // the lines of key=<, until ` >`
)

func (e expectation) unfinished() bool { return e > anyText }
func (e expectation) inBlock() bool    { return e == blockLine || e == oldBlockLine }

// pending is an entry that may get more lines.
type pending struct {
	Entry
	// joined holds the text once it has a second line. It is only ever appended
	// to, so a copy of a pending is a snapshot.
	joined  []byte
	expects expectation
	// parked: a later entry of the same origin has begun, so only a line that names this one joins it.
	parked bool
	// midLine: the last line of a block broke off inside a field.
	midLine bool
	// maybeWhole: a fragment may be a whole line.
	maybeWhole bool
	number     string // of a block
	wrap       string // an unknown wrapper's prefix, as the first line had it
	suspects   []markedLine
	lines      int
	blanks     int
	lastLine   int

	// first and last are the times at which Hold first and last saw it change.
	first, last int64
}

type markedLine struct {
	envelope.Line
	mark int
}

// isPlain reports whether the entry is one whole line, and has set no field that the next would not.
func (p *pending) isPlain() bool {
	return p.joined == nil && !p.expects.unfinished() && !p.Incomplete && p.blanks == 0 && p.first == 0 &&
		p.wrap == "" && p.Prefix == "" && len(p.Text) <= limit.EntryBytes/4
}

func (p *pending) size() int { return max(len(p.joined), len(p.Text)) }

func (p *pending) add(separator, text string) {
	if p.joined == nil {
		p.joined = append(make([]byte, 0, 2*len(p.Text)+len(text)+64), p.Text...)
	}
	for ; p.blanks > 0; p.blanks-- {
		p.joined = append(p.joined, '\n')
	}
	p.joined = append(append(p.joined, separator...), text...)
	p.last = 0
}

func (p *pending) text() string {
	if p.joined != nil {
		return string(p.joined)
	}
	return p.Text
}

// detach copies what a pending borrows from its batch, so that holding it does not keep the batch alive.
func (p *pending) detach() {
	p.Text, p.Prefix, p.wrap, p.number = strings.Clone(p.Text), strings.Clone(p.Prefix), strings.Clone(p.wrap), strings.Clone(p.number)
	p.Origin = cloneOrigin(p.Origin)
}

func cloneOrigin(o envelope.Origin) envelope.Origin {
	for _, field := range [...]*string{&o.Service, &o.Namespace, &o.Pod, &o.PodUID, &o.Container, &o.Host, &o.Instance, &o.Writer} {
		*field = strings.Clone(*field)
	}
	return o
}
