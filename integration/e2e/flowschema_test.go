//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

func TestTheOfferedFlowSchemaConfinesOnlyTheHeavyCall(t *testing.T) {
	printed, err := exec.Command(harness.Command, "report", "--json", harness.Path("testdata", "incidents", "v1.33.4", "list-storm")).Output()
	require.NoError(t, err)
	var report struct {
		Incidents []struct {
			Culprits   []struct{ Name string }
			FlowSchema string `json:"flow_schema"`
		}
	}
	require.NoError(t, json.Unmarshal(printed, &report))
	require.NotEmpty(t, report.Incidents)
	incident := report.Incidents[0]

	c := startCluster(t)
	kubectl := c.kubectl(t)
	kubectl("apply", "--validate=strict", "-f", tempFile(t, incident.FlowSchema))
	confined := string(kubectl("get", "flowschema", "confine-platform-inventory-sync", "-o", "jsonpath={.metadata.uid}"))

	culprit := incident.Culprits[0].Name
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, confined, c.flowSchemaOf(t, culprit, "/api/v1/configmaps"))
	}, patience, tick)
	assert.NotEqual(t, confined, c.flowSchemaOf(t, culprit, "/apis/coordination.k8s.io/v1/namespaces/platform/leases/a"))
	assert.NotEqual(t, confined, c.flowSchemaOf(t, "system:serviceaccount:platform:other", "/api/v1/configmaps"))
}

// flowSchemaOf returns the UID of the FlowSchema that a user's GET matches. It is matched before it is authorized.
func (c *cluster) flowSchemaOf(t require.TestingT, user, path string) string {
	request, err := http.NewRequest(http.MethodGet, c.url+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Impersonate-User", user)
	response, err := c.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(t, err)
	uid := response.Header.Get("X-Kubernetes-PF-FlowSchema-UID")
	require.NotEmpty(t, uid)
	return uid
}
