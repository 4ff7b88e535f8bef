package audit

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

// The apiserver repeats an object's values in two places outside an event's objects. An annotation
// holds the patch of each mutating webhook:
//
//	"patch.webhook.admission.k8s.io/round_0_index_0":"{\"configuration\":\"c\",\"webhook\":\"w\",\"patch\":[{\"op\":\"add\",...
//
// And the status of a patch that cannot be decoded quotes the whole patched object, at any audit level:
//
//	"message":" \"\" is invalid: patch: Invalid value: \"{\\\"data\\\":{...}}\": strict decoding error: ..."

const (
	// PatchAnnotation starts the key of an annotation that holds a webhook's patch.
	PatchAnnotation = "patch.webhook.admission.k8s.io/"
	// patchEnd ends the value of such an annotation, and quotedPatchEnd is how an event spells that.
	patchEnd       = `"patchType":"JSONPatch"}`
	quotedPatchEnd = `\"patchType\":\"JSONPatch\"}`

	invalidValue = "Invalid value: "
	invalidPatch = "patch: " + invalidValue
	quotedMask   = `"` + apiurl.Mask + `"`
)

// QuotesValues reports whether the event may repeat values of an object outside its objects.
func (e *Event) QuotesValues() bool {
	for i := range e.Other {
		key, isAnnotation := strings.CutPrefix(e.Other[i].Key, "annotations.")
		if isAnnotation && isPatch(key, e.Other[i].Value) {
			return true
		}
	}
	return strings.Contains(e.StatusMessage, invalidPatch)
}

// isPatch also knows a patch by its end, in case the annotation's start is lost.
func isPatch(key, value string) bool {
	return strings.HasPrefix(key, PatchAnnotation) || strings.HasSuffix(value, patchEnd)
}

// MaskValues returns the text of an event that Parse has accepted, with a mask for each value that it repeats.
func MaskValues(text string) string {
	return rewriteMembers(gjson.Parse(text), func(key string, value gjson.Result) string {
		switch key {
		case "annotations":
			return rewriteMembers(value, maskAnnotation)
		case "responseStatus":
			return rewriteMembers(value, maskStatus)
		}
		return value.Raw
	})
}

// rewriteMembers returns an object or an array with each of its values replaced by the JSON that rewrite returns.
func rewriteMembers(container gjson.Result, rewrite func(key string, value gjson.Result) string) string {
	if container.Type != gjson.JSON {
		return container.Raw
	}
	isArray := container.IsArray()
	var parts []string
	container.ForEach(func(key, value gjson.Result) bool {
		part := rewrite(key.Str, value)
		if !isArray {
			part = key.Raw + ":" + part
		}
		parts = append(parts, part)
		return true
	})
	if isArray {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func maskAnnotation(key string, value gjson.Result) string {
	if !isPatch(key, value.Str) {
		return value.Raw
	}
	return quote(maskPatch(value.Str))
}

// maskPatch keeps only what is known to hold no value. It also reads a patch whose end a Trimmer has cut off.
func maskPatch(annotation string) string {
	isDamaged := strings.HasSuffix(annotation, patchEnd) && !jsontext.TooDeep(annotation) && !gjson.Valid(annotation)
	if isDamaged || !strings.HasPrefix(annotation, "{") {
		return apiurl.Mask
	}
	return rewriteMembers(gjson.Parse(annotation), func(key string, value gjson.Result) string {
		if key == "patch" && value.IsArray() {
			return rewriteMembers(value, maskOperation)
		}
		return textOrMask(value, key == "configuration" || key == "webhook" || key == "patchType")
	})
}

func maskOperation(_ string, operation gjson.Result) string {
	if !operation.IsObject() {
		return quotedMask
	}
	return rewriteMembers(operation, func(key string, value gjson.Result) string {
		return textOrMask(value, key == "op" || key == "path" || key == "from")
	})
}

func textOrMask(value gjson.Result, isKept bool) string {
	if isKept && value.Type == gjson.String {
		return quote(value.Str)
	}
	return quotedMask
}

// maskStatus masks the object in a status's message, and in the messages of its causes.
func maskStatus(key string, value gjson.Result) string {
	if key == "message" {
		return quote(maskInvalidValue(value.Str))
	}
	// An element of the causes has no key. An event that fits its shape nests no deeper.
	if key == "details" || key == "causes" || key == "" {
		return rewriteMembers(value, maskStatus)
	}
	return value.Raw
}

func maskInvalidValue(message string) string {
	before, value, found := strings.Cut(message, invalidValue)
	if !found {
		return message
	}
	reason := ""
	if strings.HasPrefix(value, `"`) {
		length := jsontext.QuotedLen(value)
		if length > 0 {
			reason = value[length:]
		}
	}
	return before + invalidValue + quotedMask + reason
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return string(quoted)
}

// maskCopy masks a patch or a message that a shipper has copied out of an event, and reports whether text is one.
func maskCopy(text string) (masked string, isCopy bool) {
	if strings.HasPrefix(text, `{"configuration":`) && strings.Contains(text, `"patch":`) {
		return maskPatch(text), true
	}
	isMessage := strings.HasPrefix(strings.TrimSpace(text), `"" is invalid: `+invalidPatch)
	isCause := strings.HasPrefix(text, invalidValue+`"{`) || strings.HasPrefix(text, invalidValue+`"map[`)
	if isMessage || isCause {
		return maskInvalidValue(text), true
	}
	return text, false
}

// IndexOfValues returns where text that is not read as an event may start to repeat an object's values, or -1.
func IndexOfValues(text string) int {
	first := strings.Index(text, PatchAnnotation)
	for from := 0; ; {
		n := strings.Index(text[from:], invalidValue)
		if n < 0 {
			return first
		}
		from += n + len(invalidValue)
		value := strings.TrimLeft(text[from:], quoting)
		if strings.HasPrefix(value, "{") || strings.HasPrefix(value, "map[") {
			return earlier(first, from)
		}
	}
}
