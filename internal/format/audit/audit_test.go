package audit

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

func FuzzParse(f *testing.F) {
	f.Add(`{"auditID":"a","stage":"Panic","requestURI":"/api/v1/pods","requestObject":{},"requestReceivedTimestamp":"2026-04-07T00:52:12Z",` +
		`"stageTimestamp":"2026-04-07T00:52:13Z","user":{"groups":["a"]},"annotations":{"apiserver.latency.k8s.io/etcd":"1s"}}`)
	f.Add(`2026-04-07T00:52:12.5Z AUDIT: id="a" uri="/x" response="200"`)
	f.Fuzz(func(t *testing.T, text string) {
		var e Event
		e.ParseLegacy(text)
		object, ok := jsontext.Object(text)
		if !ok || !e.Parse(object) {
			return
		}
		require.GreaterOrEqual(t, int64(e.Duration), int64(0))
		stripped, ok := jsontext.Object(WithoutObjects(text))
		require.True(t, ok && e.Parse(stripped))
		require.Empty(t, e.Objects)
	})
}
