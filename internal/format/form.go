package format

import "github.com/apiserverlog/apiserverlog/internal/limit"

// Form is the kind of text that an entry turned out to be.
type Form uint8

// The forms. FormCount is their number.
const (
	FormUnknown Form = iota
	FormText
	FormStructured
	FormJSON
	FormBlock
	FormRequest
	FormAudit
	FormDump
	FormOther
	FormCount
)

// String returns the form's name in telemetry.
func (f Form) String() string {
	return [...]string{"unknown", "text", "structured", "json", "block", "request", "audit", "dump", "other"}[f]
}

// Stats counts what has been parsed.
type Stats struct {
	Entries          [FormCount]int64
	IncompleteBlocks int64
	Limits           map[limit.Name]int64
	// GuessedYear says that some record's year came from outside the log.
	GuessedYear bool
}

// Reach counts an entry that reached a limit, if it did.
func (s *Stats) Reach(reached limit.Name) {
	if reached == limit.None {
		return
	}
	if s.Limits == nil {
		s.Limits = map[limit.Name]int64{}
	}
	s.Limits[reached]++
}
