package diagnose

import (
	"fmt"
	"strings"
)

// flowSchemaTemplate takes the name of both objects, the subject, and the verb, API group and resource.
const flowSchemaTemplate = `apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: %[1]s
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 1
    borrowingLimitPercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: %[1]s
spec:
  priorityLevelConfiguration: {name: %[1]s}
  matchingPrecedence: 300
  rules:
    - subjects:
        - %[2]s
      resourceRules:
        - {verbs: [%+[3]q], apiGroups: [%+[4]q], resources: [%+[5]q], namespaces: ["*"], clusterScope: true}
`

// flowSchemaFor returns a manifest that gives a client's heavy call a small priority level of its own, or "".
// It leaves the client's other calls alone, because a controller whose lease is queued behind its lists loses its leadership.
func flowSchemaFor(s *surge) string {
	call := s.top.operation
	if s.isSpread() {
		call.group = "*"
		call.resource = "*"
	}
	isOfLeases := call.verb != "list" && (call.resource == "leases" || call.resource == "*")
	subject := subjectOf(s.user)
	if subject == "" || isOfLeases || strings.HasPrefix(call.resource, "/") {
		return ""
	}
	name := objectName("confine-" + strings.TrimPrefix(s.user, serviceAccountPrefix))
	return fmt.Sprintf(flowSchemaTemplate, name, subject, call.verb, call.group, call.resource)
}

const serviceAccountPrefix = "system:serviceaccount:"

// subjectOf returns "" for the users of the control plane and the nodes, which it would be dangerous to confine.
func subjectOf(user string) string {
	account, isAccount := strings.CutPrefix(user, serviceAccountPrefix)
	namespace, name, _ := strings.Cut(account, ":")
	switch {
	case name == "*" || user == "*":
		return "" // A FlowSchema would take it for everyone.
	case isAccount && namespace != "kube-system":
		return fmt.Sprintf("{kind: ServiceAccount, serviceAccount: {namespace: %+q, name: %+q}}", namespace, name)
	case user != "" && user != kubelet && !strings.HasPrefix(user, "system:"):
		return fmt.Sprintf("{kind: User, user: {name: %+q}}", user)
	}
	return ""
}

// objectName makes a valid name for a Kubernetes object of any text that starts with a letter.
func objectName(text string) string {
	const longest = 63
	isInvalid := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	name := strings.Join(strings.FieldsFunc(strings.ToLower(text), isInvalid), "-")
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}
