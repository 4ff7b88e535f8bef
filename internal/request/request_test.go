package request

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

func TestParseURI(t *testing.T) {
	f := func(uri, route, parts string) {
		t.Helper()
		got := ParseURI(uri)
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
		target := ParseURI(uri)
		assert.Equal(t, want, target.LongRunning(verb), request)
	}
}

func FuzzHTTPLine(f *testing.F) {
	f.Add(`GET /api/v1/pods?limit=500: (1.2ms) 200 [kubectl 10.0.0.7:51234]`)
	f.Add(`verb="GET" URI="/api/v1/pods" latency=1.2ms UserAgent="k" srcIP="[::1]:1": hijacked`)
	f.Fuzz(func(t *testing.T, text string) {
		if r, ok := FromText(text); ok {
			require.True(t, r.Finished && r.Duration >= 0 && r.Verb != "")
		}
	})
}

func FuzzAudit(f *testing.F) {
	f.Add(`{"auditID":"a","stage":"Panic","requestURI":"/api/v1/pods","requestObject":{},"requestReceivedTimestamp":"2026-04-07T00:52:12Z",` +
		`"stageTimestamp":"2026-04-07T00:52:13Z","user":{"groups":["a"]},"annotations":{"apiserver.latency.k8s.io/etcd":"1s"}}`)
	f.Add(`2026-04-07T00:52:12.5Z AUDIT: id="a" uri="/x" response="200"`)
	f.Fuzz(func(t *testing.T, text string) {
		var a Audit
		a.ParseLegacy(text)
		if object, ok := jsontext.Object(text); ok && a.Parse(object) {
			require.GreaterOrEqual(t, int64(a.Duration), int64(0))
			stripped, ok := jsontext.Object(WithoutObjects(object))
			require.True(t, ok && a.Parse(stripped))
			require.Empty(t, a.Objects)
		}
	})
}
