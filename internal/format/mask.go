package format

import (
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
)

// maskTokens parses the entry again if a URL in it has a token, so that no field is left with one.
// Ids are derived from the entry as it was logged, so what they need of that is kept apart.
func (p *Parser) maskTokens() {
	masked, changed := apiurl.MaskTokens(p.parsed.Text)
	if !changed {
		return
	}
	logged := p.parsed
	unmasked := unmaskedOf(&logged)
	objects := slices.Clone(p.audit.Objects)

	p.parsed = Parsed{Text: masked, Message: masked}
	p.parsed.Form = p.parse(masked)
	p.parsed.Rewritten = true
	p.parsed.Unmasked = unmasked
	p.parsed.Withheld = logged.Withheld
	p.parsed.Incomplete = logged.Incomplete
	p.parsed.Limit = logged.Limit
	if logged.Audit != nil {
		p.audit.Objects = objects // Whoever asks for the objects gets them as they are.
	}
}

func unmaskedOf(logged *Parsed) string {
	switch {
	case logged.Block != nil:
		return logged.Block.Text
	case logged.HTTP != nil:
		return logged.HTTP.Target.Query
	case logged.Audit != nil:
		return logged.Audit.Target.Query
	}
	return ""
}
