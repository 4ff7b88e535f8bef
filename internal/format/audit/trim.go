package audit

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

// These bound what a Trimmer keeps. A client chooses the length of its URI, and can choose the number of its groups.
const (
	maxStringBytes = 4 << 10
	maxMemberBytes = 64 << 10
	maxKeptBytes   = 512 << 10
)

// members are the keys of an event, less its objects. A Trimmer keeps no others,
// so that text in which it has lost its place cannot pass for the event's own.
var members = [...]string{
	"kind", "apiVersion", "level", "auditID", "stage", "requestURI", "verb", "user", "impersonatedUser",
	"authenticationMetadata", "sourceIPs", "userAgent", "objectRef", "responseStatus", "timestamp",
	"requestReceivedTimestamp", "stageTimestamp", "annotations",
}

// IsMember reports whether an event has a member of that name, other than its objects.
func IsMember(key string) bool { return slices.Contains(members[:], key) }

// Trimmer reads an event of any size piece by piece, in bounded memory. It skips the objects and
// shortens long strings. The first piece must start with the event's opening brace.
// It is stored in checkpoints: never rename a key.
type Trimmer struct {
	// Kept holds the whole members that were kept, each after a comma. Member is the one being read.
	Kept   []byte `json:"kept,omitempty"`
	Member []byte `json:"member,omitempty"`
	// Size counts all the bytes that were written.
	Size  int `json:"size"`
	Depth int `json:"depth"`

	InString bool `json:"in_string,omitempty"`
	// StringSize counts what was kept of the current string, and Clipped says that no more of it is.
	StringSize int  `json:"string_size,omitempty"`
	Clipped    bool `json:"clipped,omitempty"`
	// AfterBackslash says that the next byte is escaped. HexDigits counts those that a \u still needs.
	AfterBackslash bool `json:"after_backslash,omitempty"`
	HexDigits      int  `json:"hex_digits,omitempty"`

	// InValue says that the member's key has been read, and Skipping that the member is left out.
	InValue  bool `json:"in_value,omitempty"`
	Skipping bool `json:"skipping,omitempty"`
	// PassedObject and HasTime say that an object, and the stage's time, have been read.
	PassedObject bool `json:"passed_object,omitempty"`
	HasTime      bool `json:"has_time,omitempty"`

	// A splice (shape.go) shows only some way after it, so a member is in doubt until the next one has started as it should.
	// Confirmed is how much of Kept is beyond doubt. It stops growing once a member is Doubted.
	Confirmed int  `json:"confirmed,omitempty"`
	Doubted   bool `json:"doubted,omitempty"`
	// Seen has a bit for each of the members whose key has been read. Opener is the byte with which the value must start.
	Seen   uint32 `json:"seen,omitempty"`
	Opener byte   `json:"opener,omitempty"`

	// Closed says that the event has ended, and Broken that the text stopped being its JSON.
	Closed bool `json:"closed,omitempty"`
	Broken bool `json:"broken,omitempty"`
}

// Clone returns a Trimmer that can read on while t stays as it is.
func (t *Trimmer) Clone() *Trimmer {
	clone := *t
	clone.Kept = slices.Clone(t.Kept)
	clone.Member = slices.Clone(t.Member)
	return &clone
}

// Write reads the next piece of the event.
func (t *Trimmer) Write(text string) {
	t.Size += len(text)
	for i := 0; i < len(text) && !t.Broken; i++ {
		switch {
		case t.Closed:
			// If text follows the closing brace, that may have been the brace of an object.
			t.Broken = strings.Trim(text[i:], ", \t\r\n\x00") != ""
			t.Closed = !t.Broken
			return
		case t.InString:
			i += t.skippable(text[i : len(text)-1])
			t.readInString(text[i])
		default:
			t.readOutsideString(text[i])
		}
	}
}

// Event returns a JSON object of the members that were read to their end, and how many bytes it leaves out.
func (t *Trimmer) Event() (text string, withheld int) {
	kept := t.Kept
	if t.mayBeSpliced() {
		kept = kept[:min(max(t.Confirmed, 0), len(kept))] // A checkpoint can hold any number.
	}
	text = "{" + string(bytes.TrimPrefix(kept, []byte(","))) + "}"
	return text, max(t.Size-len(text), 0)
}

// mayBeSpliced reports whether the members that are not confirmed may hold the inside of an object.
func (t *Trimmer) mayBeSpliced() bool {
	if t.Closed {
		return !t.HasTime
	}
	inUnknownKey := !t.InValue && !startsKey(strings.Trim(string(t.Member), `"`))
	return t.Broken || t.Doubted || inUnknownKey
}

// skippable returns how much of the start of text, which is inside a string, changes nothing.
func (t *Trimmer) skippable(text string) int {
	isKept := !t.Skipping && !t.Clipped
	if isKept || t.AfterBackslash || t.HexDigits > 0 {
		return 0
	}
	n := strings.IndexAny(text, "\"\\\x00")
	if n < 0 {
		return len(text)
	}
	return n
}

func (t *Trimmer) readInString(c byte) {
	inEscape := t.AfterBackslash || t.HexDigits > 0
	switch {
	case c == 0: // A file system fills with zeros what a crash has lost.
		t.Broken = true
		return
	case t.AfterBackslash:
		t.AfterBackslash = false
		if c == 'u' {
			t.HexDigits = 4
		}
	case t.HexDigits > 0:
		t.HexDigits--
	case c == '\\':
		t.AfterBackslash = true
	case c == '"':
		t.InString = false
		t.keep(c)
		return
	}
	if t.Skipping || t.Clipped {
		return
	}
	if t.StringSize >= maxStringBytes && !inEscape && utf8.RuneStart(c) {
		t.Clipped = true
		return
	}
	t.StringSize++
	t.keep(c)
}

func (t *Trimmer) readOutsideString(c byte) {
	if c == ' ' || c == '\t' || c == '\r' || c == '\n' {
		return
	}
	if t.Opener != 0 {
		t.beginValue(c)
	}
	switch {
	case c == '"':
		t.InString = true
		t.StringSize = 0
		t.Clipped = false
		t.keep(c)
	case c == '{' && t.Depth == 0:
		t.Depth++
	case c == '{' || c == '[':
		t.Depth++
		t.keep(c)
	case t.Depth == 1 && (c == ',' || c == '}'):
		t.endMember()
		t.Closed = c == '}'
	case c == '}' || c == ']':
		t.Depth--
		t.Broken = t.Depth < 1
		t.keep(c)
	case c == ':' && t.Depth == 1 && !t.InValue:
		t.endKey()
		t.keep(c)
	case strings.IndexByte(",:0123456789+-.Etruefalsn", c) >= 0:
		t.keep(c)
	default:
		t.Broken = true
	}
}

func (t *Trimmer) keep(c byte) {
	if t.Skipping {
		return
	}
	t.Member = append(t.Member, c)
	if len(t.Member) > maxMemberBytes {
		t.skipMember()
	}
}

func (t *Trimmer) skipMember() {
	t.Skipping = true
	t.Member = t.Member[:0]
}

func (t *Trimmer) endKey() {
	t.InValue = true
	key := strings.Trim(string(t.Member), `"`)
	if IsObjectKey(key) {
		t.PassedObject = true
		t.confirm()
		t.skipMember()
		return
	}
	// An object has annotations too, and one of them can repeat all its data. The event's come after its times.
	mayBeOfObject := key == "annotations" && t.PassedObject && !t.HasTime
	index := slices.Index(members[:], key)
	if index < 0 || t.Seen&(1<<index) != 0 || mayBeOfObject {
		t.Doubted = true
		t.skipMember()
		return
	}
	t.Seen |= 1 << index
	t.Opener = eventShape.fields[key].opener
	if key == "auditID" {
		t.Doubted = false // No object comes before the id, so this clears members such as the metadata of v1beta1.
	}
}

// beginValue takes the first byte of a member's value.
func (t *Trimmer) beginValue(c byte) {
	if c == t.Opener {
		t.confirm()
	}
	t.Opener = 0
}

func (t *Trimmer) confirm() {
	if !t.Doubted {
		t.Confirmed = len(t.Kept)
	}
}

func (t *Trimmer) endMember() {
	fits := len(t.Kept)+len(t.Member) < maxKeptBytes
	if t.InValue && !t.Skipping && fits {
		t.keepMember()
	}
	if !t.InValue {
		t.Doubted = true // It has no key.
	}
	t.Member = t.Member[:0]
	t.InValue = false
	t.Skipping = false
}

// keepMember adds the member that has been read to Kept, if it holds what its key promises.
func (t *Trimmer) keepMember() {
	quotedKey, raw, _ := strings.Cut(string(t.Member), ":")
	key := strings.Trim(quotedKey, `"`)
	value, isValid := jsontext.Parse(raw)
	wanted := eventShape.fields[key]
	if !isValid || !wanted.fits(value) {
		t.Doubted = true
		return
	}
	t.Kept = append(t.Kept, ',')
	t.Kept = append(t.Kept, t.Member...)
	t.HasTime = t.HasTime || key == "stageTimestamp"
	if wanted.isTime {
		t.confirm() // A time has no room for other text.
	}
}
