//go:build e2e

// Package auditpolicy checks what a real kube-apiserver logs under deploy/audit-policy.yaml.
package auditpolicy

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const (
	inDefault = "/api/v1/namespaces/default"
	leases    = "/apis/coordination.k8s.io/v1/namespaces/default/leases"
	// ownRules is the comment in the policy that marks the place for a user's rules.
	ownRules = "  # Put rules that log bodies"

	deadWebhook = `{"metadata":{"name":"dead"},"webhooks":[{"name":"dead.example.com","failurePolicy":"Ignore","sideEffects":"None",
"admissionReviewVersions":["v1"],"clientConfig":{"url":"https://%s"},
"rules":[{"operations":["CREATE"],"apiGroups":[""],"apiVersions":["v1"],"resources":["configmaps"]}]}]}`
)

// apiserver is a kube-apiserver on loopback, with an etcd of its own.
type apiserver struct {
	url      string
	token    string
	auditLog string
	client   *http.Client
}

func writeFile(t *testing.T, text string) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func program(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	require.NoError(t, err, "`make e2e` installs it")
	return path
}

func start(t *testing.T, policy string) *apiserver {
	etcd := "http://" + harness.Address(t)
	peer := "http://" + harness.Address(t)
	harness.Start(t, nil, program(t, "etcd"), "--data-dir", t.TempDir(), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)

	// The apiserver writes itself a certificate and a key, and that key also signs the tokens.
	folder := t.TempDir()
	key := filepath.Join(folder, "apiserver.key")
	address := harness.Address(t)
	a := &apiserver{url: "https://" + address, token: rand.Text(), auditLog: filepath.Join(folder, "audit.log")}
	harness.Start(t, nil, program(t, "kube-apiserver"), "--etcd-servers="+etcd, "--cert-dir="+folder,
		"--bind-address=127.0.0.1", "--secure-port="+harness.Port(address), "--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--authorization-mode=RBAC",
		"--service-account-key-file="+key, "--service-account-signing-key-file="+key, "--service-account-issuer="+a.url,
		"--token-auth-file="+writeFile(t, a.token+",admin,1,system:masters\n"),
		"--audit-policy-file="+policy, "--audit-log-path="+a.auditLog, "--audit-log-maxsize=100", "--audit-log-maxbackup=10")

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		certificates, err := os.ReadFile(filepath.Join(folder, "apiserver.crt"))
		require.NoError(c, err)
		roots := x509.NewCertPool()
		require.True(c, roots.AppendCertsFromPEM(certificates))
		a.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		a.call(c, a.token, "GET /readyz", "", http.StatusOK)
		a.call(c, a.token, "GET "+inDefault, "", http.StatusOK)
	}, 2*time.Minute, 500*time.Millisecond)
	return a
}

// call sends a request such as "GET /api", and returns its audit id and the answer.
func (a *apiserver) call(t require.TestingT, token, line, body string, wantStatus int) (auditID string, answer []byte) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, a.url+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, wantStatus, response.StatusCode, "%s: %s", line, answer)
	return response.Header.Get("Audit-ID"), answer
}

// events returns the lines of the audit log that have a text.
func (a *apiserver) events(t require.TestingT, text string) (lines []string) {
	log, err := os.ReadFile(a.auditLog)
	require.NoError(t, err)
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, text) {
			lines = append(lines, line)
		}
	}
	return lines
}

// expect sends a request, and waits until the log has just these stages of it, each at the level Metadata.
func (a *apiserver) expect(t *testing.T, token, line, body string, status int, stages ...string) (answer []byte) {
	t.Helper()
	auditID, answer := a.call(t, token, line, body, status)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var logged []string
		for _, text := range a.events(c, auditID) {
			var event struct{ Level, Stage string }
			require.NoError(c, json.Unmarshal([]byte(text), &event))
			assert.Equal(c, "Metadata", event.Level)
			logged = append(logged, event.Stage)
		}
		assert.Equal(c, stages, logged)
	}, 10*time.Second, 50*time.Millisecond, line)
	return answer
}

// checkCredentialsStayOut sends credentials through each resource that the policy names.
func (a *apiserver) checkCredentialsStayOut(t *testing.T) {
	password := rand.Text()
	object := fmt.Sprintf(`{"metadata":{"name":"a"},"data":{"password":%q}}`, base64.StdEncoding.EncodeToString([]byte(password)))
	for _, resource := range []string{"/secrets", "/configmaps"} {
		a.expect(t, a.token, "POST "+inDefault+resource, object, http.StatusCreated, "ResponseComplete")
		a.expect(t, a.token, "GET "+inDefault+resource, "", http.StatusOK, "ResponseComplete")
	}
	assert.Empty(t, a.events(t, base64.StdEncoding.EncodeToString([]byte(password))))

	a.call(t, a.token, "POST "+inDefault+"/serviceaccounts", `{"metadata":{"name":"a"}}`, http.StatusCreated)
	var issued struct{ Status struct{ Token string } }
	answer := a.expect(t, a.token, "POST "+inDefault+"/serviceaccounts/a/token", "{}", http.StatusCreated, "ResponseComplete")
	require.NoError(t, json.Unmarshal(answer, &issued))
	review := fmt.Sprintf(`{"spec":{"token":%q}}`, issued.Status.Token)
	a.expect(t, a.token, "POST /apis/authentication.k8s.io/v1/tokenreviews", review, http.StatusCreated, "ResponseComplete")
	assert.Empty(t, a.events(t, issued.Status.Token))
}

func TestThePolicyLogsWhatItsCommentsSay(t *testing.T) {
	a := start(t, harness.Path("deploy", "audit-policy.yaml"))
	for _, probe := range []string{"/healthz", "/livez/ping", "/readyz?verbose"} {
		a.call(t, a.token, "GET "+probe, "", http.StatusOK)
	}
	const watch = "GET " + inDefault + "/pods?watch=true&timeoutSeconds=1"
	a.expect(t, a.token, watch, "", http.StatusOK, "ResponseComplete")
	a.expect(t, "wrong", watch, "", http.StatusUnauthorized, "ResponseStarted")
	a.expect(t, "wrong", "GET /api/v1/pods", "", http.StatusUnauthorized, "ResponseStarted")
	a.expect(t, a.token, "GET /api/v1/pods", "", http.StatusOK, "ResponseComplete")
	a.expect(t, a.token, "POST "+inDefault+"/pods/absent/exec?command=sh&stdout=true", "", http.StatusNotFound, "ResponseStarted", "ResponseComplete")
	lease := a.expect(t, a.token, "POST "+leases, `{"metadata":{"name":"a"}}`, http.StatusCreated, "ResponseComplete")
	a.expect(t, a.token, "PUT "+leases+"/a", string(lease), http.StatusOK, "ResponseComplete")
	a.checkCredentialsStayOut(t)

	const webhooks = "POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
	a.call(t, a.token, webhooks, fmt.Sprintf(deadWebhook, harness.Address(t)), http.StatusCreated)
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		a.call(c, a.token, "POST "+inDefault+"/configmaps", `{"metadata":{"generateName":"a"}}`, http.StatusCreated)
		assert.NotEmpty(c, a.events(c, `"failed-open.validating.webhook.admission.k8s.io/round_0_index_0":"dead.example.com"`))
	}, 30*time.Second, 250*time.Millisecond)

	for _, absent := range []string{`"RequestReceived"`, `"requestObject"`, `"responseObject"`, "/healthz", "/livez", "/readyz"} {
		assert.Empty(t, a.events(t, absent))
	}
}

func TestAddedRulesLogNoCredentials(t *testing.T) {
	policy, err := os.ReadFile(harness.Path("deploy", "audit-policy.yaml"))
	require.NoError(t, err)
	a := start(t, writeFile(t, strings.Replace(string(policy), ownRules, "  - level: RequestResponse\n"+ownRules, 1)))
	a.checkCredentialsStayOut(t)
	assert.NotEmpty(t, a.events(t, `"requestObject"`), "the added rule logs the bodies of other resources")
}
