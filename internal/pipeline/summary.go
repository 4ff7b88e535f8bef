package pipeline

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format"
)

// Summary is what a user should know about how the logs were read.
type Summary struct {
	Records int64
	// NotUnderstood counts the lines that passed on as plain text, and FirstNotUnderstood is the first of them.
	NotUnderstood      int64
	FirstNotUnderstood string
	IncompleteBlocks   int64
	LimitsReached      int64
	// GuessedYear says that some log showed no year.
	GuessedYear bool
	// Skipped lists the files of folders that were not text.
	Skipped []string
}

func (s *Summary) add(batch *Batch) {
	for _, count := range batch.Stats.Entries {
		s.Records += count
	}
	for _, count := range batch.Stats.Limits {
		s.LimitsReached += count
	}
	s.IncompleteBlocks += batch.Stats.IncompleteBlocks
	s.GuessedYear = s.GuessedYear || batch.Stats.GuessedYear
	if batch.Stats.Entries[format.FormUnknown] == 0 {
		return
	}
	for _, group := range batch.Groups {
		for i := range group.Entries {
			if group.Entries[i].Form == format.FormUnknown {
				s.addNotUnderstood(group.Entries[i].Message)
			}
		}
	}
}

func (s *Summary) addNotUnderstood(text string) {
	if s.NotUnderstood == 0 {
		s.FirstNotUnderstood, _, _ = strings.Cut(text, "\n")
	}
	s.NotUnderstood += int64(1 + strings.Count(text, "\n"))
}
