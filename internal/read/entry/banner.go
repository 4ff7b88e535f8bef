package entry

import (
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
