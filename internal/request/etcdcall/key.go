package etcdcall

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
)

// etcdPrefixes are the default of --etcd-prefix, and OpenShift's value. A key with any other
// prefix is not read, because it can be that of another cluster which shares the datastore.
var etcdPrefixes = [...]string{"/registry/", "/kubernetes.io/"}

// renamedResources are the resources whose keys do not start with their name.
var renamedResources = [...]struct{ folder, resource string }{
	{"minions", "nodes"},
	{"services/specs", "services"},
	{"services/endpoints", "endpoints"},
	{"controllers", "replicationcontrollers"},
	{"ingress", "ingresses"},
	{"podsecuritypolicy", "podsecuritypolicies"},
}

// object is what a request or a key names: one object, or with no name a collection.
type object struct {
	group     string
	resource  string
	namespace string
	name      string
}

func objectOfTarget(target *apiurl.Target) object {
	o := object{group: target.Group, resource: target.Resource, namespace: target.Namespace, name: target.Name}
	if o.resource == "namespaces" && o.group == "" {
		o.namespace = "" // An audit event puts a namespace inside itself.
	}
	return o
}

// cutEtcdPrefix returns a key unchanged if it has no known prefix.
func cutEtcdPrefix(key string) (storageKey string, found bool) {
	for _, prefix := range etcdPrefixes {
		if strings.HasPrefix(key, prefix) {
			return key[len(prefix)-1:], true
		}
	}
	return key, false
}

// objectOfKey reads `[/GROUP]/RESOURCE[/NAMESPACE][/NAME]`. Only the keys of custom resources
// and of the extension APIs have a group. The key of a collection has no name.
func objectOfKey(storageKey string, isCollection bool) object {
	var o object
	rest := strings.Trim(storageKey, "/")
	first, afterFirst, _ := strings.Cut(rest, "/")
	if strings.Contains(first, ".") {
		o.group = first
		o.resource, rest, _ = strings.Cut(afterFirst, "/")
	} else {
		o.resource, rest = cutBuiltInResource(rest)
	}
	if isCollection {
		o.namespace = rest
		return o
	}
	namespace, name, isNamespaced := strings.Cut(rest, "/")
	if isNamespaced {
		o.namespace = namespace
		o.name = name
	} else {
		o.name = rest
	}
	return o
}

func cutBuiltInResource(key string) (resource, rest string) {
	for _, renamed := range renamedResources {
		rest, found := strings.CutPrefix(key, renamed.folder)
		if found && (rest == "" || rest[0] == '/') {
			return renamed.resource, strings.TrimPrefix(rest, "/")
		}
	}
	resource, rest, _ = strings.Cut(key, "/")
	return resource, rest
}

// isStoredUnder reports whether the objects of a request's group have keys with keyGroup.
func isStoredUnder(group, keyGroup string) bool {
	if keyGroup != "" || group == "" {
		return group == keyGroup
	}
	// The metrics APIs have pods and nodes of their own, which another server holds.
	isBuiltIn := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	return isBuiltIn && !strings.HasSuffix(group, "metrics.k8s.io")
}
