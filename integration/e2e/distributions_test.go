//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// controlPlaneNode is how a distribution marks such a node, and where it keeps the logs there.
type controlPlaneNode struct {
	labels map[string]string
	taints []struct{ Key, Effect string }
	// logs must be read, and others must not.
	logs, others []string
	// auditOwner is the user who alone may read the last of the logs.
	auditOwner int
}

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

var distributions = map[string]controlPlaneNode{
	"rke2": {
		labels: map[string]string{controlPlaneRole: "true"},
		taints: []struct{ Key, Effect string }{{"CriticalAddonsOnly", "NoExecute"}, {controlPlaneRole, "NoSchedule"}},
		logs: []string{
			"/var/log/pods/kube-system_kube-apiserver-n_1/kube-apiserver/0.log",
			"/var/log/pods/kube-system_etcd-n_2/etcd/0.log",
			"/var/lib/rancher/rke2/server/logs/audit-2026-04-07T00-52-13.503.log",
			"/var/lib/rancher/rke2/server/logs/audit.log",
		},
	},
	"talos": {
		labels:     map[string]string{controlPlaneRole: ""},
		taints:     []struct{ Key, Effect string }{{controlPlaneRole, "NoSchedule"}},
		logs:       []string{"/var/log/pods/kube-system_kube-apiserver-n_1/kube-apiserver/0.log", "/var/log/audit/kube/kube-apiserver.log"},
		auditOwner: 65534,
	},
	"openshift": {
		labels: map[string]string{controlPlaneRole: ""},
		taints: []struct{ Key, Effect string }{{"node-role.kubernetes.io/master", "NoSchedule"}},
		logs: []string{
			"/var/log/pods/openshift-kube-apiserver_kube-apiserver-n_1/kube-apiserver/0.log",
			"/var/log/pods/openshift-etcd_etcd-n_2/etcd/0.log",
			"/var/log/kube-apiserver/audit.log",
		},
		others: []string{
			"/var/log/pods/openshift-kube-apiserver_kube-apiserver-n_1/kube-apiserver-cert-syncer/0.log",
			"/var/log/kube-apiserver/termination.log",
		},
	},
}

// checkDistribution applies a distribution's component, and runs its pod on that distribution's layout.
func (c *cluster) checkDistribution(t *testing.T, name string, node controlPlaneNode) {
	folder := t.TempDir()
	manifests, err := filepath.Rel(folder, harness.Path("deploy", "kubernetes"))
	require.NoError(t, err)
	writeFile(t, filepath.Join(folder, "kustomization.yaml"), fmt.Sprintf("{resources: [%s/standalone], components: [%[1]s/%s]}", manifests, name))
	kubectl := c.kubectl(t)
	kubectl("apply", "-k", folder)
	c.checkAdmitted(t, kubectl, daemonSet, "privileged")

	spec := read[podSpec](t, kubectl, daemonSet, ".spec.template.spec")
	assert.Equal(t, node.labels, spec.NodeSelector)
	assert.Subset(t, spec.Tolerations, node.taints)

	p := newPod(t, kubectl, daemonSet)
	var written string
	for _, hostPath := range slices.Concat(node.others, node.logs) {
		written = p.pathOf(t, spec, hostPath)
		writeFile(t, written, "I0407 00:52:13.503100       1 a.go:1] "+hostPath+"\n")
	}
	// Only root can give a file away, and take on the container's capabilities.
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chmod(written, 0o600))
		require.NoError(t, os.Chown(written, node.auditOwner, node.auditOwner))
		capabilities := strings.ToLower(strings.Join(append([]string{"-all"}, p.SecurityContext.Capabilities.Add...), ",+"))
		p.prefix = []string{harness.Program(t, "setpriv"), "--inh-caps=-all", "--bounding-set=" + capabilities}
	}

	address, backend := startBackend(t)
	p.start(t, address)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var bodies []string
		for _, record := range backend.Records() {
			bodies = append(bodies, record.Body().Str())
		}
		assert.ElementsMatch(t, node.logs, bodies)
	}, patience, tick)
}

// pathOf returns where a file of the node appears under the pod's root.
func (p *pod) pathOf(t *testing.T, spec podSpec, hostPath string) string {
	for _, v := range spec.Volumes {
		below, isOnVolume := strings.CutPrefix(hostPath, v.HostPath.Path+"/")
		if v.HostPath.Path != "" && isOnVolume {
			i := slices.IndexFunc(p.VolumeMounts, func(m mount) bool { return m.Name == v.Name })
			return filepath.Join(p.root, p.VolumeMounts[i].MountPath, below)
		}
	}
	require.FailNow(t, "no volume holds "+hostPath)
	return ""
}
