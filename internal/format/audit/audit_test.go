package audit

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

func TestWhichEventsFinishARequest(t *testing.T) {
	f := func(stage string, status int, user string, want bool) {
		t.Helper()
		text := fmt.Sprintf(`{"auditID":"a","stage":%q,"responseStatus":{"code":%d},"user":%s,`+
			`"requestReceivedTimestamp":"2026-04-07T00:52:12Z","stageTimestamp":"2026-04-07T00:52:14Z"}`, stage, status, user)
		object, ok := jsontext.Object(text)
		require.True(t, ok, text)
		var e Event
		require.True(t, e.Parse(object), text)
		assert.Equal(t, want, e.Finished, text)
		if want {
			assert.Equal(t, 2*time.Second, e.Duration, text)
		} else {
			assert.Zero(t, e.Duration, text)
		}
	}
	const alice = `{"username":"alice"}`
	const nobody = `{}`
	f("ResponseComplete", 200, alice, true)
	f("Panic", 500, alice, true)
	f("RequestReceived", 0, alice, false)
	f("ResponseStarted", 200, alice, false)
	f("ResponseStarted", 200, nobody, false)
	// A failed authentication has no later stage. A known user's 401 came from further on, and has one.
	f("ResponseStarted", 401, nobody, true)
	f("ResponseStarted", 401, alice, false)
}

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
