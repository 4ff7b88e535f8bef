package request

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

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
