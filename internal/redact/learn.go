package redact

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
	"github.com/apiserverlog/apiserverlog/internal/redact/word"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// maxNames bounds the names that are held only to tell their kind. Objects, of which a log can name millions, get half.
	// A name that is a listed word is always held, because nothing else would hide it. The lists bound those.
	maxNames = 40_000
	// maxNameBytes is the length of the longest name that is held whole.
	maxNameBytes = 256
	// maxSeenBytes bounds the texts that are remembered only so as not to take them apart again.
	maxSeenBytes = 1 << 20
	// phraseKeyBytes is how much of its start a phrase is looked up by.
	phraseKeyBytes = 3

	accountPrefix      = "system:serviceaccount:"
	accountGroupPrefix = "system:serviceaccounts:"
	nodePrefix         = "system:node:"
)

// kindsByRank says which kind a name has if it is seen as several.
var kindsByRank = []kind{namespace, node, webhook, user, account, group, apiGroup, resource, client, folder, object}

// names holds what is known to be a name.
type names struct {
	kinds map[string]kind
	// phraseLengths indexes the names that are more than one word, as an ARN is, by their start. The longest comes first.
	phraseLengths map[string][]int
	objects       int

	seen      map[seenText]bool
	seenBytes int
}

type seenText struct {
	text string
	as   kind
}

func newNames() names {
	return names{kinds: map[string]kind{}, phraseLengths: map[string][]int{}, seen: map[seenText]bool{}}
}

// LearnPath takes the folder of a file that is read as one name.
func (r *Redactor) LearnPath(path string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	parent, _ := filepath.Split(path)
	parent = strings.TrimRight(parent, `/\`)
	if strings.ContainsFunc(parent, word.IsLetter) {
		r.names.add(parent, folder)
	}
}

// Learn takes the names that a batch's requests and wrappers show.
func (r *Redactor) Learn(batch *pipeline.Batch) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for i := range batch.Groups {
		g := &batch.Groups[i]
		r.names.addOrigin(&g.Origin)
		for k := range g.Entries {
			e := &g.Entries[k]
			if e.Part != nil {
				r.names.addPart(e.Part)
			}
			if e.Audit != nil && r.names.isNew(e.Audit.Groups, group) {
				for _, name := range gjson.Parse(e.Audit.Groups).Array() {
					r.names.addSubject(name.Str, group)
				}
			}
		}
	}
}

func (n *names) addOrigin(origin *envelope.Origin) {
	n.add(origin.Host, node)
	n.add(origin.Instance, node)
	n.add(origin.Namespace, namespace)
	n.add(origin.Pod, object)
}

func (n *names) addPart(part *request.Part) {
	for _, name := range [...]string{part.User, part.Impersonated} {
		if n.isNew(name, user) {
			n.addSubject(name, user)
		}
	}
	program, _, _ := strings.Cut(part.UserAgent, "/")
	n.addOnce(program, client)
	n.addOnce(part.Namespace, namespace)
	if part.Group != "" && !shortGroups[part.Group] && !strings.HasSuffix(part.Group, ".k8s.io") {
		n.addOnce(part.Group, apiGroup)
		n.addOnce(part.Resource, resource)
	}
	switch part.Resource {
	case "namespaces":
		n.addOnce(part.Name, namespace)
	case "nodes":
		n.addOnce(part.Name, node)
	case "apiservices", "customresourcedefinitions":
		_, served, _ := strings.Cut(part.Name, ".")
		n.addOnce(served, apiGroup)
	default:
		n.addOnce(part.Name, object)
	}
}

// isNew reports whether a text has not been seen lately as a kind. Most requests repeat the names of others.
func (n *names) isNew(text string, as kind) bool {
	if text == "" || n.seen[seenText{text, as}] {
		return false
	}
	if n.seenBytes > maxSeenBytes {
		clear(n.seen)
		n.seenBytes = 0
	}
	const entryBytes = 64
	n.seen[seenText{strings.Clone(text), as}] = true
	n.seenBytes += entryBytes + len(text)
	return true
}

func (n *names) addOnce(name string, k kind) {
	if n.isNew(name, k) {
		n.add(name, k)
	}
}

// addSubject takes a user or a group. The forms that Kubernetes gives them stay, with pseudonyms inside.
func (n *names) addSubject(name string, k kind) {
	switch {
	case strings.HasPrefix(name, accountPrefix):
		home, accountName, _ := strings.Cut(name[len(accountPrefix):], ":")
		n.add(home, namespace)
		if home != "kube-system" || !isPublic(accountName) {
			n.add(accountName, account)
		}
	case strings.HasPrefix(name, accountGroupPrefix):
		n.add(name[len(accountGroupPrefix):], namespace)
	case strings.HasPrefix(name, nodePrefix):
		n.add(name[len(nodePrefix):], node)
	default:
		n.add(name, k)
	}
}

func (n *names) add(name string, k kind) {
	name = unescape(name)
	if !strings.ContainsFunc(name, word.IsLetter) || isShared(name, k) {
		return
	}
	if word.Length(name) == len(name) {
		n.hold(name, k)
		return
	}
	if len(name) >= phraseKeyBytes && n.hold(name, k) {
		n.indexPhrase(name)
	}
	if k == folder || k == object {
		return
	}
	// A message may cut or quote the phrase, and its words must not show then.
	for w := range word.All(name) {
		mayNamePerson := k == user && w != strings.ToLower(w)
		if isListed(w) && !isPublic(w) && (mayNamePerson || !isOwn(w)) {
			n.hold(w, k)
		}
	}
}

// isShared reports whether every cluster may have a name as that kind.
func isShared(name string, k kind) bool {
	const longestCount = 3
	switch {
	case len(name) <= longestCount && isFigure(name):
		return true
	case k == namespace:
		return builtInNamespaces[name]
	case strings.HasPrefix(name, "system:"):
		return isListed(name) || (k == object && isBuiltInRole(name))
	case k == user || k == account || k == group || k == node:
		return wellKnown[name] || (strings.HasPrefix(name, "kube") && isPublic(name))
	}
	return isPublic(name)
}

// isBuiltInRole knows the roles that the apiserver names after its controllers.
func isBuiltInRole(name string) bool {
	return isPublic(name[strings.LastIndexByte(name, ':')+1:])
}

// hold reports whether the name is new, and there was room for it.
func (n *names) hold(name string, k kind) bool {
	if before, isHeld := n.kinds[name]; isHeld {
		if slices.Index(kindsByRank, k) < slices.Index(kindsByRank, before) {
			n.kinds[strings.Clone(name)] = k
		}
		return false
	}
	isFull := len(n.kinds) >= maxNames || (k == object && n.objects >= maxNames/2)
	if len(name) > maxNameBytes || (isFull && !isListed(name)) {
		return false
	}
	if k == object {
		n.objects++
	}
	n.kinds[strings.Clone(name)] = k
	return true
}

func (n *names) indexPhrase(phrase string) {
	key := strings.Clone(phrase[:phraseKeyBytes])
	lengths := n.phraseLengths[key]
	if !slices.Contains(lengths, len(phrase)) {
		lengths = append(lengths, len(phrase))
		slices.Sort(lengths)
		slices.Reverse(lengths)
		n.phraseLengths[key] = lengths
	}
}

// phraseAt returns the longest name of several words that text starts with.
func (n *names) phraseAt(text string) piece {
	if len(text) < phraseKeyBytes {
		return piece{}
	}
	for _, length := range n.phraseLengths[text[:phraseKeyBytes]] {
		if length > len(text) {
			continue
		}
		k, isHeld := n.kinds[text[:length]]
		if isHeld && word.Length(text[length-1:]) <= 1 && word.Length(text) != length {
			return piece{text: text[:length], kind: k}
		}
	}
	return piece{}
}
