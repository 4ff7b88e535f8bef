// Package request reads the entries that describe one request: HTTP lines and audit events.
package request

import (
	"net/url"
	"strings"
)

// maxRoutedPath keeps a huge path from being copied into every attribute that it fills.
const maxRoutedPath = 8 << 10

// Target is what a request's URI names.
type Target struct {
	Path, Query string
	// Route is Path with the namespace and name left out, or "" for a path that the apiserver may not serve.
	Route                       string
	Group, Version              string
	Namespace                   string
	Resource, Name, Subresource string
	watchPath                   bool
}

// ParseURI reads a path and query as a client sent them.
func ParseURI(uri string) Target {
	path, query, _ := strings.Cut(uri, "?")
	t := ParsePath(path)
	t.Query = query
	if strings.IndexByte(t.Name, '%') >= 0 {
		if name, err := url.PathUnescape(t.Name); err == nil {
			t.Name = strings.ToValidUTF8(name, "\uFFFD")
		}
	}
	return t
}

// ParsePath splits a path as the apiserver does:
//
//	/apis/GROUP/VERSION[/watch][/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE[/...]]]
func ParsePath(path string) Target {
	t := Target{Path: path}
	if len(path) > maxRoutedPath {
		return t
	}
	rest, core := strings.CutPrefix(path, "/api/")
	next := func() (part string) {
		part, rest, _ = strings.Cut(rest, "/")
		return part
	}
	if !core {
		var grouped bool
		if rest, grouped = strings.CutPrefix(path, "/apis/"); !grouped {
			t.Route = fixedRoute(path)
			return t
		}
		t.Group = next()
	}
	t.Version = next()
	rest, t.watchPath = strings.CutPrefix(rest, "watch/")
	base := path[:len(path)-len(rest)]
	t.Resource, t.Name = next(), next()
	scope := ""
	if t.Resource == "namespaces" && rest != "" && rest != "status" && rest != "finalize" {
		t.Namespace, scope = t.Name, "namespaces/{namespace}/"
		t.Resource, t.Name = next(), next()
	}
	switch t.Subresource = next(); {
	case t.Resource == "":
		t.Route = strings.TrimSuffix(base, "/")
	case t.Name == "" && scope == "":
		t.Route = path[:len(base)+len(t.Resource)]
	case t.Name == "":
		t.Route = base + scope + t.Resource
	case t.Subresource == "":
		t.Route = base + scope + t.Resource + "/{name}"
	case rest == "":
		t.Route = base + scope + t.Resource + "/{name}/" + t.Subresource
	default:
		t.Route = base + scope + t.Resource + "/{name}/" + t.Subresource + "/{path}"
	}
	return t
}

func fixedRoute(path string) string {
	switch path = strings.TrimSuffix(path, "/"); path {
	case "/api", "/apis", "/version", "/metrics", "/metrics/slis", "/healthz", "/livez", "/readyz", "/flagz", "/statusz",
		"/openapi/v2", "/openapi/v3", "/openid/v1/jwks", "/.well-known/openid-configuration":
		return path
	}
	for _, prefix := range [...]string{"/healthz/", "/livez/", "/readyz/", "/openapi/v3/", "/debug/pprof/", "/logs/"} {
		if strings.HasPrefix(path, prefix) {
			return prefix + "{path}"
		}
	}
	return ""
}

// LongRunning reports whether the request lasts by design, so that its length says nothing.
func (t *Target) LongRunning(verb string) bool {
	switch t.Subresource {
	case "attach", "exec", "log", "portforward", "proxy":
		return true
	}
	if t.watchPath || strings.EqualFold(verb, "watch") || verb == "CONNECT" || strings.HasPrefix(t.Path, "/debug/pprof/") {
		return true
	}
	if verb != "GET" || t.Name != "" {
		return false
	}
	// Up to 1.21 an HTTP line shows a watch only in its query.
	for parameter := range strings.SplitSeq(t.Query, "&") {
		if key, value, _ := strings.Cut(parameter, "="); key == "watch" {
			return value != "0" && !strings.EqualFold(value, "false")
		}
	}
	return false
}

// Method returns the HTTP method behind a verb of the log or the audit log, or "" if several fit.
func Method(verb string) string {
	switch verb {
	case "GET", "LIST", "WATCH", "get", "list", "watch":
		return "GET"
	case "POST", "CREATE", "post", "create":
		return "POST"
	case "PUT", "UPDATE", "put", "update":
		return "PUT"
	case "PATCH", "APPLY", "patch":
		return "PATCH"
	case "DELETE", "DELETECOLLECTION", "delete", "deletecollection":
		return "DELETE"
	case "HEAD", "head":
		return "HEAD"
	case "OPTIONS", "options":
		return "OPTIONS"
	}
	return ""
}
