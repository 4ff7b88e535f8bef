package follow

import (
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// stateKey holds a fileState among a file's attributes. fileconsumer keeps those
// by the file's fingerprint and stores them with its offset, so the state follows
// a file through rotations and restarts. The name is part of the stored format.
const stateKey = "apiserver.log.state"

// fileState is what the text before a file's offset has shown.
// It is stored in checkpoints: never rename a key.
type fileState struct {
	read.State
	// Head tells whether a path still holds the file that this state belongs to.
	Head digest `json:"head"`
}

// loadState returns the state among a file's attributes. A damaged state counts as none.
func loadState(attributes map[string]any) (state fileState, known bool) {
	encoded, _ := attributes[stateKey].(string)
	err := json.Unmarshal([]byte(encoded), &state)
	if err != nil || !state.Clock.Valid() {
		return fileState{}, false
	}
	return state, true
}

func (s *fileState) save(attributes map[string]any) {
	encoded, _ := json.Marshal(s) // Strings, numbers and bools cannot fail.
	attributes[stateKey] = string(encoded)
}

// firstState returns the state before the first chunk that is read of a file.
func firstState(c chunk, file snapshot) fileState {
	var state fileState
	state.Clock = lookAhead(c)
	if c.start > 0 {
		state.Head = digestOf(file.head)
		return state
	}
	state.Head = digestOf(c.runs[0])
	// A rotation can fall between the fragments of a line.
	state.Position.MidEntry = hasRotatedSibling(c.path)
	return state
}

// lookAhead searches a chunk, and the text after it, for the file's year and zone.
func lookAhead(c chunk) clock.Evidence {
	var ahead read.LookAhead
	budget := read.LookAheadBytes
	for _, run := range c.runs {
		done := ahead.Scan(run)
		budget -= len(run)
		if done || budget <= 0 {
			return ahead.Evidence(modTime(c.path))
		}
	}
	// A compressed file has no text at that offset, which costs only the search.
	ahead.Scan(readAt(c.path, c.end, budget))
	return ahead.Evidence(modTime(c.path))
}

// readAt returns up to n bytes from an offset of a file, and none if the file has been rotated away.
func readAt(path string, offset int64, n int) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, offset, int64(n)))
	return text
}

// modTime returns when a file was last written, or the present if it has been rotated away.
func modTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil || !clock.Plausible(info.ModTime()) {
		return time.Now()
	}
	return info.ModTime()
}
