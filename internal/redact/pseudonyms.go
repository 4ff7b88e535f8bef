package redact

import (
	"strconv"
	"strings"
)

// kind is what a piece of text names. It is the first part of the pseudonym.
type kind string

const (
	// harmless text stays, and a fragment of a word is left out.
	harmless kind = ""
	fragment kind = "fragment"

	user      kind = "user"
	account   kind = "account"
	group     kind = "group"
	client    kind = "client"
	node      kind = "node"
	host      kind = "host"
	address   kind = "address"
	loopback  kind = "loopback"
	namespace kind = "namespace"
	object    kind = "object"
	webhook   kind = "webhook"
	apiGroup  kind = "apigroup"
	resource  kind = "resource"
	folder    kind = "folder"
	id        kind = "id"
	// other is any word that is not known to be harmless.
	other kind = "name"
)

// pseudonyms numbers names in the order in which they are first shown. A pseudonym
// is no function of its name, so a reader has nothing to test a guess against.
type pseudonyms struct {
	byName map[string]string
	// inOrder holds the names, and saved counts those at its start that are in the table.
	inOrder []string
	saved   int
	last    map[kind]int
	// isFull says that new names get no number, and are not kept.
	isFull bool
}

func newPseudonyms() pseudonyms {
	return pseudonyms{byName: map[string]string{}, last: map[kind]int{}}
}

func (p *pseudonyms) of(name string, k kind) string {
	if pseudonym, found := p.byName[name]; found {
		return pseudonym
	}
	if p.isFull {
		return string(k) + "-x"
	}
	p.add(strings.Clone(name), k, p.last[k]+1)
	return p.byName[name]
}

func (p *pseudonyms) add(name string, k kind, number int) {
	p.byName[name] = string(k) + "-" + strconv.Itoa(number)
	p.inOrder = append(p.inOrder, name)
	p.last[k] = max(p.last[k], number)
}
