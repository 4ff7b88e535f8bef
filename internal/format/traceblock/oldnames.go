package traceblock

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// moveDetailsOutOfName turns the paths, keys and types that Kubernetes 1.15 and earlier
// put in a trace's name into fields, so that an operation has one name in every version.
func (n *Node) moveDetailsOutOfName() {
	first, rest, _ := strings.Cut(n.Name, " ")
	switch {
	case strings.HasPrefix(rest, "/"): // Get /api/v1/pods
		n.rename(first, Field{"url", rest})
	case strings.HasPrefix(rest, "etcd3: key="): // List etcd3: key=/pods, resourceVersion=, limit: 0, continue:
		n.rename(first + " etcd3")
		n.addListOptions(strings.TrimPrefix(rest, "etcd3: "))
	case strings.HasPrefix(rest, "etcd3: "): // GuaranteedUpdate etcd3: *core.Pod
		n.rename(first+" etcd3", Field{"type", strings.TrimPrefix(rest, "etcd3: ")})
	case first == "cacher" && strings.Contains(rest, ": "): // cacher *core.Pod: List
		objectType, operation, _ := strings.Cut(rest, ": ")
		n.rename("cacher "+operation, Field{"type", objectType})
	case first == "Reflector" && strings.HasSuffix(rest, " ListAndWatch"): // Reflector factory.go:133 ListAndWatch
		n.rename("Reflector ListAndWatch", Field{"name", strings.TrimSuffix(rest, " ListAndWatch")})
	}
}

// rename sets the name, and puts the details before the fields that were printed.
func (n *Node) rename(name string, details ...Field) {
	n.Name = name
	n.Fields = append(details, n.Fields...)
}

// addListOptions adds the fields of `key=/pods, resourceVersion=, limit: 0, continue: `.
func (n *Node) addListOptions(options string) {
	for option := range strings.SplitSeq(options, ", ") {
		keyEnd := strings.IndexAny(option, "=:")
		if keyEnd > 0 && len(n.Fields) < limit.Pairs {
			n.Fields = append(n.Fields, Field{option[:keyEnd], strings.TrimSpace(option[keyEnd+1:])})
		}
	}
}
