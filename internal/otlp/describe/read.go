package describe

import "go.opentelemetry.io/collector/pdata/pcommon"

// TextOf returns an attribute, or "" if it is absent or of another type.
func TextOf(m pcommon.Map, key string) string {
	if value, ok := m.Get(key); ok {
		return value.Str()
	}
	return ""
}

// IntOf returns an attribute, or 0 if it is absent or of another type.
func IntOf(m pcommon.Map, key string) int64 {
	if value, ok := m.Get(key); ok {
		return value.Int()
	}
	return 0
}

// BoolOf returns an attribute, or false if it is absent or of another type.
func BoolOf(m pcommon.Map, key string) bool {
	value, ok := m.Get(key)
	return ok && value.Bool()
}
