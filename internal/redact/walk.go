package redact

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/apiserverlog/apiserverlog/internal/redact/word"
)

// maxPreviewNames bounds the pseudonyms that the screens of a run that never ends can use up.
const maxPreviewNames = 20_000

// A field is known by its path, such as .Webhooks.Name. That only refines what is done to its text.
var (
	// nameField may hold nothing but a name, unlike a field that holds a sentence or one of some fixed words.
	nameField    = regexp.MustCompile(`(?i)(name|client|caller|user|agent|namespace|object|webhook|resource|group)s?$`)
	webhookField = regexp.MustCompile(`Webhooks?(\.Name)?$`)
)

// Copy returns a copy of some figures with every string redacted, in whatever field, so that a new field cannot be forgotten.
// The figures must hold no cycle.
func Copy[Figures any](r *Redactor, figures *Figures) *Figures {
	r.lock.Lock()
	defer r.lock.Unlock()
	return copyRedacted(r, figures)
}

// Preview is Copy for figures that are shown again and again. Past a bound, it gives new names no number.
func Preview[Figures any](r *Redactor, figures *Figures) *Figures {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.pseudonyms.isFull = len(r.pseudonyms.byName) >= maxPreviewNames
	defer func() { r.pseudonyms.isFull = false }()
	return copyRedacted(r, figures)
}

func copyRedacted[Figures any](r *Redactor, figures *Figures) *Figures {
	copied := new(*figures)
	value := reflect.ValueOf(copied).Elem()
	// What one text shows to be a name must also be replaced in the texts before it.
	r.auditIDs = map[string]bool{}
	rewrite(value, "", r.learnFrom)
	rewrite(value, "", func(text, field string) string { return r.redact(text, nameField.MatchString(field)) })
	return copied
}

// learnFrom returns the text as it is.
func (r *Redactor) learnFrom(text, field string) string {
	// Any other trace id is a hash of an entry, against which a reader could test a guess of the names in it.
	if strings.HasSuffix(field, ".AuditID") && uuid.MatchString(text) {
		r.auditIDs[text] = true
		r.auditIDs[strings.ReplaceAll(text, "-", "")] = true
	}
	if word.Length(text) == len(text) && !isKnown(text) && webhookField.MatchString(field) {
		r.names.addOnce(text, webhook)
	}
	for p := range r.pieces(text, false) {
		isCertain := p.kind == namespace || p.kind == account || p.kind == node
		if p.isPlaced && isCertain {
			r.names.addOnce(p.text, p.kind)
		}
	}
	return text
}

// rewrite changes each string in a value, which must be addressable. It copies all that the value refers to before it changes that.
func rewrite(value reflect.Value, field string, change func(text, field string) string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(change(value.String(), field))
	case reflect.Struct:
		rewriteFields(value, field, change)
	case reflect.Array:
		for i := range value.Len() {
			rewrite(value.Index(i), field, change)
		}
	case reflect.Slice:
		rewriteSlice(value, field, change)
	case reflect.Map:
		rewriteMap(value, field, change)
	case reflect.Pointer:
		if !value.IsNil() && value.Type() != reflect.TypeFor[*time.Location]() {
			value.Set(rewritten(value.Elem(), field, change).Addr())
		}
	case reflect.Interface:
		if !value.IsNil() {
			value.Set(rewritten(value.Elem(), field, change))
		}
	}
}

// rewritten returns a changed copy of a value.
func rewritten(value reflect.Value, field string, change func(text, field string) string) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	rewrite(copied, field, change)
	return copied
}

func rewriteFields(value reflect.Value, path string, change func(text, field string) string) {
	for i := range value.NumField() {
		// A method can show an unexported field, and reflection sets one only through its address.
		field := value.Field(i)
		settable := reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
		rewrite(settable, path+"."+value.Type().Field(i).Name, change)
	}
}

func rewriteSlice(value reflect.Value, field string, change func(text, field string) string) {
	if value.Len() == 0 {
		return
	}
	if value.Type().Elem().Kind() == reflect.Uint8 {
		value.SetBytes([]byte(change(string(value.Bytes()), field)))
		return
	}
	copied := reflect.MakeSlice(value.Type(), value.Len(), value.Len())
	reflect.Copy(copied, value)
	for i := range copied.Len() {
		rewrite(copied.Index(i), field, change)
	}
	value.Set(copied)
}

// rewriteMap goes in the order of the keys, so that each run numbers the pseudonyms alike.
func rewriteMap(value reflect.Value, field string, change func(text, field string) string) {
	if value.IsNil() {
		return
	}
	keys := value.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	copied := reflect.MakeMapWithSize(value.Type(), len(keys))
	for _, key := range keys {
		copied.SetMapIndex(rewritten(key, field, change), rewritten(value.MapIndex(key), field, change))
	}
	value.Set(copied)
}
