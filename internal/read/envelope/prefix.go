package envelope

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
)

// MaxPrefix is how far into a line an entry may start.
const MaxPrefix = 512

// PrefixLen finds any other wrapper by what follows it: a klog header, a line
// of a block or a JSON entry. It returns 0 if there is none.
func PrefixLen(line string) int {
	for i := 1; i < len(line) && i <= MaxPrefix; i++ {
		switch before := line[i-1]; {
		case before == '"' && i > 1 && strings.IndexByte("={", line[i-2]) >= 0:
			return 0 // What follows is a value of this line's own.
		case (before|0x20)-'a' < 26 || before-'0' <= 9 || before == '"':
			continue
		}
		if _, _, inBlock := traceblock.CutNumber(line[i:]); inBlock || klog.IsHeader(line[i:]) || StartsJSONEntry(line[i:]) {
			return i
		}
	}
	return 0
}

// StartsJSONEntry reports whether s starts as klog, zap or the audit log start a line.
func StartsJSONEntry(s string) bool {
	return strings.HasPrefix(s, `{"ts":`) || strings.HasPrefix(s, `{"level":"`) || strings.HasPrefix(s, `{"kind":"Event",`)
}

// CutPrefix takes n bytes of an unknown wrapper off the line, and reads what it can from them.
func (l *Line) CutPrefix(n int) {
	prefix := l.Text[:n]
	l.Text = l.Text[n:]
	var words []string
	for word := range strings.FieldsSeq(prefix) {
		if stamp, _, ok := cutTimestamp(word); ok && ParseTime(stamp) != 0 {
			l.Time = ParseTime(stamp)
		} else if strings.Trim(word, "*|>-│") != "" {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return
	}
	if origin, ok := sternOrigin(words); ok {
		l.Origin = origin
		return
	}
	l.Prefix += prefix
	// docker compose and `grep -H` start with a service's or file's name. grep ends it with - on a line of context.
	name, _, _ := strings.Cut(words[0], ":")
	if strings.HasSuffix(words[0], "-") {
		name = strings.TrimRight(name, "-0123456789")
	}
	if origin := originIn(name, words); origin != (Origin{}) {
		l.Origin = origin
	}
	if l.Origin.Writer == "" && len(words) == 1 && name != "" && (name[0]|0x20)-'a' < 26 && strings.ContainsAny(name, "-./_") {
		l.Origin.Writer = name
	}
}

// originIn looks for a component's name where a program would put it, and prose would not.
func originIn(name string, words []string) Origin {
	last := words[len(words)-1]
	switch unit, _, hasPID := strings.Cut(last, "["); {
	case len(words) == 1 && strings.Contains(name, "/"):
		return FromPath(name)
	case len(words) == 1:
		return Origin{Service: componentIn(name)}
	case hasPID && strings.HasSuffix(last, "]:") && isWord(unit): // journalctl's other time formats
		return Origin{Service: ServiceOfUnit(unit), Host: words[len(words)-2], Writer: last}
	case strings.HasPrefix(words[0], "<") && strings.HasSuffix(words[0], ">1") && len(words) >= 3: // RFC 5424, less its time
		return Origin{Service: ServiceOfUnit(words[2]), Host: words[1]}
	}
	return Origin{}
}

// sternOrigin reads `[namespace] pod container`. A pod's name has a dash, which prose seldom has.
func sternOrigin(words []string) (Origin, bool) {
	if len(words) == 2 {
		words = []string{"", words[0], words[1]}
	}
	if len(words) != 3 || words[0] != "" && !isName(words[0]) || !isName(words[1]) || !isName(words[2]) {
		return Origin{}, false
	}
	startsWithLetters := words[1][0]-'a' < 26 && words[2][0]-'a' < 26
	return InContainer(words[0], words[1], words[2]), startsWithLetters && strings.Contains(words[1], "-")
}

// LikePrefix returns the length of the start of line that differs from prefix only in its numbers, or 0.
func LikePrefix(line, prefix string) int {
	const digits = "0123456789"
	rest := line
	for prefix != "" {
		switch {
		case rest == "" && strings.TrimSpace(prefix) == "":
			return len(line) // An empty line, whose prefix lost its last space.
		case rest == "":
			return 0
		case rest[0]-'0' <= 9 && prefix[0]-'0' <= 9:
			rest, prefix = strings.TrimLeft(rest, digits), strings.TrimLeft(prefix, digits)
		case rest[0] == prefix[0], rest[0] == '-' && prefix[0] == ':': // grep marks context with -.
			rest, prefix = rest[1:], prefix[1:]
		default:
			return 0
		}
	}
	return len(line) - len(rest)
}
