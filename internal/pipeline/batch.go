package pipeline

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Batch is some consecutive entries of one input, parsed.
// Its strings share memory with the whole batch: clone those that you keep.
type Batch struct {
	Path   string
	Groups []Group
	Context
	Stats format.Stats
}

// Context is what is known of all the inputs when a batch is read.
type Context struct {
	// HasAuditLog says that an audit log has been found among the inputs.
	HasAuditLog bool
	// HasBothOutcomes says that the inputs which Run is still merging have both audit events and HTTP lines.
	HasBothOutcomes bool
}

// Group is the entries of a batch that one program wrote, in order.
type Group struct {
	Origin  envelope.Origin
	Entries []Entry
}

// Entry is one entry and all that it says.
type Entry struct {
	format.Parsed
	Raw *entry.Entry
	// Part is nil if the entry says nothing of a request.
	Part *request.Part
}

// When returns the entry's own time, or else its wrapper's, or 0.
func (e *Entry) When() int64 {
	if e.Time != 0 {
		return e.Time
	}
	return e.Raw.Time
}

// Parse parses a batch that a Reader has framed.
func Parse(framed read.Batch, parser *format.Parser, settings clock.Settings) *Batch {
	batch := &Batch{Path: framed.Path}
	for _, group := range framed.Groups {
		c := newClock(group.Evidence, settings)
		entries := make([]Entry, 0, len(group.Entries))
		for k := range group.Entries {
			raw := &group.Entries[k]
			remains := parser.KeepAuditObjects || raw.Withhold()
			if !remains {
				continue
			}
			i := len(entries)
			entries = entries[:i+1]
			entries[i].parse(raw, parser, &c)
			if entries[i].Part != nil {
				entries[i].Part.Place = request.Place{File: framed.Path, Line: entries[i].Raw.Line}
			}
			batch.Stats.Reach(entries[i].Raw.Limit)
			batch.Stats.Count(&entries[i].Parsed, entries[i].Raw.Incomplete)
		}
		if len(entries) > 0 {
			batch.Groups = append(batch.Groups, Group{Origin: group.Origin, Entries: entries})
		}
	}
	return batch
}

func newClock(evidence clock.Evidence, settings clock.Settings) clock.Clock {
	c := clock.Clock{Evidence: evidence, Settings: settings, Now: time.Now()}
	if !c.Valid() {
		c.Evidence = clock.Guess(c.Now)
	}
	return c
}

func (e *Entry) parse(raw *entry.Entry, parser *format.Parser, c *clock.Clock) {
	e.Raw = raw
	e.Parsed = parser.Parse(raw.Text, c, clock.Stamp{UnixNano: raw.Time}).Clone()
	raw.Text = e.Text // The parser may have withheld some of it.
	var part request.Part
	if part.Read(&e.Parsed) {
		part.MarkPiece(raw.Incomplete, raw.Limit)
		e.Part = new(part)
	}
}
