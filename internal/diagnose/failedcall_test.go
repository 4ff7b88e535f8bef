package diagnose_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func failedCalls(webhook, service, reason string) []line {
	return repeat(30, 2*time.Second, fmt.Sprintf(
		`W Failed calling webhook, failing closed %s: failed calling webhook %[1]q: failed to call webhook: Post "https://%s.ops.svc:443/v?timeout=10s": %s`,
		webhook, service, reason))
}

func TestBackendsThatFailTogetherAreTheNetwork(t *testing.T) {
	three := func(reason string, services ...string) (lines []line) {
		for i, service := range services {
			lines = append(lines, failedCalls(fmt.Sprint("w", i, ".example.com"), service, strings.ReplaceAll(reason, "#", fmt.Sprint(i)))...)
		}
		return lines
	}
	const noRoute = "dial tcp 10.96.0.#:443: connect: no route to host"
	for _, reason := range []string{noRoute, "dial tcp 10.96.0.#:443: i/o timeout", "dial tcp 127.0.0.1:9345: connect: connection refused"} {
		incident := only(t, diagnoseLog(t, three(reason, "a", "b", "c")), "egress.failing")
		assert.Empty(t, incident.Culprits)
		assert.Contains(t, incident.Summary, "probably cannot reach the pod network")
		assert.Contains(t, fmt.Sprint(incident.Evidence), "w2.example.com")
		assert.NotContains(t, incident.NextStep, "delete")
	}
	only(t, diagnoseLog(t, three(noRoute, "a", "b"), repeat(30, 2*time.Second, deadAPIService)), "egress.failing")

	withExpired := diagnoseLog(t, three(noRoute, "a", "b", "c"), repeat(30, time.Second, deadWebhook))
	assert.ElementsMatch(t, []string{"egress.failing", "webhook.failing"}, kindsOf(withExpired.Incidents))

	assert.Len(t, only(t, diagnoseLog(t, three(noRoute, "a", "a", "a")), "webhook.failing").Culprits, 3, "one service with three pods")
	assert.NotContains(t, kindsOf(diagnoseLog(t, three(noRoute, "a", "b")).Incidents), "egress.failing")
	assert.NotContains(t, kindsOf(diagnoseLog(t, three("dial tcp 10.96.0.#:443: connect: connection refused", "a", "b", "c")).Incidents), "egress.failing")
	apart := diagnoseLog(t, three(noRoute, "a", "b"), later(20*time.Minute, repeat(30, 2*time.Second, deadAPIService)))
	assert.NotContains(t, kindsOf(apart.Incidents), "egress.failing")
}

func TestTheNextStepFollowsTheReason(t *testing.T) {
	f := func(reason, inStep string) {
		t.Helper()
		incident := only(t, diagnoseLog(t, failedCalls("a.example.com", "a", reason)), "webhook.failing")
		assert.Contains(t, incident.NextStep, inStep)
		assert.NotContains(t, incident.Evidence[0].Text, "…")
	}
	f("tls: failed to verify certificate: x509: certificate has expired or is not yet valid: current time 2026-04-07T12:00:00Z is after 2026-04-06T12:00:00Z", "Renew")
	f("tls: failed to verify certificate: x509: certificate signed by unknown authority", "caBundle")
	f("context deadline exceeded", "in time")
	f(`no endpoints available for service "a"`, "no ready pod")

	const noKeys = `E "Unable to authenticate the request" err="[invalid bearer token, oidc: verify token: failed to verify signature: ` +
		`fetching keys oidc: get keys failed: 503 Service Unavailable <p>Sorry: try later</p>]"`
	incident := only(t, diagnoseLog(t, repeat(30, time.Second, noKeys)), "authentication.failing")
	assert.Contains(t, incident.Summary, "get keys failed: 503")
	assert.Contains(t, incident.NextStep, "Repair the issuer")
}

func TestEchoedTextIsNoSignature(t *testing.T) {
	for _, name := range []string{"kms-provider", "konnectivity-server.socket"} {
		only(t, diagnoseLog(t, failedCalls(name+".example.com", name, "dial tcp 10.96.0.9:443: connect: connection refused")), "webhook.failing")
	}
	for _, phrase := range []string{
		"x: No agent available", "failed to decrypt DEK, error: x", "no matching prefix found", "service account token is not valid yet",
		"conversion webhook for a.io/v1, Kind=A failed: x", "oidc: authenticator not initialized", "connection refused",
	} {
		token := `E "Unable to authenticate the request" err="[invalid bearer token, oidc: expected audience \"a\" got [\"` + phrase + `\"]]"`
		assert.Empty(t, diagnoseLog(t, repeat(15, time.Second, token)).Incidents, phrase)

		name := `E error syncing clusterrole "` + phrase + `": the object has been modified`
		assert.Empty(t, diagnoseLog(t, repeat(15, time.Second, name)).Incidents, phrase)

		answer := `E conversion webhook for example.io/v1, Kind=Widget failed: ` + phrase
		incident := only(t, diagnoseLog(t, repeat(15, time.Second, answer)), "webhook.failing")
		assert.Equal(t, []string{"example.io (conversion)"}, culpritsOf(incident))
	}
}

func failingCluster(status int, message string) cluster {
	failing := stream{
		user: serviceAccount + "writer", verb: "update", uri: "/api/v1/namespaces/shop/configmaps/big",
		perSecond: 4, status: status, message: message, during: minutes(1, 2),
	}
	return cluster{length: 3 * time.Minute, streams: append(ordinary(20), failing)}
}

func TestAFailingAuthorizationWebhook(t *testing.T) {
	const refused = `Post "https://authz.example/authorize?timeout=30s": dial tcp 10.1.1.1:443: connect: connection refused`
	logged := only(t, diagnoseLog(t, repeat(30, time.Second, "E Failed to make webhook authorizer request: "+refused)), "webhook.failing")
	assert.Equal(t, []string{"authz.example"}, culpritsOf(logged))
	assert.Contains(t, logged.Summary, "The authorization webhook")

	audited := only(t, failingCluster(http.StatusInternalServerError, "Internal error occurred: "+refused).diagnose(), "webhook.failing")
	assert.Contains(t, audited.Summary, "probably an authorization webhook")
}

func TestUnexplainedQuotesTheErrorThatTheLogsShow(t *testing.T) {
	tooLarge := only(t, failingCluster(http.StatusInternalServerError, "etcdserver: request is too large").diagnose(), "unexplained")
	assert.Contains(t, tooLarge.Summary, "etcdserver: request is too large (update configmaps)")

	const noKubelet = `E apiserver received an error that is not an metav1.Status: Get "https://10.0.1.5:10250/containerLogs/a/b/c": dial tcp 10.0.1.5:10250: i/o timeout`
	dial := only(t, diagnoseLog(t, repeat(30, time.Second, noKubelet)), "unexplained")
	assert.Contains(t, dial.Summary, "i/o timeout (10.0.1.5:10250)")
	assert.Contains(t, dial.NextStep, "kubelet")

	silent := only(t, failingCluster(http.StatusInternalServerError, "").diagnose(), "unexplained")
	assert.Contains(t, silent.Summary, "do not show why")
	assert.NotContains(t, silent.NextStep, "audit log")

	const proxied = `E "Timeout or abort while handling" method="GET" URI="/api/v1/namespaces/a/services/b/proxy/c" auditID="1"`
	assert.Empty(t, diagnoseLog(t, repeat(30, time.Second, proxied)).Incidents)
}

// refusedClients is an audit log in which some clients take turns to get 401.
func refusedClients(clients, requests int) string {
	var text strings.Builder
	for i := range requests {
		at := origin.Add(onset + time.Duration(i)*250*millisecond).Format("2006-01-02T15:04:05.000000Z")
		fmt.Fprintf(&text, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%08d-0000-4000-8000-000000000000",`+
			`"stage":"ResponseComplete","requestURI":"/api/v1/pods","verb":"list","user":{},"sourceIPs":["10.0.0.%d"],"userAgent":"agent%[2]d/1",`+
			`"responseStatus":{"code":401},"requestReceivedTimestamp":%q,"stageTimestamp":%[3]q}`+"\n", i, i%clients, at)
	}
	return text.String()
}

func TestEachRefusedRequestCountsOnce(t *testing.T) {
	const refusal = `E "Unable to authenticate the request" err=`
	log := joinLines(repeat(60, 500*millisecond, refusal+`"[invalid bearer token, service account token has expired]"`))
	other := joinLines(repeat(60, 500*millisecond, refusal+`"x509: certificate signed by unknown authority"`))
	incident := only(t, diagnoseUnnamed(t, log, other, refusedClients(4, 120)), "authentication.failing")
	assert.Contains(t, incident.Summary, "120 requests")
	assert.Contains(t, incident.Summary, "token has expired")
	assert.Contains(t, incident.Summary, "unknown authority")
}

func TestOnlyManyClients401sAreASymptomOfStorage(t *testing.T) {
	disk := joinLines(repeat(20, 2*time.Second, slowSync))
	one := diagnoseUnnamed(t, disk, refusedClients(1, 160)).Incidents
	require.ElementsMatch(t, []string{"etcd.disk", "authentication.failing"}, kindsOf(one))
	only(t, diagnoseUnnamed(t, disk, refusedClients(6, 160)), "etcd.disk")
	assert.Empty(t, only(t, diagnoseUnnamed(t, refusedClients(6, 160)), "authentication.failing").Culprits)
}
