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

// smallSecretEvent has each kind of member, and is small enough to be cut at every pair of places.
const smallSecretEvent = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"` + SecretAuditID + `","stage":"ResponseComplete",` +
	`"verb":"update","user":{"username":"a","extra":{"b":["c"]}},"responseStatus":{"metadata":{},"details":{"name":"d"}},` +
	`"requestObject":{"kind":"Secret","metadata":{"annotations":{"e":"` + Secret + `"}},"data":{"k":"` + Secret + `"},"type":"Opaque"},` +
	`"requestReceivedTimestamp":"2026-04-07T00:52:12Z","stageTimestamp":"2026-04-07T00:52:13Z","annotations":{"f":"g"}}`

// SplicedEvents returns lines in which an event is cut, and a gap and the rest of another follow it.
// With a step of 1 they are cut at every pair of places that leaves some of the second event's Secret.
func SplicedEvents(gap string, step int) (lines []string) {
	const event = smallSecretEvent
	firstRest := strings.Index(event, `"stage"`)
	lastRest := strings.LastIndex(event, Secret) + len(Secret)/2
	for end := 1; end < len(event); end++ {
		for start := firstRest + end%step; start <= lastRest; start += step {
			lines = append(lines, event[:end]+gap+event[start:])
		}
	}
	return lines
}

// QuotingEvents returns events that repeat a Secret outside their objects. Each has one finished request.
func QuotingEvents() map[string]string {
	annotated := func(event, value string) string {
		patch := `{"configuration":"vault","webhook":"inject.example.com","patch":[{"op":"add","path":"/data/k","value":` + value + `}],"patchType":"JSONPatch"}`
		return strings.TrimSuffix(event, "}}") + fmt.Sprintf(`,"patch.webhook.admission.k8s.io/round_0_index_0":%q}}`, patch)
	}
	small := SecretEvent(100)
	head, _, _ := strings.Cut(small, `"requestObject"`)
	_, tail, _ := strings.Cut(small, `"requestReceivedTimestamp"`)
	bare := head + `"requestReceivedTimestamp"` + tail
	refused := func(object string) string {
		cause := fmt.Sprintf(`Invalid value: %q: strict decoding error: unknown field "x"`, object)
		status := fmt.Sprintf(`"message":%q,"details":{"causes":[{"message":%q,"field":"patch"}]},"code":422`, ` "" is invalid: patch: `+cause, cause)
		return strings.Replace(bare, `"code":200`, status, 1)
	}
	return map[string]string{
		"a webhook's patch":            annotated(small, `"`+Secret+`"`),
		"a patch with no objects":      annotated(bare, `{"path":"`+Secret+`"}`),
		"a long patch in a huge event": annotated(SecretEvent(2<<20), `"`+strings.Repeat(Secret, 1000)+`"`),
		"a refused patch":              refused(`{"data":{"k":"` + Secret + `"}}`),
		"a refused strategic patch":    refused(`map[data:map[k:` + Secret + `]]`),
	}
}

// AppendedEvents returns lines that end with a whole event, whose id is SecretAuditID, after one whose id is not.
func AppendedEvents() map[string]string {
	event := SecretEvent(100)
	other := func(size int) string { return strings.Replace(SecretEvent(size), SecretAuditID, "other", 1) }
	small := other(100)
	inData := strings.Index(small, Secret) + len(Secret)
	return map[string]string{
		"after a whole event":     small + event,
		"after a brace":           small[:1] + event,
		"after a cut in the data": small[:inData] + event,
		"after zeros":             small[:inData] + strings.Repeat("\x00", 4096) + event,
		"after two cuts":          small[:inData] + small[:200] + event,
		"after a huge cut event":  other(4 << 20)[:3<<19] + event,
		"after the end of one":    small[inData-len(Secret):] + event,
		"a huge event":            small[:inData] + SecretEvent(2<<20),
	}
}
