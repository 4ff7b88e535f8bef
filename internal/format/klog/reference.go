package klog

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// loggedPair is PairOf, except that it spells references to Kubernetes objects
// as the text format does, so that both formats give the same value.
func loggedPair(key string, value gjson.Result) Pair {
	if reference, ok := objectReference(value); ok {
		return Pair{Key: key, Value: reference}
	}
	if list, ok := objectReferences(value); ok {
		return Pair{Key: key, Value: list, JSON: true}
	}
	return PairOf(key, value)
}

// objectReference turns {"name":"a","namespace":"b"} into the text format's "b/a".
func objectReference(value gjson.Result) (string, bool) {
	if !strings.HasPrefix(value.Raw, `{"name":"`) {
		return "", false
	}
	var name, namespace string
	ok := true
	value.ForEach(func(key, member gjson.Result) bool {
		switch {
		case key.Str == "name":
			name = member.Str
		case key.Str == "namespace" && member.Type == gjson.String:
			namespace = member.Str
		default:
			ok = false
		}
		return ok
	})
	if namespace != "" {
		name = namespace + "/" + name
	}
	return name, ok
}

// objectReferences turns a list of references into the text format's JSON list of strings.
func objectReferences(value gjson.Result) (string, bool) {
	if !strings.HasPrefix(value.Raw, `[{"name":"`) {
		return "", false
	}
	var quoted []string
	for _, element := range value.Array() {
		reference, ok := objectReference(element)
		if !ok {
			return "", false
		}
		quoted = append(quoted, strconv.Quote(reference))
	}
	list := "[" + strings.Join(quoted, ",") + "]"
	return list, gjson.Valid(list)
}
