package apiserverlogprocessor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// The ids are those that the entries have with their tokens. They are a contract between versions.
func TestTokensAreMaskedAndIDsStay(t *testing.T) {
	for _, c := range []struct {
		text string
		ids  []string
	}{
		{`{"kind":"Event","auditID":"a","stage":"ResponseComplete","requestURI":"/api/v1/pods?limit=1\u0026access_token=MADEUPVALUE!","verb":"list","requestReceivedTimestamp":"2026-04-07T00:52:12Z","stageTimestamp":"2026-04-07T00:52:14Z"}`, []string{
			"ea02d93d8824e08230eff983ae2c5fc9 8b176ffb30a3b4e5",
		}},
		{`I0407 00:52:13.503100       1 a.go:1] GET /api/v1/nodes?token=MADEUPVALUE!: (2.5s) 200 [kubectl 192.0.2.7:1]`, []string{
			"83c7c1400acf91ba4374e8b7f878aa2f 1dca9b560a0a34b1",
		}},
		{`I0407 00:52:13.503100       1 a.go:1] "HTTP" verb="GET" URI="/version?token=MADEUPVALUE!" latency="2s" audit-ID="b" resp=200`, []string{
			"d0165b3d9deae352a576e8105593ac28 39ee13b01de38115",
		}},
		{`I0407 00:52:13.503100       1 a.go:1] Trace[1]: "Get" url:/x (07-Apr-2026 00:52:12.103) (total time: 1400ms):
Trace[1]: ---"Call failed" err:Post "https://a/b?token=MADEUPVALUE!": EOF 1399ms (00:52:13.502)
Trace[1]: [1.4s] [1.4s] END`, []string{
			"1a47dbab03cc75206f287f5a89998e93 adaf94c72e71202f",
			"1a47dbab03cc75206f287f5a89998e93 4be70e80adbb9c44",
		}},
		{`E0407 00:52:13.503100       1 a.go:1] "Timeout or abort while handling" method="GET" URI="/x?id_token=MADEUPVALUE!" auditID="c"`, nil},
		{`unknown text with /x?token=MADEUPVALUE!`, nil},
	} {
		f := start(t, Config{KeepOriginal: true})
		f.send(batch(has{"copy": c.text}, c.text))
		allSpans := span.Options{FromAudit: true, FromHTTPLog: true, MinDuration: request.Slow}
		shipped := logtest.Gather(f.sink.AllLogs(), []ptrace.Traces{allSpans.FromLogs(f.sink.AllLogs()[0])})
		converted := logtest.Run(t, logtest.Options{Stdin: strings.NewReader(c.text), Record: record.Options{KeepOriginal: true}})

		for _, out := range []logtest.Output{shipped, converted} {
			all := strings.Join(append(out.RecordLines(), out.SpanLines()...), "\n") + out.FirstNotUnderstood
			logtest.AssertNoSecret(t, all)
			assert.Contains(t, all, "token=REDACTED")
			var ids []string
			for _, s := range out.Spans {
				ids = append(ids, s.TraceID().String()+" "+s.SpanID().String())
			}
			assert.Equal(t, c.ids, ids, c.text)
		}
	}
}
