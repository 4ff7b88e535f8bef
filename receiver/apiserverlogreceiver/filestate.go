package apiserverlogreceiver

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
	Head digest `json:"head"`
}

func loadState(attributes map[string]any) (state fileState, ok bool) {
	encoded, _ := attributes[stateKey].(string)
	if json.Unmarshal([]byte(encoded), &state) != nil || !state.Clock.Valid() {
		return fileState{}, false
	}
	return state, true
}

func (s *fileState) save(attributes map[string]any) {
	encoded, _ := json.Marshal(s) // Strings, numbers and bools cannot fail.
	attributes[stateKey] = string(encoded)
}

// lookAhead searches the first runs of a file, and the text after them, for its year and zone.
func lookAhead(path string, runs [][]byte, end int64) clock.Evidence {
	var lookout read.LookAhead
	searched, done := 0, false
	for i := 0; i < len(runs) && searched < read.LookAheadBytes && !done; i++ {
		searched, done = searched+len(runs[i]), lookout.Scan(runs[i])
	}
	// A compressed file has no text at that offset, which costs only the search.
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if !done {
			rest, _ := io.ReadAll(io.NewSectionReader(file, end, int64(max(read.LookAheadBytes-searched, 0))))
			lookout.Scan(rest)
		}
	}
	return lookout.Evidence(modified(path))
}

// modified falls back on the present for a file that has been rotated away.
func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil && clock.Plausible(info.ModTime()) {
		return info.ModTime()
	}
	return time.Now()
}
