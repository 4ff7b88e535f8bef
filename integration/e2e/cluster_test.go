//go:build e2e

// Package e2e runs the collector among real programs: etcd, kube-apiserver, Jaeger, VictoriaLogs and Prometheus.
package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata}]
`

const tracingConfig = `
apiVersion: apiserver.config.k8s.io/v1beta1
kind: TracingConfiguration
endpoint: %s
samplingRatePerMillion: 1000000
`

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
`

// cluster is etcd and a kube-apiserver on loopback, with no nodes.
type cluster struct {
	etcd          *harness.Process
	identity      identity
	url, token    string
	client        *http.Client
	log, auditLog string
	// tokens is the apiserver's file of users.
	tokens string
	// ownSpans are those that the apiserver itself exports.
	ownSpans *harness.Output
}

// startCluster starts an apiserver that logs and traces every request.
func startCluster(t *testing.T) *cluster {
	c := newCluster(t)
	tracing := harness.Address(t)
	c.ownSpans = &harness.Output{}
	harness.Serve(t, tracing, c.ownSpans)
	etcd, etcdFlags := etcdOnLoopback(t, t.TempDir())
	c.etcd = harness.Start(t, nil, program(t, "etcd"), etcdFlags...)
	awaitOK(t, etcd+"/health")
	c.startAPIServer(t, etcd, nil, "-v=3", "--tracing-config-file="+tempFile(t, fmt.Sprintf(tracingConfig, tracing)))
	return c
}

func newCluster(t *testing.T) *cluster {
	logs := t.TempDir()
	c := &cluster{
		identity: newIdentity(t), url: "https://" + harness.Address(t), token: rand.Text(),
		log: filepath.Join(logs, "apiserver.log"), auditLog: filepath.Join(logs, "audit.log"),
	}
	c.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: c.identity.tls, ForceAttemptHTTP2: true}}
	c.tokens = c.token + ",admin,1,system:masters\n"
	return c
}

// etcdOnLoopback returns the URL and the flags of a lone member.
func etcdOnLoopback(t *testing.T, dataDir string) (url string, flags []string) {
	url = "http://" + harness.Address(t)
	peer := "http://" + harness.Address(t)
	return url, []string{
		"--data-dir", dataDir, "--logger", "zap", "--listen-client-urls", url, "--advertise-client-urls", url,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
	}
}

// startLogging runs a command whose output goes to a file.
func startLogging(t *testing.T, log string, env []string, command ...string) *harness.Process {
	return harness.Start(t, append([]string{"TZ=UTC"}, env...), "sh", append([]string{"-c", `exec "$@" >"$0" 2>&1`, log}, command...)...)
}

func (c *cluster) startAPIServer(t *testing.T, etcd string, env []string, flags ...string) {
	command := []string{
		program(t, "kube-apiserver"),
		"--etcd-servers=" + etcd, "--bind-address=127.0.0.1", "--secure-port=" + harness.Port(strings.TrimPrefix(c.url, "https://")),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file=" + c.identity.certFile, "--tls-private-key-file=" + c.identity.keyFile,
		"--service-account-key-file=" + c.identity.keyFile, "--service-account-signing-key-file=" + c.identity.keyFile,
		"--service-account-issuer=" + c.url, "--authorization-mode=RBAC",
		"--token-auth-file=" + tempFile(t, c.tokens),
		"--audit-policy-file=" + tempFile(t, auditPolicy), "--audit-log-path=" + c.auditLog,
	}
	startLogging(t, c.log, env, append(command, flags...)...)
	ready := assert.EventuallyWithT(t, func(t *assert.CollectT) {
		c.call(t, http.MethodGet, "/readyz", "", http.StatusOK)
		c.call(t, http.MethodGet, "/api/v1/namespaces/default", "", http.StatusOK)
	}, patience, tick)
	if !ready {
		log := readFile(t, c.log)
		t.Fatalf("kube-apiserver printed:\n%s", log[max(len(log)-3000, 0):])
	}
}

// exchange is a request as its client saw it.
type exchange struct {
	auditID    string
	status     int
	start, end time.Time
}

func (e exchange) traceID() string { return strings.ReplaceAll(e.auditID, "-", "") }

func (c *cluster) call(t require.TestingT, method, path, body string, wantStatus int) exchange {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/yaml")
	start := time.Now()
	response, err := c.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, wantStatus, response.StatusCode, "%s", answer)
	return exchange{auditID: response.Header.Get("Audit-ID"), status: wantStatus, start: start, end: time.Now()}
}

// pauseEtcd stops etcd, and lets it go on after a while.
func (c *cluster) pauseEtcd(t *testing.T) {
	require.NoError(t, c.etcd.Process.Signal(syscall.SIGSTOP))
	// A signal takes effect a moment after it is sent.
	require.Eventually(t, func() bool {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(c.etcd.Process.Pid, &status, syscall.WUNTRACED|syscall.WNOHANG, nil)
		return err == nil && status.Stopped()
	}, patience, time.Millisecond)
	time.AfterFunc(1500*time.Millisecond, func() { _ = c.etcd.Process.Signal(syscall.SIGCONT) })
}

// kubectl returns a function that runs kubectl against the cluster. A warning fails the test.
func (c *cluster) kubectl(t *testing.T) func(arguments ...string) []byte {
	common := []string{
		"--kubeconfig", tempFile(t, fmt.Sprintf(kubeconfig, c.url, c.identity.certFile, c.token)),
		"--cache-dir", t.TempDir(), "--namespace", namespace, "--warnings-as-errors",
	}
	return func(arguments ...string) []byte {
		var stderr bytes.Buffer
		command := exec.Command(program(t, "kubectl"), append(arguments, common...)...)
		command.Stderr = &stderr
		output, err := command.Output()
		require.NoError(t, err, "kubectl %v: %s", arguments, &stderr)
		return output
	}
}
