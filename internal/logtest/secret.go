package logtest

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Secret is the data of the Secrets that SecretEvent makes up. Its length is a multiple of three, so it has one spelling in base64.
const Secret = "MADEUPVALUE!"

// SecretAuditID is the id of a SecretEvent, and SecretTraceID its trace id.
const (
	SecretAuditID = "11111111-2222-4333-8444-555555555555"
	SecretTraceID = "11111111222243338444555555555555"
)

var encodedSecret = base64.StdEncoding.EncodeToString([]byte(Secret))

// SecretEvent returns the audit event of a slow update of a Secret, of about the given size.
// Its objects hold the data in base64, and in plain text in an annotation.
func SecretEvent(size int) string {
	repeats := size/(2*(len(Secret)+len(encodedSecret))) + 1
	applied := `{"stringData":{"k":"` + strings.Repeat(Secret, repeats) + `"}}` + "\n"
	object := fmt.Sprintf(`{"kind":"Secret","metadata":{"name":"db","annotations":{"kubectl.kubernetes.io/last-applied-configuration":%q}},"data":{"k":%q}}`,
		applied, strings.Repeat(encodedSecret, repeats))
	return `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"` + SecretAuditID + `",` +
		`"stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/secrets/db","verb":"update","user":{"username":"alice"},` +
		`"sourceIPs":["192.0.2.7"],"userAgent":"demo","responseStatus":{"metadata":{},"code":200},` +
		`"requestObject":` + object + `,"responseObject":` + object + `,` +
		`"requestReceivedTimestamp":"2026-04-07T00:52:12.100000Z","stageTimestamp":"2026-04-07T00:52:13.500000Z",` +
		`"annotations":{"apiserver.latency.k8s.io/etcd":"1.3s"}}`
}

// Fragments splits a line as containerd does, into lines of its stdout.
func Fragments(line string) (lines []string) {
	const size = 16 << 10
	for ; len(line) > size; line = line[size:] {
		lines = append(lines, "2026-04-07T00:52:13.503187654Z stdout P "+line[:size]+"\n")
	}
	return append(lines, "2026-04-07T00:52:13.503187654Z stdout F "+line+"\n")
}

// AssertNoSecret fails if an output holds even half of the Secret, plain or in base64.
func AssertNoSecret(t testing.TB, output string, messageAndArgs ...any) {
	t.Helper()
	for _, part := range [...]string{Secret[:6], Secret[6:], encodedSecret[:8], encodedSecret[8:]} {
		if at := strings.Index(output, part); at >= 0 {
			assert.Fail(t, "a Secret leaked: "+output[max(at-200, 0):at+len(part)], messageAndArgs...)
			return
		}
	}
}
