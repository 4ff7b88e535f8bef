package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// dialFailure is gRPC's warning, whose reason is on the last of several lines.
func dialFailure(ms int, reason string) string {
	return logLine("W", ms, "[core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed to connect to {\n"+
		`  "Addr": "127.0.0.1:2379",`+"\n"+`  "Metadata": null`+"\n"+`}. Err: connection error: desc = "transport: `+reason+`"`)
}

const expiredCertificate = "authentication handshake failed: x509: certificate has expired or is not yet valid: " +
	"current time 2024-03-05T12:00:00Z is after 2024-02-03T03:37:19Z"

func TestAnExampleKeepsItsInnermostReason(t *testing.T) {
	f := func(log, reason string) {
		t.Helper()
		r := gather(t, log)
		require.Len(t, r.Problems, 1)
		assert.Contains(t, r.Problems[0].Example, reason)
		assert.NotContains(t, r.Problems[0].Example, "\n")
		assert.LessOrEqual(t, len(r.Problems[0].Example), 512)
		for _, columns := range []int{80, 100, 120} {
			assert.Contains(t, text(t, r, columns, false), reason)
		}
	}
	wrappers := strings.Repeat("could not do the next thing: ", 200)
	f(dialFailure(0, expiredCertificate), "certificate has expired")
	f(logLine("E", 0, wrappers+"no space left on device"), "no space left on device")
	f(logLine("E", 0, `"Sync failed" err="`+wrappers+`permission denied"`), "permission denied")
}

func TestAFatalErrorKeepsItsInnermostReason(t *testing.T) {
	r := gather(t, logLine("E", 0, `"command failed" err="`+strings.Repeat("could not load: ", 100)+`no such file or directory"`))
	assert.Regexp(t, "^command failed: .*….*no such file or directory$", r.LastFatalError.Message)

	r = gather(t, logLine("F", 0, "cannot listen: address in use\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:7 +0x1d"))
	assert.Equal(t, "cannot listen: address in use", r.LastFatalError.Message)
}

func TestAnErrorFromEtcdIsCountedOnce(t *testing.T) {
	const answer = "etcdserver: request timed out"
	attempt := func(n int) string {
		return fmt.Sprintf(`{"level":"warn","ts":"2024-03-05T12:00:00.000Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:65",`+
			`"msg":"retrying of unary invoker failed","attempt":%d,"error":"rpc error: code = Unavailable desc = %s"}`+"\n", n, answer)
	}
	client := attempt(0)
	handler := logLine("E", 1, "apiserver received an error that is not an metav1.Status: "+answer)
	lease := logLine("E", 2, `"Failed to update lease" err="`+answer+`"`)
	compaction := logLine("E", 3, "etcd: endpoint ([https://a:2379]) compact failed: "+answer)
	watch := logLine("E", 4, "watch chan error: "+answer)
	f := func(name, log string, want int) {
		t.Helper()
		assert.Contains(t, gather(t, log).Findings, fmt.Sprintf("Errors from etcd: timeout ×%d.", want), name)
	}
	f("three lines for each", strings.Repeat(client+handler+lease, 2)+strings.Repeat(client+handler, 3), 5)
	f("no line of the client", strings.Repeat(handler+lease, 3), 3)
	f("only the controller's lines", lease+lease, 2)
	f("calls that were tried again", strings.Repeat(client+attempt(1)+attempt(2), 2), 2)
	f("a compaction is no request", handler+compaction, 2)
	f("but it is a call", client+handler+client+compaction, 2)
	f("two repairs", logLine("E", 0, "unable to refresh the port allocations: "+answer)+
		logLine("E", 1, "unable to persist the updated service IP allocations: "+answer), 2)
	f("a summary of attempts", lease+lease+logLine("E", 3, `"Will retry updating lease" err="`+answer+`"`), 2)
	f("a watch cache that cannot start", strings.Repeat(logLine("E", 0, "failed to sync with latest state: "+answer)+
		logLine("E", 1, "cacher (pods): unexpected ListAndWatch error: "+answer), 2), 2)
	f("a watch is no call", client+handler+watch, 2)
}

func TestOnlyAStartsRoutineLinesAreHarmless(t *testing.T) {
	const hour = 3_600_000
	const abandoned = "Error while dialing: dial tcp 127.0.0.1:2379: operation was canceled"
	version := logLine("I", 0, "Version: v1.34.3")
	f := func(name, log string, want ...bool) {
		t.Helper()
		var got []bool
		for _, p := range gather(t, log).Problems {
			got = append(got, p.Harmless)
		}
		assert.Equal(t, want, got, name)
	}
	f("during a start", version+dialFailure(500, abandoned), true)
	f("with no start", dialFailure(500, abandoned), false)
	f("long after a start", version+dialFailure(hour, abandoned), false)
	f("a fault during a start", version+dialFailure(500, expiredCertificate), false)
	f("a fault among routine lines", version+strings.Repeat(dialFailure(500, abandoned), 3)+dialFailure(600, expiredCertificate), false, true)
	f("a line that only a start logs", logLine("W", 0, "Skipping API a/v1 because it has no resources."), true)
	f("an unknown line", version+logLine("W", 1, "something new"), false)
}

func TestHarmlessLinesComeLastAndShareALine(t *testing.T) {
	r := gather(t, logLine("I", 0, "Version: v1.34.3")+
		logLine("E", 1, `"Failed to ensure lease exists, will retry" err="namespaces \"kube-system\" not found"`)+
		strings.Repeat(logLine("W", 2, "Skipping API a/v1 because it has no resources."), 30)+logLine("W", 3, "something new"))
	assert.Equal(t, "something new", r.Problems[0].Example)
	assert.Equal(t, [2]int64{1, 31}, [2]int64{r.Errors, r.Warnings})
	assert.Regexp(t, `something new\n +31  harmless, usual at a start: api_group.skipped, lease.ensure_failed\n`, text(t, r, 100, false))
	assert.Contains(t, text(t, r, 100, true), "\x1b[2mharmless")
}
