//go:build e2e

// Package e2e runs the collector among real programs: etcd, kube-apiserver, Jaeger and VictoriaLogs.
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
	// ownSpans are those that the apiserver itself exports.
	ownSpans *harness.Output
}

func startCluster(t *testing.T) *cluster {
	logs, address, tracing := t.TempDir(), harness.Address(t), harness.Address(t)
	c := &cluster{
		identity: newIdentity(t), url: "https://" + address, token: rand.Text(), ownSpans: &harness.Output{},
		log: filepath.Join(logs, "apiserver.log"), auditLog: filepath.Join(logs, "audit.log"),
	}
	c.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: c.identity.tls, ForceAttemptHTTP2: true}}
	harness.Serve(t, tracing, c.ownSpans)

	etcd, peer := "http://"+harness.Address(t), "http://"+harness.Address(t)
	c.etcd = harness.Start(t, nil, program(t, "etcd"), "--data-dir", t.TempDir(), "--logger", "zap",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	awaitOK(t, etcd+"/health")

	harness.Start(t, []string{"TZ=UTC"}, "sh", "-c", `exec "$@" >"$0" 2>&1`, c.log, program(t, "kube-apiserver"), "-v=3",
		"--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--secure-port="+harness.Port(address),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file="+c.identity.certFile, "--tls-private-key-file="+c.identity.keyFile,
		"--service-account-key-file="+c.identity.keyFile, "--service-account-signing-key-file="+c.identity.keyFile,
		"--service-account-issuer="+c.url, "--authorization-mode=RBAC",
		"--token-auth-file="+tempFile(t, c.token+",admin,1,system:masters\n"),
		"--tracing-config-file="+tempFile(t, fmt.Sprintf(tracingConfig, tracing)),
		"--audit-policy-file="+tempFile(t, auditPolicy), "--audit-log-path="+c.auditLog)
	ready := assert.EventuallyWithT(t, func(t *assert.CollectT) {
		c.call(t, http.MethodGet, "/readyz", "", http.StatusOK)
		c.call(t, http.MethodGet, "/api/v1/namespaces/default", "", http.StatusOK)
	}, patience, tick)
	if !ready {
		log := readFile(t, c.log)
		t.Fatalf("kube-apiserver printed:\n%s", log[max(len(log)-3000, 0):])
	}
	return c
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
