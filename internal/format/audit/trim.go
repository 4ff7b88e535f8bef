package audit

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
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
	for i := 0; i < len(text) && !t.Closed && !t.Broken; i++ {
		if t.InString {
			i += t.skippable(text[i : len(text)-1])
			t.readInString(text[i])
		} else {
			t.readOutsideString(text[i])
		}
	}
}

// Event returns a JSON object of the members that were read to their end, and how many bytes it leaves out.
func (t *Trimmer) Event() (text string, withheld int) {
	text = "{" + string(bytes.TrimPrefix(t.Kept, []byte(","))) + "}"
	return text, max(t.Size-len(text), 0)
}

// skippable returns how much of the start of text, which is inside a string, changes nothing.
func (t *Trimmer) skippable(text string) int {
	isKept := !t.Skipping && !t.Clipped
	if isKept || t.AfterBackslash || t.HexDigits > 0 {
		return 0
	}
	n := strings.IndexAny(text, `"\`)
	if n < 0 {
		return len(text)
	}
	return n
}

func (t *Trimmer) readInString(c byte) {
	inEscape := t.AfterBackslash || t.HexDigits > 0
	switch {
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
	switch {
	case c == ' ' || c == '\t' || c == '\r' || c == '\n':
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
	}
	// An object has annotations too, and one of them can repeat all its data. The event's come after its times.
	mayBeOfObject := key == "annotations" && t.PassedObject && !t.HasTime
	if !IsMember(key) || mayBeOfObject {
		t.skipMember()
	}
}

func (t *Trimmer) endMember() {
	fits := len(t.Kept)+len(t.Member) < maxKeptBytes
	if t.InValue && !t.Skipping && fits {
		t.Kept = append(t.Kept, ',')
		t.Kept = append(t.Kept, t.Member...)
		t.HasTime = t.HasTime || bytes.HasPrefix(t.Member, []byte(`"stageTimestamp"`))
	}
	t.Member = t.Member[:0]
	t.InValue = false
	t.Skipping = false
}
