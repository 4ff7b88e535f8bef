package format

import "github.com/apiserverlog/apiserverlog/internal/limit"

// Stats counts what has been parsed.
type Stats struct {
	Entries          [FormCount]int64
	IncompleteBlocks int64
	Limits           map[limit.Name]int64
	// GuessedYear says that some entry's year came from outside the log.
	GuessedYear bool
}

// Count adds an entry. isPiece says that it was framed without its start or its end.
func (s *Stats) Count(parsed *Parsed, isPiece bool) {
	s.Entries[parsed.Form]++
	s.Reach(parsed.Limit)
	if parsed.YearIsGuessed {
		s.GuessedYear = true
	}
	if parsed.Block == nil {
		return
	}
	s.Reach(parsed.Block.Limit)
	if isPiece || parsed.Block.Incomplete {
		s.IncompleteBlocks++
	}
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
