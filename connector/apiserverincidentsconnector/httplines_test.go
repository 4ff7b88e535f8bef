package apiserverincidentsconnector

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
)

// httpLinesOf makes up the lines that -v=3 would have logged for the requests of an audit log.
func httpLinesOf(t *testing.T, auditLog []plog.Logs) string {
	methods := map[string]string{"create": "POST", "update": "PUT"}
	var lines strings.Builder
	for _, r := range logtest.Gather(auditLog, nil).Records {
		var event struct {
			AuditID, Stage, Verb, RequestURI, UserAgent string
			SourceIPs                                   []string
			ResponseStatus                              struct{ Code int }
			RequestReceivedTimestamp, StageTimestamp    time.Time
		}
		require.NoError(t, json.Unmarshal([]byte(describe.TextOf(r.Attributes(), attr.Original)), &event))
		if event.Stage != "ResponseComplete" {
			continue
		}
		method, found := methods[event.Verb]
		if !found {
			method = strings.ToUpper(event.Verb)
		}
		message := fmt.Sprintf(`"HTTP" verb=%q URI=%q latency=%q userAgent=%q audit-ID=%q srcIP="%s:4000" resp=%d`, method, event.RequestURI,
			event.StageTimestamp.Sub(event.RequestReceivedTimestamp), event.UserAgent, event.AuditID, event.SourceIPs[0], event.ResponseStatus.Code)
		lines.WriteString(klogLine("I", event.StageTimestamp, message) + "\n")
	}
	return lines.String()
}

// Only its audit event names the user of a fast request, so an HTTP line that comes first must wait for it.
func TestHTTPLinesAndAuditEventsInAnyOrder(t *testing.T) {
	for _, name := range []string{"v1.37.2/two-faults", "v1.33.4/apf-throttling"} {
		auditPath := glob(t, logtest.Testdata("incidents/"+name+"/audit.log*"))[0]
		linesPath := filepath.Join(t.TempDir(), "kube-apiserver.log")
		require.NoError(t, os.WriteFile(linesPath, []byte(httpLinesOf(t, read(t, auditPath))), 0o600))
		r := &recording{paths: []string{linesPath, auditPath}}
		r.read(t)
		require.NotEmpty(t, r.reported)
		inBubble(t, name, r.checkBacklog)
	}
}
