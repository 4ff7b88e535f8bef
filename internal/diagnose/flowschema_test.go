package diagnose

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// manifest is the part of a FlowSchema or a priority level that comes from the log.
type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		Rules []struct {
			Subjects []struct{ User struct{ Name string } }
		}
	}
}

var podLists = operation{verb: "list", resource: "pods"}

func flowSchemaOf(user string, heavy operation) string {
	return flowSchemaFor(&surge{client: client{user: user}, top: usageRow{call: &call{callKey: callKey{operation: heavy}}}})
}

func TestAFlowSchemaConfinesOnlyTheHeavyCall(t *testing.T) {
	manifests := flowSchemaOf("system:serviceaccount:ops:default", operation{verb: "list", resource: "jobs", group: "batch"})
	assert.Contains(t, manifests, `verbs: ["list"], apiGroups: ["batch"], resources: ["jobs"]`)
	assert.Contains(t, manifests, "name: confine-ops-default\n")
	assert.Empty(t, flowSchemaOf("alice", operation{verb: "update", resource: "leases", group: "coordination.k8s.io"}))
}

func TestAUsersNameStaysTextInAFlowSchema(t *testing.T) {
	for _, user := range []string{"alice@example.com", "a\"}}\n---\nkind: ClusterRoleBinding", "ünï\u2028code\x1b[31m", strings.Repeat("a-", 100)} {
		documents := strings.Split(flowSchemaOf(user, podLists), "\n---\n")
		require.Len(t, documents, 2)
		var schema manifest
		require.NoError(t, yaml.Unmarshal([]byte(documents[1]), &schema))
		assert.Equal(t, "FlowSchema", schema.Kind)
		assert.Regexp(t, `^confine(-[a-z0-9]+)*$`, schema.Metadata.Name)
		assert.LessOrEqual(t, len(schema.Metadata.Name), 63)
		assert.Equal(t, user, schema.Spec.Rules[0].Subjects[0].User.Name)
	}
}

func TestNoFlowSchemaConfinesTheControlPlaneOrEveryone(t *testing.T) {
	for _, user := range []string{"", "*", kubelet, "system:kube-scheduler", "system:serviceaccount:kube-system:coredns", "system:serviceaccount:ops:*"} {
		assert.Empty(t, flowSchemaOf(user, podLists), user)
	}
}
