package traceblock

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// Field is one key:value of a trace or step.
type Field struct{ Key, Value string }

// Fields are in the order printed.
type Fields []Field

// Get returns a key's value, or "".
func (fs Fields) Get(key string) string {
	value, _ := fs.Lookup(key)
	return value
}

// Lookup returns a key's value, and whether the key was printed.
func (fs Fields) Lookup(key string) (string, bool) {
	for _, f := range fs {
		if f.Key == key {
			return f.Value, true
		}
	}
	return "", false
}

// layouts are the key orders that the apiserver prints, longest first for each
// first key. Nothing is escaped, so only the order tells a key from a value
// that imitates one. A * marks a value that can hold commas.
var layouts = compileLayouts(
	"accept* audit-id* client api-group api-version name* subresource namespace protocol resource scope url* user-agent* verb",
	"accept* audit-id* client api-group* api-version* name* subresource* namespace* protocol resource* scope url* user-agent* verb",
	"accept* audit-id* client protocol resource* scope url* user-agent* verb",
	"url* user-agent* audit-id* client accept* protocol",
	"url* user-agent* client accept* protocol",
	"url* user-agent* client",
	"url*",
	"audit-id* key* resourceVersion resourceVersionMatch limit continue*",
	"audit-id* key* type group resource",
	"audit-id* key* type resource",
	"audit-id* key* group resource",
	"audit-id* key* resource-version",
	"audit-id* key* type",
	"audit-id* method url* protocol mediaType encoder*",
	"audit-id* type",
	"method url* protocol mediaType encoder*",
	"key* resourceVersion resourceVersionMatch limit continue*",
	"key* resourceVersion limit continue*",
)

type layoutKey struct {
	name      string
	separator string // ",name:"
	free      bool
}

func compileLayouts(specs ...string) [][]layoutKey {
	compiled := make([][]layoutKey, len(specs))
	for i, spec := range specs {
		for _, word := range strings.Fields(spec) {
			name, free := strings.CutSuffix(word, "*")
			compiled[i] = append(compiled[i], layoutKey{name, "," + name + ":", free})
		}
	}
	return compiled
}

// maxTries bounds the search through values that imitate keys.
const maxTries = 200

func splitFields(text string) Fields {
	if text == "" {
		return nil
	}
	var m layoutMatch
	for _, layout := range layouts {
		rest, ok := strings.CutPrefix(text, layout[0].separator[1:])
		// A layout of one key would swallow the fields of a version that we do not know.
		if !ok || len(layout) == 1 && strings.Contains(rest, ",user-agent:") {
			continue
		}
		if m.fields == nil {
			m.fields = make(Fields, 0, min(len(layout), 1+strings.Count(text, ",")))
		}
		// The apiserver's own audit id is likelier than one that a value imitates.
		for _, m.wantUUID = range [...]bool{true, false} {
			if m.tries, m.oddID = 0, false; m.match(layout, rest) {
				return m.fields
			}
			if !m.oddID {
				break
			}
		}
	}
	return splitAtAnyKey(text)
}

type layoutMatch struct {
	fields   Fields
	tries    int
	wantUUID bool
	oddID    bool // wantUUID turned a split down
}

// match splits text, which starts at the first key's value, among the keys.
func (m *layoutMatch) match(keys []layoutKey, text string) bool {
	key := keys[0]
	if len(keys) == 1 {
		if !key.free && strings.Contains(text, ",") {
			return false
		}
		m.fields = append(m.fields, Field{key.name, text})
		return true
	}
	separator := keys[1].separator
	try := func(end int) bool {
		if m.tries++; m.wantUUID && key.name == "audit-id" && end > 0 && !id.IsUUID(text[:end]) {
			m.oddID = true
			return false
		}
		m.fields = append(m.fields, Field{key.name, text[:end]})
		if m.match(keys[1:], text[end+len(separator):]) {
			return true
		}
		m.fields = m.fields[:len(m.fields)-1]
		return false
	}
	switch {
	case !key.free:
		end := strings.IndexByte(text, ',')
		return end >= 0 && strings.HasPrefix(text[end:], separator) && try(end)
	case key.name == "user-agent": // The value that is most often odd takes all that it can.
		for end := len(text); m.tries < maxTries; {
			if end = strings.LastIndex(text[:end], separator); end < 0 || try(end) {
				return end >= 0
			}
		}
	default:
		for from := 0; m.tries < maxTries; {
			n := strings.Index(text[from:], separator)
			if n < 0 || try(from+n) {
				return n >= 0
			}
			from += n + 1
		}
	}
	return false
}

// splitAtAnyKey cuts at every `,key:` that has not been seen yet. An error takes the rest.
func splitAtAnyKey(text string) Fields {
	n := fieldKeyLen(text)
	if n == 0 {
		return Fields{{"fields", text}}
	}
	fields := Fields{{Key: text[:n]}}
	start := n + 1
	for i := start; i < len(text) && len(fields) < limit.Pairs; i++ {
		last := &fields[len(fields)-1]
		if last.Key == "err" || last.Key == "error" {
			break
		}
		if text[i] != ',' {
			continue
		}
		if n := fieldKeyLen(text[i+1:]); n > 0 {
			key := text[i+1 : i+1+n]
			if _, seen := fields.Lookup(key); !seen {
				last.Value = text[start:i]
				fields, start = append(fields, Field{Key: key}), i+n+2
			}
		}
	}
	fields[len(fields)-1].Value = text[start:]
	return fields
}

// fieldKeyLen returns the length of the key in `key:...`, or 0.
func fieldKeyLen(s string) int {
	for i := 0; i < len(s) && i < 64; i++ {
		c := s[i]
		isLetter := (c|0x20)-'a' < 26
		switch {
		case c == ':':
			return i
		case !isLetter && (i == 0 || !isDigit(c) && c != '-' && c != '.' && c != '_'):
			return 0
		}
	}
	return 0
}
