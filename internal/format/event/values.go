package event

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

func readAuditID(m *Match, value string) {
	m.AuditID = value
	m.addText(attr.AuditID, value)
}

// readRelease puts back the "v" that the form matches as literal text.
func readRelease(m *Match, value string) { m.addText("apiserver.version", "v"+value) }

// readGroupVersion reads `apps/v1`, or the `v1` of the core group.
func readGroupVersion(m *Match, value string) {
	slash := strings.LastIndexByte(value, '/')
	m.addText(attr.APIGroup, value[:max(slash, 0)])
	m.addText(attr.APIVersion, value[slash+1:])
}

// readResource reads `leases.coordination.k8s.io`. Up to Kubernetes 1.25 some messages print a Go type instead.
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

// readList reads `a,b`, `[a b]`, and the addresses in `map[IPv4:a]` and `{"IPv4":"a"}`.
func readList(m *Match, key, value string) {
	first := len(m.listItems)
	rest := strings.Trim(strings.TrimPrefix(value, "map["), "[]{}")
	for rest != "" {
		var item string
		item, rest = cutListItem(rest)
		item = strings.Trim(item, `"`)
		if strings.HasPrefix(item, "IPv") {
			// Drop the map's key, which is the address family.
			colon := strings.IndexByte(item, ':')
			item = strings.TrimPrefix(item[colon+1:], `"`)
		}
		m.listItems = append(m.listItems, item)
	}
	m.Attributes = append(m.Attributes, Attribute{Key: key, Kind: List, List: m.listItems[first:]})
}

// cutListItem splits s at its first comma or space.
func cutListItem(s string) (item, rest string) {
	for i := range len(s) {
		if s[i] == ',' || s[i] == ' ' {
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}
