//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const (
	namespace = "apiserver-log"
	daemonSet = "daemonset/otelcol-apiserver"
	gateway   = "otelcol-apiserver-gateway"
)

// overlay is the one in docs/deployment.md.
const overlay = `
resources: [%[1]s/%[2]s]
components: [%[1]s/metrics]
images:
  - {name: otelcol-apiserver, newName: your-registry/otelcol-apiserver, newTag: "1"}
configMapGenerator:
  - name: otelcol-apiserver-backend
    behavior: merge
    literals: [OTLP_ENDPOINT=backend.monitoring:4317]
`

func writeOverlay(t *testing.T, variant string) (folder string) {
	folder = t.TempDir()
	manifests, err := filepath.Rel(folder, harness.Path("deploy", "kubernetes"))
	require.NoError(t, err)
	writeFile(t, filepath.Join(folder, "kustomization.yaml"), fmt.Sprintf(overlay, manifests, variant))
	return folder
}

func TestManifests(t *testing.T) {
	c := startCluster(t)

	t.Run("standalone", func(t *testing.T) {
		kubectl := c.kubectl(t)
		kubectl("apply", "-k", harness.Path("deploy", "kubernetes", "standalone"))
		kubectl("create", "serviceaccount", "default") // A controller's job.
		c.checkAdmitted(t, kubectl, daemonSet, "privileged")
		newPod(t, kubectl, daemonSet).validate(t)

		kubectl("apply", "-k", writeOverlay(t, "standalone"))
		collector := newPod(t, kubectl, daemonSet)
		assert.Equal(t, "backend.monitoring:4317", collector.settings["OTLP_ENDPOINT"])
		address, backend := startBackend(t)
		collector.start(t, address)
		checkDelivery(t, collector, collector, backend)
	})

	for name, node := range distributions {
		t.Run(name, func(t *testing.T) { c.checkDistribution(t, name, node) })
	}

	t.Run("fleet", func(t *testing.T) {
		kubectl := c.kubectl(t)
		kubectl("apply", "-k", harness.Path("deploy", "kubernetes", "fleet"))
		tls := newIdentity(t)
		kubectl("create", "secret", "generic", "otelcol-apiserver-token", "--from-literal=token="+rand.Text())
		kubectl("create", "secret", "generic", "otelcol-apiserver-tls",
			"--from-file=ca.crt="+tls.certFile, "--from-file=tls.crt="+tls.certFile, "--from-file=tls.key="+tls.keyFile)
		c.checkAdmitted(t, kubectl, "deployment/"+gateway, "restricted")
		newPod(t, kubectl, "deployment/"+gateway).validate(t)

		kubectl("apply", "-k", writeOverlay(t, "fleet"))
		agent, gatewayPod := newPod(t, kubectl, daemonSet), newPod(t, kubectl, "deployment/"+gateway)
		assert.Equal(t, "backend.monitoring:4317", gatewayPod.settings["OTLP_ENDPOINT"])
		assert.Equal(t, "dns:///"+gateway+":"+harness.Port(gatewayPod.settings["GATEWAY_LISTEN"]), agent.settings["GATEWAY_ENDPOINT"])
		assert.NoFileExists(t, agent.root+gatewayPod.settings["GATEWAY_KEY_FILE"])
		checkSelectors(t, kubectl)

		address, backend := startBackend(t)
		gatewayPod.start(t, address)
		agent.start(t, gatewayPod.settings["GATEWAY_LISTEN"])
		checkDelivery(t, agent, gatewayPod, backend)
	})
}

// checkAdmitted checks that a workload's pod passes admission at a level of the Pod Security Standards.
func (c *cluster) checkAdmitted(t *testing.T, kubectl func(...string) []byte, workload, level string) {
	target := namespace
	if level != "privileged" {
		target = level
		c.call(t, http.MethodPost, "/api/v1/namespaces",
			fmt.Sprintf(`metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: %[1]s}}`, level), http.StatusCreated)
		c.call(t, http.MethodPost, "/api/v1/namespaces/"+target+"/serviceaccounts", `metadata: {name: default}`, http.StatusCreated)
	}
	spec := kubectl("get", workload, "--output", "jsonpath={.spec.template.spec}")
	c.call(t, http.MethodPost, "/api/v1/namespaces/"+target+"/pods?dryRun=All",
		fmt.Sprintf(`{metadata: {name: trial}, spec: %s}`, spec), http.StatusCreated)
}

func checkSelectors(t *testing.T, kubectl func(...string) []byte) {
	labels := read[map[string]string](t, kubectl, "deployment/"+gateway, ".spec.template.metadata.labels")
	assert.Equal(t, labels, read[map[string]string](t, kubectl, "service/"+gateway, ".spec.selector"))
	assert.Equal(t, labels, read[map[string]string](t, kubectl, "poddisruptionbudget/"+gateway, ".spec.selector.matchLabels"))
	assert.Equal(t, gateway, read[map[string]string](t, kubectl, "horizontalpodautoscaler/"+gateway, ".spec.scaleTargetRef")["name"])
	assert.Equal(t, []string{"None"}, read[[]string](t, kubectl, "service/"+gateway, ".spec.clusterIPs"))
}

func startBackend(t *testing.T) (address string, backend *harness.Output) {
	address, backend = harness.Address(t), &harness.Output{}
	harness.Serve(t, address, backend)
	return address, backend
}

// checkDelivery puts logs where a control-plane node has them, and expects what the command makes of them.
func checkDelivery(t *testing.T, reader, parser *pod, backend *harness.Output) {
	logs := filepath.Join(reader.root, "var", "log")
	var cri strings.Builder
	for line := range strings.Lines(readFile(t, harness.Path("testdata", "recorded", "v1.29.4-oracle.log"))) {
		cri.WriteString("2026-12-25T02:45:00Z stderr F " + line)
	}
	writeFile(t, filepath.Join(logs, "pods", "kube-system_kube-apiserver-node_1234", "kube-apiserver", "0.log"), cri.String())
	writeFile(t, filepath.Join(logs, "kubernetes", "audit", "audit.log"),
		readFile(t, harness.Path("testdata", "recorded", "v1.29.4-oracle.audit.jsonl")))
	output, err := exec.Command(harness.Command, "convert", logs).Output()
	require.NoError(t, err)
	want := harness.ReadJSON(t, output)
	require.NotEmpty(t, want.Spans())
	// The audit log lacks five requests. Only the command gives them spans, from their HTTP lines.
	const unaudited = 5
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		records := slices.DeleteFunc(slices.Clone(backend.Records()), func(r plog.LogRecord) bool {
			return strings.HasPrefix(r.EventName(), "apiserver.incident.")
		})
		assert.Equal(t, [2]int{len(want.Records()), len(want.Spans()) - unaudited}, [2]int{len(records), len(backend.Spans())})
		assert.Contains(t, parser.metrics(t), `apiserver_log_events_total{event_name="apiserver.webhook.failed_open"} 3`)
	}, patience, tick)
}
