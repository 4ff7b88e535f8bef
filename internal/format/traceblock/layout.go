package traceblock

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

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

// layoutKey is one key of a layout.
type layoutKey struct {
	name string
	// separator is ",name:", which comes between the value before and this key's value.
	separator    string
	allowsCommas bool
}

func compileLayouts(specs ...string) [][]layoutKey {
	compiled := make([][]layoutKey, len(specs))
	for i, spec := range specs {
		for _, word := range strings.Fields(spec) {
			name, allowsCommas := strings.CutSuffix(word, "*")
			key := layoutKey{name: name, separator: "," + name + ":", allowsCommas: allowsCommas}
			compiled[i] = append(compiled[i], key)
		}
	}
	return compiled
}

// splitByLayout splits text among the keys of the first layout that it fits.
func splitByLayout(text string) (Fields, bool) {
	var m layoutMatcher
	for _, layout := range layouts {
		firstKey := layout[0].separator[len(","):]
		rest, ok := strings.CutPrefix(text, firstKey)
		if !ok {
			continue
		}
		// A layout of one key would take all the fields of an unknown version as its value.
		if len(layout) == 1 && strings.Contains(rest, ",user-agent:") {
			continue
		}
		if m.fields == nil {
			m.fields = make(Fields, 0, min(len(layout), 1+strings.Count(text, ",")))
		}
		if m.matchLayout(layout, rest) {
			return m.fields, true
		}
	}
	return nil, false
}

// maxTries bounds the search through values that imitate keys.
const maxTries = 200

// layoutMatcher searches for a way to split text among a layout's keys, and backtracks when one fails.
type layoutMatcher struct {
	// fields are the fields of the keys that have been matched so far.
	fields Fields
	tries  int
	// requireUUID refuses any split whose audit id is neither empty nor a UUID.
	requireUUID bool
	// refusedID records that requireUUID has refused a split.
	refusedID bool
}

// matchLayout prefers a split whose audit id is a UUID, because the apiserver's own ids are,
// and a value may imitate the key. A client can choose any id, so any other split comes second.
func (m *layoutMatcher) matchLayout(layout []layoutKey, text string) bool {
	m.tries = 0
	m.requireUUID = true
	m.refusedID = false
	if m.match(layout, text) {
		return true
	}
	if !m.refusedID {
		return false
	}
	m.tries = 0
	m.requireUUID = false
	return m.match(layout, text)
}

// match splits text, which starts at the first key's value, among the keys.
func (m *layoutMatcher) match(keys []layoutKey, text string) bool {
	key := &keys[0]
	if len(keys) == 1 {
		if !key.allowsCommas && strings.Contains(text, ",") {
			return false
		}
		m.fields = append(m.fields, Field{key.name, text})
		return true
	}
	switch {
	case !key.allowsCommas:
		end := strings.IndexByte(text, ',')
		if end < 0 || !strings.HasPrefix(text[end:], keys[1].separator) {
			return false
		}
		return m.tryValue(keys, text, end)
	case key.name == "user-agent":
		// This is the value that most often holds text like a key, so it takes all that it can.
		return m.matchLongest(keys, text)
	default:
		return m.matchShortest(keys, text)
	}
}

// matchShortest gives the first key the shortest value with which the other keys match.
func (m *layoutMatcher) matchShortest(keys []layoutKey, text string) bool {
	from := 0
	for m.tries < maxTries {
		n := strings.Index(text[from:], keys[1].separator)
		if n < 0 {
			return false
		}
		if m.tryValue(keys, text, from+n) {
			return true
		}
		from += n + 1
	}
	return false
}

// matchLongest gives the first key the longest value with which the other keys match.
func (m *layoutMatcher) matchLongest(keys []layoutKey, text string) bool {
	end := len(text)
	for m.tries < maxTries {
		end = strings.LastIndex(text[:end], keys[1].separator)
		if end < 0 {
			return false
		}
		if m.tryValue(keys, text, end) {
			return true
		}
	}
	return false
}

// tryValue gives the first key text[:end], and matches the other keys against what
// follows the separator there. If they do not match, it takes the value back.
func (m *layoutMatcher) tryValue(keys []layoutKey, text string, end int) bool {
	m.tries++
	field := Field{keys[0].name, text[:end]}
	if m.requireUUID && field.Key == "audit-id" && field.Value != "" && !id.IsUUID(field.Value) {
		m.refusedID = true
		return false
	}
	m.fields = append(m.fields, field)
	if m.match(keys[1:], text[end+len(keys[1].separator):]) {
		return true
	}
	m.fields = m.fields[:len(m.fields)-1]
	return false
}
