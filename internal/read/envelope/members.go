package envelope

import "github.com/tidwall/gjson"

// members holds the members of a JSON object by their keys.
type members map[string]gjson.Result

func (m members) has(key string) bool { return m[key].Exists() }

func (m members) hasAny(keys ...string) bool {
	for _, key := range keys {
		if m.has(key) {
			return true
		}
	}
	return false
}

// text returns a member, and whether it is a string.
func (m members) text(key string) (string, bool) {
	return m[key].Str, m[key].Type == gjson.String
}

// list returns the array in which an export holds its records, or the zero Result.
func (m members) list() gjson.Result {
	for _, key := range listKeys {
		if m[key].IsArray() {
			return m[key]
		}
	}
	return gjson.Result{}
}
