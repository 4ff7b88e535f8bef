package diagnose_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

// line is a line of the apiserver's log, which starts with its severity's letter, or the members of one of etcd's.
type line struct {
	at   time.Duration
	text string
}

func (l line) String() string {
	at := origin.Add(l.at)
	if strings.HasPrefix(l.text, `"`) {
		return fmt.Sprintf(`{"level":"warn","ts":%q,"caller":"etcdserver/server.go:1",%s}`, at.Format(time.RFC3339Nano), l.text)
	}
	return l.text[:1] + at.Format("0102 15:04:05.000000") + "       1 file.go:1]" + l.text[1:]
}

// onset is when a fault begins in a log of an hour.
const onset = 20 * time.Minute

func repeat(count int, every time.Duration, text string) (lines []line) {
	for i := range count {
		lines = append(lines, line{onset + time.Duration(i)*every, text})
	}
	return lines
}

// diagnoseLog puts lines into an hour of routine ones, so that they are no excerpt.
func diagnoseLog(t *testing.T, lines ...[]line) diagnose.Diagnosis {
	t.Helper()
	all := slices.Concat(lines...)
	for at := time.Duration(0); at < time.Hour; at += 10 * time.Second {
		all = append(all, line{at, "I quota admission added evaluator for: pods"})
	}
	slices.SortStableFunc(all, func(a, b line) int { return cmp.Compare(a.at, b.at) })
	texts := map[string]string{}
	for _, one := range all {
		name := "a.log"
		if strings.HasPrefix(one.text, `"`) {
			name = "b.log"
		}
		texts[name] += one.String() + "\n"
	}
	folder := t.TempDir()
	for name, text := range texts {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	report := logtest.Report(t, origin.Year(), folder)
	return diagnose.Diagnosis{Incidents: report.Incidents, Verdict: report.Verdict}
}

const (
	refusedByEtcd = `W [core] [Channel #1 SubChannel #2]grpc: addrConn.createTransport failed to connect to {Addr: "10.1.1.1:2379", ServerName: "10.1.1.1:2379", }. ` +
		`Err: connection error: desc = "transport: Error while dialing: dial tcp 10.1.1.1:2379: connect: connection refused"`
	deadAPIService = `E "Unhandled Error" err="v1beta1.metrics.k8s.io failed with: failing or missing response from https://10.2.2.2:443/apis/metrics.k8s.io/v1beta1: ` +
		`Get \"https://10.2.2.2:443/apis/metrics.k8s.io/v1beta1\": dial tcp 10.2.2.2:443: connect: no route to host" logger="UnhandledError"`
	deadWebhook = `W Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": failed to call webhook: ` +
		`Post "https://a.ops.svc:443/?timeout=10s": tls: failed to verify certificate: x509: certificate signed by unknown authority`
	cacheReset = `W Terminating all watchers from cacher widgets.example.io`
	slowSync   = `"msg":"slow fdatasync","took":"1.2s","expected-duration":"1s"`
	lostLeader = `"msg":"raft.node: aaaa lost leader bbbb at term 3"`
	version    = "I Version: v1.34.3"
	listening  = "I Serving securely on [::]:6443"
)

func TestEachSignatureAndItsNoise(t *testing.T) {
	// noise is the number of lines that must not make an incident.
	f := func(kind, text string, noise int, culprits []string, inSummary string) {
		t.Run(kind+"/"+inSummary, func(t *testing.T) {
			incident := only(t, diagnoseLog(t, repeat(60, 2*time.Second, text)), kind)
			checkTimes(t, incident, period{onset, onset + 2*time.Minute})
			assert.Equal(t, culprits, culpritsOf(incident))
			assert.Contains(t, incident.Summary, inSummary)

			cited := incident.Evidence[slices.IndexFunc(incident.Evidence, func(e diagnose.Evidence) bool { return e.File != "" })]
			assert.Equal(t, line{onset, text}.String(), linesOf(t, cited.File)[cited.Line-1])

			assert.Empty(t, diagnoseLog(t, repeat(noise, 2*time.Second, text)).Incidents)
		})
	}
	const unauthenticated = `E "Unable to authenticate the request" err=`
	f("apiservice.unavailable", deadAPIService, 4, []string{"v1beta1.metrics.k8s.io"}, "no route to host")
	f("audit.loss", `E Error in audit plugin 'log' affecting 1 audit events: write /var/log/audit.log: no space left on device`, 0, nil, "no space left on device")
	f("authentication.failing", unauthenticated+`"[invalid bearer token, service account token has expired]"`, 15, nil, "token has expired")
	f("authentication.failing", `E oidc authenticator: initializing plugin: Get "https://id.example.com/.well-known/openid-configuration": `+
		`dial tcp: lookup id.example.com: no such host`, 4, nil, "OIDC")
	f("clock.skew", unauthenticated+`"[invalid bearer token, service account token is not valid yet]"`, 2, nil, "not valid yet")
	f("clock.skew", `"msg":"prober found high clock drift","remote-peer-id":"bbbb","clock-drift":"4.5s"`, 2, nil, "4.50 s")
	f("egress.failing", `E failed to create connection to uds name /run/konnectivity-server.socket, error: dial unix: connect: connection refused`, 4, nil, "konnectivity")
	f("encryption.failing", `E cacher (secrets): unexpected ListAndWatch error: failed to list *core.Secret: `+
		`unable to transform key "/registry/secrets/a/b": no matching prefix found; reinitializing...`, 2, nil, "no matching prefix found")
	f("etcd.disk", slowSync, 2, nil, "1.20 s")
	f("etcd.leader", lostLeader, 0, []string{"bbbb"}, "member bbbb")
	f("etcd.network", `"msg":"dropped internal Raft message since sending buffer is full (overloaded network)","remote-peer-id":"bbbb"`, 2, []string{"bbbb"}, "cut off")
	f("etcd.quota", `E apiserver received an error that is not an metav1.Status: etcdserver: mvcc: database space exceeded`, 0, nil, "quota")
	f("etcd.slow", `E apiserver received an error that is not an metav1.Status: etcdserver: request timed out`, 4, nil, "request timed out")
	f("etcd.unreachable", refusedByEtcd, 2, []string{"10.1.1.1:2379"}, "connection refused")
	f("unexplained", `E "Timeout or abort while handling" method="GET" URI="/api/v1/nodes" auditID="1"`, 15, nil, "do not show why")
	f("watch_cache.unready", cacheReset, 9, nil, "widgets.example.io")
	f("webhook.failing", deadWebhook, 4, []string{"a.example.com"}, "unknown authority")
}

func TestTheDeepestCauseIsTheIncident(t *testing.T) {
	f := func(kind, cause, symptom, inEvidence string) {
		t.Run(kind, func(t *testing.T) {
			incident := only(t, diagnoseLog(t, repeat(30, time.Second, symptom), repeat(30, time.Second, cause)), kind)
			assert.Contains(t, fmt.Sprint(incident.Evidence), inEvidence)
			assert.NotContains(t, culpritsOf(incident), "v1beta1.metrics.k8s.io")
		})
	}
	f("etcd.disk", slowSync, lostLeader, "lost its leader")
	f("etcd.unreachable", refusedByEtcd, cacheReset, "watch cache")
	f("egress.failing", `E failed to create connection to uds name /run/k.socket, error: connection refused`, deadAPIService, "v1beta1.metrics.k8s.io")
}

func TestUnrelatedFaultsStayApartWorstFirst(t *testing.T) {
	diagnosis := diagnoseLog(t, repeat(60, time.Second, deadAPIService), repeat(60, time.Second, deadWebhook), repeat(60, time.Second, slowSync))
	assert.Equal(t, []string{"etcd.disk", "webhook.failing", "apiservice.unavailable"}, kindsOf(diagnosis.Incidents))
}

func later(by time.Duration, lines []line) []line {
	for i := range lines {
		lines[i].at += by
	}
	return lines
}

func TestSpellsCloseTogetherAreOneIncident(t *testing.T) {
	spell := func(after time.Duration) []line { return later(after, repeat(10, time.Second, deadWebhook)) }
	diagnosis := diagnoseLog(t, spell(0), spell(5*time.Minute), spell(30*time.Minute))
	require.Len(t, diagnosis.Incidents, 2)
	checkTimes(t, diagnosis.Incidents[0], period{onset, onset + 5*time.Minute + 10*time.Second})
	assert.Contains(t, diagnosis.Incidents[0].Evidence[0].Text, "2 spells")
}

func TestABurstOfCallsThatFailOpenIsNoIncident(t *testing.T) {
	failingOpen := strings.Replace(deadWebhook, "failing closed", "failing open", 1)
	assert.Empty(t, diagnoseLog(t, repeat(16, millisecond, failingOpen)).Incidents)
	only(t, diagnoseLog(t, repeat(16, time.Second, failingOpen)), "webhook.failing")
	only(t, diagnoseLog(t, repeat(16, millisecond, deadWebhook)), "webhook.failing")
}

func TestAnIncidentWithNoTimeIsGivenNone(t *testing.T) {
	incident := only(t, diagnoseTexts(t, "Error: unknown flag: --insecure-port"), "server.failed")
	encoded, err := json.Marshal(incident)
	require.NoError(t, err)
	assert.NotContains(t, string(encoded), `"start"`)
	assert.NotContains(t, string(encoded), `"end"`)
}

func TestAFailureThatSeveralLinesReportCountsOnce(t *testing.T) {
	const quota = "etcdserver: mvcc: database space exceeded"
	incident := only(t, diagnoseLog(t,
		repeat(78, time.Second, `W "retrying of unary invoker failed" error="rpc error: code = ResourceExhausted desc = `+quota+`"`),
		repeat(78, time.Second, `E apiserver received an error that is not an metav1.Status: `+quota),
	), "etcd.quota")
	assert.Contains(t, incident.Evidence[0].Text, "78 refusals")
}

func TestStartsAndExits(t *testing.T) {
	running := []line{{0, version}, {time.Second, listening}}
	stopping := []line{{onset - time.Minute, "I [graceful-termination] apiserver is exiting"}}
	starting := []line{{onset, version}, {onset + 25*time.Second, listening}}

	assert.Empty(t, diagnoseLog(t, running, stopping, starting).Incidents, "an orderly restart")
	assert.Empty(t, diagnoseLog(t, starting, repeat(20, time.Second, refusedByEtcd), repeat(20, time.Second, deadAPIService)).Incidents,
		"what a start shows while things come up")

	killed := only(t, diagnoseLog(t, running, starting), "server.failed")
	assert.Contains(t, killed.Summary, "probably killed")

	failed := []line{{onset, version}, {onset + 20*time.Second, `E "command failed" err="open /etc/ca.crt: no such file or directory"`}}
	assert.Contains(t, only(t, diagnoseLog(t, failed), "server.failed").Summary, "/etc/ca.crt")

	timedOut := []line{{onset, version}, {onset + 20*time.Second, `E "command failed" err="context deadline exceeded"`}}
	only(t, diagnoseLog(t, timedOut, repeat(20, time.Second, refusedByEtcd)), "etcd.unreachable")
}

func TestAnOrderlyHandoverIsNoIncident(t *testing.T) {
	handover := `"msg":"leadership transfer finished","local-member-id":"bbbb","old-leader-member-id":"bbbb","new-leader-member-id":"aaaa"`
	assert.Empty(t, diagnoseLog(t, repeat(1, 0, lostLeader), repeat(1, 0, handover)).Incidents)
}

func TestASlowDiskNamesItsMemberOnlyIfTheLogShowsOne(t *testing.T) {
	member := func(id string) []line {
		return []line{{0, `"msg":"peer became inactive (message send to peer failed)","local-member-id":"` + id + `","peer-id":"cccc"`}}
	}
	syncs := repeat(5, time.Second, slowSync)
	assert.Equal(t, []string{"aaaa"}, culpritsOf(only(t, diagnoseLog(t, member("aaaa"), syncs), "etcd.disk")))
	assert.Empty(t, only(t, diagnoseLog(t, member("aaaa"), member("bbbb"), syncs), "etcd.disk").Culprits)
}

func TestWhatAClientOrAWebhookSaysIsNoSignature(t *testing.T) {
	const quota = "etcdserver: mvcc: database space exceeded"
	for _, text := range []string{
		`W rejected by webhook "a.example.com": &errors.StatusError{ErrStatus:v1.Status{Message:"` + quota + `"}}`,
		`E "Timeout or abort while handling" method="GET" URI="/` + quota + `" auditID="1"`,
		`I "Updating" name="` + quota + `"`,
	} {
		assert.Empty(t, diagnoseLog(t, repeat(10, time.Second, text)).Incidents, text)
	}
}

func TestTheVerdictSaysWhatTheLogsCouldNotShow(t *testing.T) {
	verdict := diagnoseLog(t).Verdict
	assert.Contains(t, verdict, "the logs are calm")
	assert.Contains(t, verdict, "Without the audit log")
	assert.Contains(t, verdict, "etcd's log")

	verdict = diagnoseLog(t, repeat(200, time.Second, `"msg":"something new"`)).Verdict
	assert.Contains(t, verdict, "No incident was found, though the logs hold 200 warnings of etcd.")

	for _, name := range []string{"grepped-steps-only.log", "headers-only-webhook.log", "k9s-box-wrapped.log"} {
		assert.NotContains(t, logtest.Report(t, 0, logtest.Testdata("forms/"+name)).Verdict, "calm", name)
	}
}
