package follow

import (
	"encoding/json"
	"io"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// firstState returns what the text before the turn's mark has shown. A damaged state counts as none.
func (t *turn) firstState() read.State {
	mark := t.checkpoint.Mark
	var stored read.State
	err := json.Unmarshal(mark.State, &stored)
	if err == nil && stored.Clock.Valid() {
		return stored
	}
	state := read.State{Clock: t.lookAhead()}
	// A rotation can fall between the fragments of a line.
	state.Position.MidEntry = mark.Offset == 0 && t.mayStartMidEntry
	return state
}

// lookAhead searches the text after the mark for the file's year and zone. Most files show both at once.
func (t *turn) lookAhead() clock.Evidence {
	var ahead read.LookAhead
	text := t.peek(readBytes)
	done := ahead.Scan(text)
	if !done && len(text) == readBytes {
		ahead = read.LookAhead{}
		ahead.Scan(t.peek(read.LookAheadBytes))
	}
	return ahead.Evidence(t.written())
}

// peek returns up to n bytes from the mark on, or from the start of a compressed file.
// It ignores errors, because the turn meets them again.
func (t *turn) peek(n int) []byte {
	if !t.checkpoint.Compressed {
		unread := max(t.checkpoint.Stamp.Size-t.checkpoint.Mark.Offset, readBytes)
		text, _ := readAt(t.handle, t.checkpoint.Mark.Offset, int(min(int64(n), unread)))
		return text
	}
	unpacked, err := textOf(t.handle, true)
	if err != nil {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(unpacked, int64(n)))
	return text
}

// written returns when the file was last written, or the present if its time cannot be true.
func (t *turn) written() time.Time {
	modified := time.Unix(0, t.checkpoint.Stamp.Modified)
	if !clock.Plausible(modified) {
		return time.Now()
	}
	return modified
}
