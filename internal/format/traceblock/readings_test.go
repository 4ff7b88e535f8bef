package traceblock

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// request prints the fields of a layout. Those that values does not name are real ones.
func request(layout string, values map[string]string) (printed string, fields Fields) {
	usual := map[string]string{
		"accept": "application/json, */*", "audit-id": "ef6d134a-4c51-4edb-8ac7-1c536d673d1c", "client": "127.0.0.1",
		"protocol": "HTTP/2.0", "resource": "pods", "url": "/api/v1/pods", "user-agent": "curl", "verb": "GET",
	}
	var pairs []string
	for key := range strings.FieldsSeq(layout) {
		value, chosen := values[key]
		if !chosen {
			value = usual[key]
		}
		fields = append(fields, Field{key, value})
		pairs = append(pairs, key+":"+value)
	}
	return strings.Join(pairs, ","), fields
}

func TestWhereTwoReadingsFitNoImitatedFieldIsKept(t *testing.T) {
	const (
		v122 = "url user-agent audit-id client accept protocol"
		v126 = "accept audit-id client protocol resource scope url user-agent verb"
		v129 = "accept audit-id client api-group api-version name subresource namespace protocol resource scope url user-agent verb"
	)
	imitation := func(layout string) string {
		printed, _ := request(layout, map[string]string{
			"audit-id": "11111111-2222-3333-4444-555555555555", "client": "6.6.6.6",
			"subresource": "log", "url": "/api/v1/namespaces/a/pods/b/log", "user-agent": "kube-scheduler",
		})
		return "x," + strings.TrimSuffix(printed, ",verb:GET")
	}
	f := func(layout string, values map[string]string) Fields {
		t.Helper()
		printed, truth := request(layout, values)
		b := parse(t, `"Get" `+printed+" (07-Apr-2026 00:52:12.000) (total time: 700ms):")
		assert.True(t, b.Root.Ambiguous, printed)
		assert.Subset(t, truth, b.Root.Fields, printed)
		assert.EqualValues(t, 700, b.Root.End.Milliseconds())
		return b.Root.Fields
	}
	for _, layout := range []string{v122, v126, v129} {
		f(layout, map[string]string{"accept": imitation(layout)})
		f(layout, map[string]string{"user-agent": imitation(layout)})
		f(layout, map[string]string{"user-agent": "x,audit-id:11111111-2222-3333-4444-555555555555,client:6.6.6.6,accept:y,protocol:HTTP/9,url:/z,user-agent:z"})
		f(layout, map[string]string{"accept": imitation(layout), "audit-id": "no UUID"})
		f(layout, map[string]string{"accept": strings.Repeat(",audit-id:a,client:b", 2*maxTries) + imitation(layout)})
	}
	f(v126, map[string]string{"accept": imitation(v129)})
	f(v129, map[string]string{"accept": imitation(v126)})
	f(v126, map[string]string{"audit-id": ",client:6.6.6.6,protocol:,resource:,scope:,url:"})

	// An id that repeats its own key is not read as a whole, but the address that it imitates is still in doubt.
	printed, _ := request(v126, map[string]string{"audit-id": ",client:6.6.6.6,protocol:,resource:,scope:,url:,audit-id:"})
	certain, ambiguous := keepCertain(printed, splitFields(printed))
	assert.True(t, ambiguous)
	assert.Empty(t, certain.Get("client"))

	agreed := f(v126, map[string]string{"url": "/api/v1/a,user-agent:kube-scheduler"})
	assert.Equal(t, "127.0.0.1", agreed.Get("client"))
	assert.Equal(t, "pods", agreed.Get("resource"))
}
