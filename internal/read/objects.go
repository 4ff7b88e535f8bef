package read

import (
	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

// WithoutAuditObjects takes the objects of audit events out of a batch that is to travel unparsed.
// It reuses the batch's memory. The result may have no entries.
func (b Batch) WithoutAuditObjects() Batch {
	var parser format.Parser
	groups := b.Groups[:0]
	for _, group := range b.Groups {
		entries := group.Entries[:0]
		for i := range group.Entries {
			e := &group.Entries[i]
			remains := e.Withhold()
			if remains {
				removeObjects(e, &parser)
				entries = append(entries, *e)
			}
		}
		if len(entries) > 0 {
			group.Entries = entries
			groups = append(groups, group)
		}
	}
	b.Groups = groups
	return b
}

func removeObjects(e *entry.Entry, parser *format.Parser) {
	if !audit.MayHoldValues(e.Text) {
		return
	}
	parsed := parser.ParseForObjects(e.Text)
	e.Text = parsed.WithoutAuditObjects()
	if parsed.Withheld > 0 {
		e.Withheld = parsed.Withheld
		e.Limit = parsed.Limit
		e.Incomplete = e.Incomplete || parsed.Incomplete
	}
}
