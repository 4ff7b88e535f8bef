// Package redact replaces the names in a report by pseudonyms. docs/sharing.md says what it promises.
//
// It works on the finished report, so it cannot change a diagnosis, and it fails safe: a word stays only if
// it is known to be harmless. Known are numbers, times, and the words that this program, Kubernetes and etcd
// use in their own messages (vocabulary.go). A name can be such a word too, as a namespace "storage" is. Those
// names are found by where they stand (position.go), and by what the log's requests call themselves (learn.go).
package redact

//go:generate go run ./genwords own

import (
	"strings"
	"sync"
)

// Redactor gives each name one pseudonym. It is safe for concurrent use.
type Redactor struct {
	lock       sync.Mutex
	names      names
	pseudonyms pseudonyms
	// allowed holds whole texts that stay as they are.
	allowed map[string]bool
	// auditIDs holds the random ids of the report that was redacted last. They name nothing, and let its reader point to a request.
	auditIDs map[string]bool
}

// New returns a Redactor that knows no names.
func New() *Redactor {
	return &Redactor{names: newNames(), pseudonyms: newPseudonyms(), allowed: map[string]bool{}}
}

// Allow lets a text stay, where it is all of a field.
func (r *Redactor) Allow(text string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.allowed[text] = true
}

// Text redacts a message.
func (r *Redactor) Text(text string) string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.redact(text, false)
}

// redact replaces the names in a text. isName says that it comes from a field that may hold nothing but a name.
func (r *Redactor) redact(text string, isName bool) string {
	if r.allowed[text] {
		return text
	}
	var redacted strings.Builder
	for p := range r.pieces(text, isName) {
		switch p.kind {
		case harmless:
			redacted.WriteString(p.text)
		case fragment:
			// The rest of the word was cut off, so it cannot be given its pseudonym.
		default:
			redacted.WriteString(r.pseudonyms.of(p.text, p.kind))
		}
	}
	return redacted.String()
}
