package event

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// maxValue keeps a huge message from being copied into attributes too.
const maxValue = 16 << 10

// Attribute is a typed detail of a message. Kind says which field holds it.
type Attribute struct {
	Key   string
	Kind  Kind
	Text  string
	Int   int64
	Float float64
	List  []string
}

// Kind is an attribute's type.
type Kind uint8

// The types of attributes.
const (
	Text Kind = iota
	Int
	Float
	List
)

// slot turns a part of a message into attributes.
type slot struct {
	keys    []string
	oneWord bool
	read    func(m *Match, value string) // nil for plain text under keys[0]
}

var slots = map[string]*slot{
	"":            {},
	"_":           {oneWord: true},
	"api_service": word("apiserver.api_service"),
	"controller":  text("apiserver.controller"),
	"direction":   text("apiserver.proxy.direction"),
	"endpoint":    word("apiserver.health.endpoint"),
	"fields":      text("apiserver.field_selector"),
	"labels":      text("apiserver.label_selector"),
	"flag":        word("apiserver.flag"),
	"group":       word(attr.APIGroup),
	"hook":        text("apiserver.hook"),
	"key":         text(attr.StorageKey),
	"kind":        word("apiserver.kind"),
	"level":       text(attr.PriorityLevel),
	"method":      word(attr.Method),
	"name":        text(attr.Name),
	"phase":       word("apiserver.phase"),
	"provider":    text("apiserver.encryption.provider"),
	"service":     word("apiserver.service"),
	"status":      word("apiserver.api_service.available"),
	"type":        text(attr.StorageType),
	"version":     word(attr.APIVersion),
	"webhook":     word(attr.WebhookName),

	"addresses":     list("apiserver.addresses"),
	"checks":        list("apiserver.health.checks"),
	"check_list":    asWord(list("apiserver.health.checks")),
	"release":       {keys: []string{"apiserver.version"}, oneWord: true, read: readRelease},
	"plugins":       list("apiserver.admission.plugins"),
	"audit_id":      {keys: []string{attr.AuditID}, read: readAuditID},
	"client":        address(attr.ClientAddress, attr.ClientPort),
	"listener":      address(attr.ServerAddress, attr.ServerPort),
	"elapsed":       {keys: []string{"apiserver.overrun"}, read: readOverrun},
	"error":         {keys: []string{attr.ErrorType}, read: readError},
	"call_error":    {keys: []string{attr.ErrorType, attr.URLFull, attr.ServerAddress, attr.ServerPort}, read: readCallError},
	"socket_error":  {keys: []string{attr.ErrorType, "apiserver.addresses"}, read: readSocketError},
	"auth_error":    {keys: []string{attr.ErrorType, "apiserver.certificate.serial"}, read: readAuthError},
	"rejection":     {keys: []string{attr.ErrorType, attr.StatusMessage, attr.StatusCode}, read: readRejection},
	"group_version": {keys: []string{attr.APIGroup, attr.APIVersion}, oneWord: true, read: readGroupVersion},
	"resource":      {keys: []string{attr.Resource, attr.APIGroup, attr.StorageType}, read: readResource},
	"uri":           {keys: []string{attr.URLPath, attr.URLQuery}, read: readURI},
}

// Keys lists the attributes that an event can have.
func (e Event) Keys() []string {
	var keys []string
	for _, message := range e.Messages {
		f := compileForm(e.Name, message)
		for _, s := range f.slots {
			keys = append(keys, s.keys...)
		}
		for _, p := range f.pairs {
			keys = append(keys, p.slot.keys...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// cut splits s at the literal that follows the slot. A word ends by its first space, which spares a search.
func (s *slot) cut(text, literal string) (value, rest string, ok bool) {
	window := text
	if s.oneWord {
		if space := strings.IndexByte(text, ' '); space >= 0 {
			window = text[:min(len(text), space+len(literal))]
		}
	}
	n := strings.Index(window, literal)
	if n < 0 {
		return "", "", false
	}
	return text[:n], text[n+len(literal):], true
}

// takes reports whether a value can fill the slot. Only errors and skipped text run over lines.
func (s *slot) takes(value string) bool {
	if s.oneWord {
		return strings.IndexByte(value, ' ') < 0 && strings.IndexByte(value, '\n') < 0
	}
	return len(s.keys) == 0 || s.keys[0] == attr.ErrorType || strings.IndexByte(value, '\n') < 0
}

func (s *slot) fill(m *Match, value string) {
	switch {
	case value == "" || len(s.keys) == 0:
	case len(value) > maxValue:
		s.fill(m, strings.ToValidUTF8(value[:maxValue], ""))
	case s.read != nil:
		s.read(m, value)
	default:
		m.addText(s.keys[0], value)
	}
}

func (m *Match) addText(key, value string) {
	if value != "" {
		m.Attributes = append(m.Attributes, Attribute{Key: key, Text: value})
	}
}

func (m *Match) addInt(key string, value int) {
	if value != 0 {
		m.Attributes = append(m.Attributes, Attribute{Key: key, Kind: Int, Int: int64(value)})
	}
}

func text(key string) *slot { return &slot{keys: []string{key}} }
func word(key string) *slot { return &slot{keys: []string{key}, oneWord: true} }

func asWord(s *slot) *slot {
	s.oneWord = true
	return s
}

// list reads `a,b`, `[a b]`, and the addresses in `map[IPv4:a]` and `{"IPv4":"a"}`.
func list(key string) *slot {
	return &slot{keys: []string{key}, read: func(m *Match, value string) {
		start := len(m.items)
		for value = strings.Trim(strings.TrimPrefix(value, "map["), "[]{}"); value != ""; {
			end := 0
			for end < len(value) && value[end] != ',' && value[end] != ' ' {
				end++
			}
			item := strings.Trim(value[:end], `"`)
			if strings.HasPrefix(item, "IPv") {
				item = strings.TrimPrefix(item[strings.IndexByte(item, ':')+1:], `"`)
			}
			m.items, value = append(m.items, item), value[min(end+1, len(value)):]
		}
		m.Attributes = append(m.Attributes, Attribute{Key: key, Kind: List, List: m.items[start:]})
	}}
}

func address(hostKey, portKey string) *slot {
	return &slot{keys: []string{hostKey, portKey}, oneWord: true, read: func(m *Match, value string) {
		host, port := apiurl.SplitAddress(value)
		m.addText(hostKey, host)
		m.addInt(portKey, port)
	}}
}

func readAuditID(m *Match, value string) {
	m.AuditID = value
	m.addText(attr.AuditID, value)
}

func readRelease(m *Match, value string) { m.addText("apiserver.version", "v"+value) }

func readOverrun(m *Match, value string) {
	if d, err := time.ParseDuration(value); err == nil {
		m.Attributes = append(m.Attributes, Attribute{Key: "apiserver.overrun", Kind: Float, Float: d.Seconds()})
	}
}

func readGroupVersion(m *Match, value string) {
	slash := strings.LastIndexByte(value, '/')
	m.addText(attr.APIGroup, value[:max(slash, 0)])
	m.addText(attr.APIVersion, value[slash+1:])
}

// readResource reads `leases.coordination.k8s.io`. Up to 1.25 some messages print a Go type instead.
func readResource(m *Match, value string) {
	if value[0] == '*' {
		m.addText(attr.StorageType, value)
		return
	}
	resource, group, _ := strings.Cut(value, ".")
	m.addText(attr.Resource, resource)
	m.addText(attr.APIGroup, group)
}

func readURI(m *Match, value string) {
	path, query, _ := strings.Cut(value, "?")
	m.addText(attr.URLPath, path)
	m.addText(attr.URLQuery, query)
}
