package traceblock

import (
	"github.com/apiserverlog/apiserverlog/internal/limit"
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

// splitFields reads `key:value,key:value`. Nothing in it is escaped, so the key orders
// that the apiserver is known to print are tried before a split at anything like a key.
func splitFields(text string) Fields {
	if text == "" {
		return nil
	}
	if fields, ok := splitByLayout(text); ok {
		return fields
	}
	return splitAtAnyKey(text)
}

// splitAtAnyKey cuts text at every `,key:` whose key has not been seen yet. An error
// can hold any text, so it takes all the rest. Text that starts with no key is one field.
func splitAtAnyKey(text string) Fields {
	n := fieldKeyLen(text)
	if n == 0 {
		return Fields{{"fields", text}}
	}
	fields := Fields{{Key: text[:n]}}
	valueStart := n + len(":")
	for i := valueStart; i < len(text) && len(fields) < limit.Pairs; i++ {
		last := &fields[len(fields)-1]
		if isErrorKey(last.Key) {
			break
		}
		if text[i] != ',' {
			continue
		}
		afterComma := text[i+1:]
		key := afterComma[:fieldKeyLen(afterComma)]
		if key == "" {
			continue
		}
		if _, seen := fields.Lookup(key); seen {
			continue
		}
		last.Value = text[valueStart:i]
		fields = append(fields, Field{Key: key})
		valueStart = i + len(",") + len(key) + len(":")
	}
	fields[len(fields)-1].Value = text[valueStart:]
	return fields
}

func isErrorKey(key string) bool { return key == "err" || key == "error" }

// fieldKeyLen returns the length of the key in `key:...`, or 0. A key starts with a letter.
func fieldKeyLen(s string) int {
	const maxKeyLen = 63
	if s == "" || !isLetter(s[0]) {
		return 0
	}
	for i := 1; i < len(s) && i <= maxKeyLen; i++ {
		if s[i] == ':' {
			return i
		}
		if !isKeyByte(s[i]) {
			return 0
		}
	}
	return 0
}

func isKeyByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '-' || c == '.' || c == '_' }

func isLetter(c byte) bool { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') }
