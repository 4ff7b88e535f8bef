package event

import (
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// maxValueLen cuts a slot's value, so that a huge message is not copied whole into attributes too.
const maxValueLen = 16 << 10

// slot turns a part of a message into attributes.
type slot struct {
	// keys are the attributes that the slot can give. A slot with none skips its text.
	keys []string
	// oneWord means that the value holds no space or line break.
	oneWord bool
	// fits, if it is set, narrows the values that the slot accepts.
	fits func(value string) bool
	// read adds the attributes of a value that is not empty. If it is nil, the value is added as text under keys[0].
	read func(m *Match, value string)
}

// slots holds every slot that a form can name.
var slots = map[string]*slot{
	"":             {},
	"_":            {oneWord: true},
	"api_service":  word("apiserver.api_service"),
	"build":        word("apiserver.version"),
	"controller":   text("apiserver.controller"),
	"direction":    text("apiserver.proxy.direction"),
	"endpoint":     word("apiserver.health.endpoint"),
	"feature_gate": word("apiserver.feature_gate"),
	"fields":       text("apiserver.field_selector"),
	"labels":       text("apiserver.label_selector"),
	"flag":         word("apiserver.flag"),
	"group":        word(attr.APIGroup),
	"hook":         text("apiserver.hook"),
	"key":          text(attr.StorageKey),
	"kind":         word("apiserver.kind"),
	"level":        text(attr.PriorityLevel),
	"method":       word(attr.Method),
	"name":         text(attr.Name),
	"phase":        word("apiserver.phase"),
	"provider":     text("apiserver.encryption.provider"),
	"service":      word("apiserver.service"),
	"status":       word("apiserver.api_service.available"),
	"type":         text(attr.StorageType),
	"version":      word(attr.APIVersion),
	"webhook":      word(attr.WebhookName),

	"addresses":      list("apiserver.addresses"),
	"checks":         list("apiserver.health.checks"),
	"check_list":     asWord(list("apiserver.health.checks")),
	"release":        {keys: []string{"apiserver.version"}, oneWord: true, read: readRelease},
	"plugins":        list("apiserver.admission.plugins"),
	"audit_id":       {keys: []string{attr.AuditID}, read: readAuditID},
	"audit_plugin":   word(AuditPluginKey),
	"audit_error":    {keys: []string{attr.ErrorType}, read: readAuditError},
	"lost_events":    count(LostEventsKey),
	"client":         address(attr.ClientAddress, attr.ClientPort),
	"listener":       address(attr.ServerAddress, attr.ServerPort),
	"elapsed":        seconds("apiserver.overrun"),
	"error":          {keys: []string{attr.ErrorType}, read: readError},
	"context_error":  {keys: []string{attr.ErrorType}, fits: isContextError, read: readError},
	"etcd_error":     {keys: []string{attr.ErrorType}, fits: isEtcdError, read: readError},
	"initial_events": count("apiserver.watch.initial_events"),
	"took":           seconds("apiserver.elapsed"),
	"call_error":     {keys: []string{attr.ErrorType, attr.URLFull, attr.ServerAddress, attr.ServerPort}, read: readCallError},
	"socket_error":   {keys: []string{attr.ErrorType, "apiserver.addresses"}, read: readSocketError},
	"auth_error":     {keys: []string{attr.ErrorType, "apiserver.certificate.serial"}, read: readAuthError},
	"rejection":      {keys: []string{attr.ErrorType, attr.StatusMessage, attr.StatusCode}, read: readRejection},
	"group_version":  {keys: []string{attr.APIGroup, attr.APIVersion}, oneWord: true, read: readGroupVersion},
	"resource":       {keys: []string{attr.Resource, attr.APIGroup, attr.StorageType}, read: readResource},
	"uri":            {keys: []string{attr.URLPath, attr.URLQuery}, read: readURI},
}

// cut splits text at the literal that follows the slot. A one-word value cannot
// run past the first space, so the search for the literal stops there.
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

// accepts reports whether a value can fill the slot. Only errors and skipped text can have several lines.
func (s *slot) accepts(value string) bool {
	if s.fits != nil {
		return s.fits(value)
	}
	if s.oneWord {
		return strings.IndexByte(value, ' ') < 0 && strings.IndexByte(value, '\n') < 0
	}
	allowsLineBreaks := len(s.keys) == 0 || s.keys[0] == attr.ErrorType
	return allowsLineBreaks || strings.IndexByte(value, '\n') < 0
}

// fill adds the attributes of a value to m.
func (s *slot) fill(m *Match, value string) {
	if len(s.keys) == 0 {
		return
	}
	if len(value) > maxValueLen {
		// The cut can fall inside a character.
		value = strings.ToValidUTF8(value[:maxValueLen], "")
	}
	if value == "" {
		return
	}
	if s.read == nil {
		m.addText(s.keys[0], value)
		return
	}
	s.read(m, value)
}

func text(key string) *slot { return &slot{keys: []string{key}} }
func word(key string) *slot { return &slot{keys: []string{key}, oneWord: true} }

func asWord(s *slot) *slot {
	s.oneWord = true
	return s
}

func list(key string) *slot {
	read := func(m *Match, value string) { readList(m, key, value) }
	return &slot{keys: []string{key}, read: read}
}

func count(key string) *slot {
	read := func(m *Match, value string) {
		if n, err := strconv.Atoi(value); err == nil && n > 0 {
			m.addInt(key, n)
		}
	}
	return &slot{keys: []string{key}, oneWord: true, read: read}
}

func seconds(key string) *slot {
	read := func(m *Match, value string) {
		if d, err := time.ParseDuration(value); err == nil {
			m.Attributes = append(m.Attributes, Attribute{Key: key, Kind: Float, Float: d.Seconds()})
		}
	}
	return &slot{keys: []string{key}, read: read}
}

func address(hostKey, portKey string) *slot {
	read := func(m *Match, value string) {
		host, port := apiurl.SplitAddress(value)
		m.addText(hostKey, host)
		m.addInt(portKey, port)
	}
	return &slot{keys: []string{hostKey, portKey}, oneWord: true, read: read}
}
