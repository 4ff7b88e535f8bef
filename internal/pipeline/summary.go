package pipeline

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

// Summary is what a user should know about how the logs were read.
type Summary struct {
	Records int64
	// NotUnderstood counts the lines that passed on as plain text, and FirstNotUnderstood is the first of them.
	NotUnderstood      int64
	FirstNotUnderstood string
	IncompleteBlocks   int64
	LimitsReached      int64
	// Withheld counts the records that lack bytes which may be part of an audit event's objects.
	Withheld int64
	// GuessedYear says that some log showed no year.
	GuessedYear bool
	// Skipped lists the files of folders that were not text.
	Skipped []string
}

func (s *Summary) add(batch *Batch) {
	for _, count := range batch.Stats.Entries {
		s.Records += count
	}
	for name, count := range batch.Stats.Limits {
		if name == limit.AuditObjects {
			s.Withheld += count
		} else {
			s.LimitsReached += count
		}
	}
	s.IncompleteBlocks += batch.Stats.IncompleteBlocks
	s.GuessedYear = s.GuessedYear || batch.Stats.GuessedYear
	if batch.Stats.Entries[format.FormUnknown] == 0 {
		return
	}
	for _, group := range batch.Groups {
		for i := range group.Entries {
			e := &group.Entries[i]
			isWithheld := e.Withheld > 0 || e.Raw.Withheld > 0
			// Even where the objects are kept in the records, they are not quoted in a notice.
			mayHoldObjects := e.Raw.AuditPiece != entry.NoAuditPiece
			if e.Form == format.FormUnknown && !isWithheld && !mayHoldObjects {
				s.addNotUnderstood(e.Message)
			}
		}
	}
}

func (s *Summary) addNotUnderstood(text string) {
	if s.NotUnderstood == 0 {
		first, _, _ := strings.Cut(text, "\n")
		s.FirstNotUnderstood, _ = audit.Withhold(first)
	}
	s.NotUnderstood += int64(1 + strings.Count(text, "\n"))
}
