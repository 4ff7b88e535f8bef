package redact

import (
	"cmp"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/apiserverlog/apiserverlog/internal/redact/word"
)

// shortestDistinctFigure is the length from which a name that looks like a number is unlikely to be one.
const shortestDistinctFigure = 5

var (
	// privateParameter matches the parameters of a URL whose every word the client chose.
	privateParameter = regexp.MustCompile(`(?:labelSelector|command|container)=((?:[^&\s"\\]|\\+x)+)`)
	// qualified matches a word that is judged in two parts: a version before its build, or before its API group.
	qualified = regexp.MustCompile(`^(?:(v\d+\.\d+\.\d+)-|(v\d+(?:(?:alpha|beta)\d)?)\.[a-z])`)
)

// piece is a word, a name of several words, or the punctuation between them.
type piece struct {
	text string
	kind kind
	// isPlaced says that the piece's position shows it to be a name.
	isPlaced bool
}

// scanner cuts one text into pieces, and decides which are names.
type scanner struct {
	*Redactor
	position
	// isName says that the text is a field that may hold nothing but a name.
	isName bool
	// isPrivate says that every word of the text is a name.
	isPrivate bool
}

// pieces returns all of a text, decoded.
func (r *Redactor) pieces(text string, isName bool) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		done := 0
		// Parameters are found first, because decoding hides where they end.
		for _, match := range privateParameter.FindAllStringSubmatchIndex(text, -1) {
			before := scanner{Redactor: r}
			value := scanner{Redactor: r, isPrivate: true}
			if !before.scan(text[done:match[2]], yield) || !value.scan(text[match[2]:match[3]], yield) {
				return
			}
			done = match[3]
		}
		rest := scanner{Redactor: r, isName: isName}
		rest.scan(text[done:], yield)
	}
}

func (s *scanner) scan(text string, yield func(piece) bool) (more bool) {
	const longestGap = 16
	for text = unescape(text); text != ""; {
		p, isWord := s.next(text)
		text = text[len(p.text):]
		if isWord {
			s.position = position{previous: p, beforePrevious: s.previous, followsFlag: strings.HasSuffix(s.gap, "-")}
		} else if p.text != `\` {
			s.gap = s.gap[max(len(s.gap)-longestGap, 0):] + p.text
		}
		if !yield(p) {
			return false
		}
	}
	return true
}

// next returns the piece that text starts with.
func (s *scanner) next(text string) (p piece, isWord bool) {
	length := word.Length(text)
	// A path or an IPv6 address can start with punctuation, but not in the middle of another.
	if length > 0 || s.gap != "" || s.previous.text == "" {
		if found := s.severalWordsAt(text); found.text != "" {
			return found, true
		}
	}
	if length == 0 {
		return piece{text: punctuationAt(text)}, false
	}
	w := s.firstPart(text[:length])
	s.rest = text[len(w):]
	return s.judge(w), true
}

func punctuationAt(text string) string {
	if len(text) > 1 && text[0] == '\\' && strings.IndexByte(`nrt`, text[1]) >= 0 {
		return text[:2]
	}
	_, size := utf8.DecodeRuneInString(text)
	return text[:size]
}

func (s *scanner) severalWordsAt(text string) piece {
	if found := s.names.phraseAt(text); found.text != "" {
		return found
	}
	if strings.HasPrefix(text, "system:") {
		name := word.SystemName.FindString(text)
		if isListed(name) && word.Length(strings.TrimPrefix(text[len(name):], ":")) == 0 {
			return piece{text: name}
		}
	}
	return patternAt(text)
}

// firstPart keeps a version or a resource apart from what qualifies it, so that each has its own pseudonym or stays.
func (s *scanner) firstPart(w string) string {
	first, rest, hasDot := strings.Cut(w, ".")
	if !hasDot || isKnown(w) {
		return w
	}
	if s.names.kinds[rest] == apiGroup {
		return first
	}
	if parts := qualified.FindStringSubmatch(w); parts != nil && s.names.kinds[w] == harmless {
		return parts[1] + parts[2]
	}
	return w
}

func (s *scanner) judge(w string) piece {
	if s.isCut() {
		return piece{text: w, kind: fragment}
	}
	if s.auditIDs[w] || (s.followsAuditIDKey() && uuid.MatchString(w)) {
		return piece{text: w}
	}
	learnt := s.names.kinds[w]
	expected := s.expectedKind()
	if s.isPrivate {
		expected = other
	}
	switch {
	case expected != harmless && s.isPrivateAs(w, expected):
		return piece{text: w, kind: cmp.Or(learnt, labelAs(w, expected)), isPlaced: true}
	case learnt != harmless && s.showsAsName(w, learnt):
		return piece{text: w, kind: learnt}
	case isKnown(w):
		return piece{text: w}
	}
	return piece{text: w, kind: cmp.Or(s.label(), kindByShape(w))}
}

// isPrivateAs reports whether a word that stands where a name does must be replaced.
func (s *scanner) isPrivateAs(w string, expected kind) bool {
	if s.followsFlag && isOwnPair(s.previous.text, w) {
		return false // A sentence speaks of the flag.
	}
	if expected == namespace {
		isSubresource := s.gap == "/" && (w == "status" || w == "finalize") && !strings.HasPrefix(s.rest, "/")
		return !builtInNamespaces[w] && !isSubresource
	}
	isPort := s.gap == ":" && len(w) <= len("65535") && isFigure(w)
	isDuration := isFigure(w) && strings.HasSuffix(w, "s")
	return !isPort && !isDuration && !isPublic(w)
}

// labelAs trusts a word's shape more than a position that says only that some name stands there.
func labelAs(w string, expected kind) kind {
	if (expected == object || expected == other) && kindByShape(w) == id {
		return id
	}
	return expected
}

// showsAsName reports whether a word that is known as a name is meant as that here. The report's own
// sentences must stay whole in a cluster that has a namespace "slow", and URLs in one that has a namespace "apps".
func (s *scanner) showsAsName(w string, learnt kind) bool {
	isAlone := s.previous.text == "" && s.gap == "" && s.rest == ""
	isOrdinary := isOwn(w) || calendarWords[w] || (learnt == folder && isListed(w))
	isShortFigure := isFigure(w) && len(w) < shortestDistinctFigure
	switch {
	case wellKnown[w], builtInResources[w], shortGroups[w], version.MatchString(w):
		return false
	case !isOrdinary && !isShortFigure:
		return true
	case isAlone:
		return s.isName // Any other field holds one of some fixed words, such as a cause.
	case s.isSetApart():
		return true
	case isShortFigure, learnt == object, learnt == folder:
		return false // A sentence gives an object with its namespace or in quotes.
	}
	return !s.isKey() && !s.isInOwnSentence(w)
}
