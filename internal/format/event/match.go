// Package event names the apiserver's operational messages and reads their details.
package event

//go:generate go run ./gendocs ../../../docs/events.md

import (
	"fmt"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// Event is one row of the catalogue.
type Event struct {
	Name    string
	Meaning string
	// Messages are the forms that the message has had. A {slot} stands for text that
	// becomes attributes, {} for text that is skipped and {_} for a word that is.
	// After " | " come the
	// pairs of a structured message, as key={slot}.
	Messages []string
}

// Match is a recognised message. It can be reused from entry to entry.
type Match struct {
	Name       string
	Attributes []Attribute
	AuditID    string

	items []string // backs the lists
}

// form is a compiled message: literals[0] slots[0] literals[1] ... literals[n].
type form struct {
	name     string
	literals []string
	slots    []*slot
	pairs    []pairSlot
}

type pairSlot struct {
	key  string
	slot *slot
}

// maxSlots bounds a form's slots, so that matching needs no allocation.
const maxSlots = 8

// Forms are found by their first byte. Those that start with a slot are tried last.
var formsByFirstByte, unanchoredForms = compile(Catalogue)

func compile(events []Event) (anchored [256][]*form, unanchored []*form) {
	for _, event := range events {
		for _, message := range event.Messages {
			if f := compileForm(event.Name, message); f.literals[0] == "" {
				unanchored = append(unanchored, f)
			} else {
				anchored[message[0]] = append(anchored[message[0]], f)
			}
		}
	}
	return anchored, unanchored
}

func compileForm(name, message string) *form {
	f := &form{name: name}
	text, pairs, _ := strings.Cut(message, " | ")
	for more := true; more; {
		var literal, slotName string
		literal, text, more = strings.Cut(text, "{")
		if f.literals = append(f.literals, literal); more {
			slotName, text, _ = strings.Cut(text, "}")
			f.slots = append(f.slots, slotNamed(slotName))
		}
	}
	for pair := range strings.FieldsSeq(pairs) {
		key, slotName, _ := strings.Cut(pair, "=")
		f.pairs = append(f.pairs, pairSlot{key, slotNamed(strings.Trim(slotName, "{}"))})
	}
	if len(f.slots) > maxSlots {
		panic(fmt.Sprintf("event %s: more than %d slots", name, maxSlots))
	}
	return f
}

func slotNamed(name string) *slot {
	s, ok := slots[name]
	if !ok {
		panic(fmt.Sprintf("the event catalogue has no slot {%s}", name))
	}
	return s
}

// Find looks a message up, and reports whether it is known.
func (m *Match) Find(message string, pairs klog.Pairs) bool {
	m.Name, m.AuditID, m.Attributes, m.items = "", "", m.Attributes[:0], m.items[:0]
	// From 1.31 the shared error handler logs its text as a value.
	if message == "Unhandled Error" {
		message = pairs.Get("err")
	}
	if m.find(strings.TrimSpace(message), pairs) {
		return true
	}
	// Text that bypassed klog can follow a message with nothing to set it apart.
	first, _, hasMore := strings.Cut(message, "\n")
	return hasMore && m.find(strings.TrimSpace(first), pairs)
}

func (m *Match) find(message string, pairs klog.Pairs) bool {
	if message == "" {
		return false
	}
	for _, f := range formsByFirstByte[message[0]] {
		if strings.HasPrefix(message, f.literals[0]) && m.try(f, message, pairs) {
			return true
		}
	}
	for _, f := range unanchoredForms {
		if m.try(f, message, pairs) {
			return true
		}
	}
	return false
}

func (m *Match) try(f *form, message string, pairs klog.Pairs) bool {
	var values [maxSlots]string
	rest := message[len(f.literals[0]):]
	for i, s := range f.slots {
		var ok bool
		if next := f.literals[i+1]; i == len(f.slots)-1 {
			values[i], ok = strings.CutSuffix(rest, next)
			rest = ""
		} else {
			values[i], rest, ok = s.cut(rest, next)
		}
		if !ok || !s.takes(values[i]) {
			return false
		}
	}
	if rest != "" {
		return false
	}
	m.Name = f.name
	for i, s := range f.slots {
		s.fill(m, values[i])
	}
	for _, p := range f.pairs {
		p.slot.fill(m, pairs.Get(p.key))
	}
	return true
}
