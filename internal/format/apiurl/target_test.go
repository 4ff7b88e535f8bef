package apiurl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParse(t *testing.T) {
	f := func(uri, route, parts string) {
		t.Helper()
		got := Parse(uri)
		assert.Equal(t, route, got.Route)
		assert.Equal(t, parts, strings.Join([]string{got.Group, got.Version, got.Namespace, got.Resource, got.Name, got.Subresource}, "|"))
	}
	f("/api/v1/pods?limit=5", "/api/v1/pods", "|v1||pods||")
	f("/api/v1/namespaces/a", "/api/v1/namespaces/{name}", "|v1||namespaces|a|")
	f("/api/v1/namespaces/a/finalize", "/api/v1/namespaces/{name}/finalize", "|v1||namespaces|a|finalize")
	f("/apis/apps/v1/namespaces/a/deployments/d/scale", "/apis/apps/v1/namespaces/{namespace}/deployments/{name}/scale", "apps|v1|a|deployments|d|scale")
	f("/api/v1/nodes/n/proxy/metrics/x", "/api/v1/nodes/{name}/proxy/{path}", "|v1||nodes|n|proxy")
	f("/api/v1/watch/namespaces/a/pods", "/api/v1/watch/namespaces/{namespace}/pods", "|v1|a|pods||")
	f("/apis/g/v1/roles/system%3Anode", "/apis/g/v1/roles/{name}", "g|v1||roles|system:node|")
	f("/apis/apps/v1", "/apis/apps/v1", "apps|v1||||")
	f("/readyz/etcd?verbose", "/readyz/{path}", "|||||")
	f("/wp-admin", "", "|||||")
}

func TestLongRunning(t *testing.T) {
	for request, want := range map[string]bool{
		"watch /api/v1/pods": true, "GET /api/v1/pods?a=b&watch=1": true, "GET /api/v1/watch/pods": true,
		"get /api/v1/namespaces/a/pods/p/log": true, "create /api/v1/namespaces/a/pods/p/exec": true,
		"GET /api/v1/pods?watch=false": false, "LIST /api/v1/pods": false, "get /api/v1/namespaces/a/pods/log": false,
	} {
		verb, uri, _ := strings.Cut(request, " ")
		target := Parse(uri)
		assert.Equal(t, want, target.IsLongRunning(verb), request)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("/apis/apps/v1/namespaces/shop/deployments/cart/scale?watch=true")
	f.Add("/api/v1/watch/namespaces/%zz//")
	f.Fuzz(func(t *testing.T, uri string) {
		target := Parse(uri)
		for _, segment := range []string{target.Group, target.Version, target.Namespace, target.Resource} {
			assert.Contains(t, target.Path, segment)
		}
	})
}
