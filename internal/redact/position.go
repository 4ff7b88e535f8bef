package redact

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/redact/word"
)

// position is what stands around a word.
type position struct {
	// previous is the word before, and beforePrevious the one before that.
	previous       piece
	beforePrevious piece
	// gap is the punctuation since the previous word, without backslashes.
	gap string
	// followsFlag says that the previous word is a command's flag.
	followsFlag bool
	// rest is the text after the word.
	rest string
}

// nameKeys are the ends of the keys whose values are names. The first that fits counts.
var nameKeys = []struct {
	end  string
	kind kind
}{
	{"namespace", namespace}, {"username", user}, {"user", user}, {"apigroup", apiGroup}, {"group", group}, {"groups", group},
	{"nodename", node}, {"node", node}, {"hostname", host}, {"servername", host}, {"host", host},
	{"webhook", webhook}, {"account", account}, {"agent", client},
	{"name", object}, {"pod", object}, {"service", object}, {"object", object}, {"binding", object}, {"cluster", object},
}

// certificateKeys start the parts of a certificate's subject.
var certificateKeys = setOf(`CN O OU L ST`)

// expectedKind returns what a word in this position names, or harmless if the position does not say.
func (p *position) expectedKind() kind {
	switch p.gap {
	case "/":
		return p.kindInPath()
	case "://", "@":
		return host
	case ":":
		return p.kindAfterColon()
	case `=`, `="`, `=[`, `=["`, `:"`, `: "`, `:[`, `":"`, `": "`, `":["`, `='`:
		return kindOfKey(p.previous.text)
	case ` "`, ` '`:
		return p.kindInQuotes()
	case " ":
		return p.kindAfterSpace()
	}
	return harmless
}

// kindAfterSpace reads commands, and the errors of a DNS lookup.
func (p *position) kindAfterSpace() kind {
	switch {
	case p.followsFlag && p.previous.text == "n":
		return namespace
	case p.followsFlag:
		return kindOfKey(p.previous.text)
	case p.previous.text == "lookup" && (strings.HasPrefix(p.rest, " on ") || strings.HasPrefix(p.rest, ": no such")):
		return host
	}
	return harmless
}

// kindInPath reads URLs, etcd's keys and references such as namespace/name.
func (p *position) kindInPath() kind {
	switch {
	case p.previous.text == "namespaces":
		return namespace
	case p.previous.text == "nodes" || p.previous.text == "minions":
		return node
	case p.previous.text == "apis":
		return apiGroup
	case p.previous.kind == folder:
		return other
	case builtInResources[p.previous.text], builtInNamespaces[p.previous.text], p.previous.kind != harmless:
		return object
	}
	return harmless
}

func (p *position) kindAfterColon() kind {
	switch {
	case p.previous.text == "serviceaccount" || p.previous.text == "serviceaccounts":
		return namespace
	case p.beforePrevious.text == "serviceaccount":
		return account
	}
	return kindOfKey(p.previous.text)
}

// kindInQuotes reads messages such as: configmaps "x" not found.
func (p *position) kindInQuotes() kind {
	isOneWord := p.rest != "" && strings.IndexByte(`"'\/`, p.rest[0]) >= 0
	if !isOneWord {
		return harmless
	}
	noun := strings.ToLower(p.previous.text)
	singular := strings.TrimSuffix(noun, "s")
	switch {
	case kindOfKey(singular) != harmless:
		return kindOfKey(singular)
	case builtInResources[singular+"s"], strings.Contains(noun, "."), p.previous.kind != harmless:
		return object
	}
	return harmless
}

func kindOfKey(key string) kind {
	if certificateKeys[key] {
		return user
	}
	key = strings.ToLower(key)
	for _, known := range nameKeys {
		if strings.HasSuffix(key, known.end) {
			return known.kind
		}
	}
	return harmless
}

// label returns what a sentence calls the word, as in "webhook x", or harmless.
func (p *position) label() kind {
	noun := kind(strings.ToLower(p.previous.text))
	if p.gap == " " && (noun == webhook || noun == namespace || noun == user || noun == client) {
		return noun
	}
	return harmless
}

// isSetApart reports whether the word stands as a name does, and not as part of a sentence or as a key:
// in a path, or alone in quotes or brackets.
func (p *position) isSetApart() bool {
	rest := strings.TrimLeft(p.rest, `\`)
	switch {
	case p.isKey():
		return false
	case strings.HasSuffix(p.gap, "/"), strings.HasPrefix(rest, "/"):
		return true
	case strings.HasSuffix(p.gap, `"`):
		return strings.HasPrefix(rest, `"`)
	}
	return strings.HasSuffix(p.gap, "(") && strings.HasPrefix(rest, ")")
}

// isKey reports whether the word is the key of a value.
func (p *position) isKey() bool {
	rest := strings.TrimLeft(p.rest, `\`)
	return strings.HasPrefix(rest, `":`) || strings.HasPrefix(rest, "=")
}

// isInOwnSentence reports whether the word is counted, or has a neighbour that it has in one of this program's sentences.
// A name that is filled into a sentence has neither.
func (p *position) isInOwnSentence(w string) bool {
	if p.gap == " " && (isOwnPair(p.previous.text, w) || isCount(p.previous.text)) {
		return true
	}
	after, isSpaced := strings.CutPrefix(p.rest, " ")
	return isSpaced && isOwnPair(w, after[:word.Length(after)])
}

func isCount(w string) bool { return w != "" && strings.Trim(w, "0123456789") == "" }

// isCut reports whether the mark of a cut touches the word.
func (p *position) isCut() bool {
	const punctuation = word.Joiners + ":@"
	return strings.HasSuffix(strings.TrimRight(p.gap, punctuation), "…") || strings.HasPrefix(strings.TrimLeft(p.rest, punctuation), "…")
}

// followsAuditIDKey knows the keys of the audit log, of HTTP lines, of Trace blocks and of this program's flags.
func (p *position) followsAuditIDKey() bool {
	return strings.EqualFold(p.previous.text, "auditID") || strings.EqualFold(p.previous.text, "audit-id")
}
