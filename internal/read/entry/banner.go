package entry

import (
	"bytes"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// parseBanner is envelope.FromBanner behind a quick test, which nearly every line fails.
func parseBanner(line string) (section envelope.Origin, ok bool) {
	head := line[:min(len(line), len("* ==> "))]
	if !strings.Contains(head, "==") {
		return envelope.Origin{}, false
	}
	return envelope.FromBanner(line)
}

// quotesBanner reports whether a line that reads as a banner is a line of a multi-line value whose tabs
// have been expanded or trimmed. Any other banner ends the value, because a section can end anywhere.
func (f *Framer) quotesBanner(l *envelope.Line) bool {
	origin := l.Origin.Within(f.currentSection())
	current := f.current(&origin)
	if current < 0 || f.open[current].expects != valueLine {
		return false
	}
	if l.Text[0] == ' ' {
		return true
	}
	text := f.open[current].joined
	lastLine := text[bytes.LastIndexByte(text, '\n')+1:]
	return len(lastLine) > 0 && lastLine[0] != '\t' && lastLine[0] != ' '
}

// addBanner starts or ends a section of a dump. No entry runs across a banner, and the banner is an entry itself.
func (f *Framer) addBanner(l *envelope.Line, section envelope.Origin) {
	f.finishAll()
	if section == (envelope.Origin{}) {
		section = f.currentSection() // A closing banner belongs to the section that it closes.
	}
	f.Banner = strings.Clone(l.Text)
	l.Origin = l.Origin.Within(section)
	f.begin(l, loneLine, "")
}

// currentSection returns the origin that the last banner names.
func (p *Position) currentSection() envelope.Origin {
	if p.sectionBanner != p.Banner {
		p.section, _ = envelope.FromBanner(p.Banner)
		p.sectionBanner = p.Banner
	}
	return p.section
}
