package diagnose

import (
	"fmt"
	"strconv"
	"strings"
)

// flowSchemaTemplate takes the name of both objects, and the subject.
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
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
`

// flowSchemaFor returns a manifest that gives a client a small priority level of its own. Leader election
// keeps its level, whose schemas come first. It returns "" for a client with no user, and for those of
// the control plane and the nodes, which it would be dangerous to confine.
func flowSchemaFor(c client) string {
	const serviceAccounts = "system:serviceaccount:"
	account, isAccount := strings.CutPrefix(c.user, serviceAccounts)
	namespace, name, _ := strings.Cut(account, ":")
	var subject string
	switch {
	case name == "*" || c.user == "*":
		return "" // A FlowSchema would take it for everyone.
	case isAccount && namespace != "kube-system":
		subject = fmt.Sprintf("{kind: ServiceAccount, serviceAccount: {namespace: %s, name: %s}}", strconv.QuoteToASCII(namespace), strconv.QuoteToASCII(name))
	case c.user != "" && c.user != kubelet && !strings.HasPrefix(c.user, "system:"):
		name = c.user
		subject = fmt.Sprintf("{kind: User, user: {name: %s}}", strconv.QuoteToASCII(name))
	default:
		return ""
	}
	return fmt.Sprintf(flowSchemaTemplate, objectName("confine-"+name), subject)
}

// objectName makes a valid name for a Kubernetes object of any text that starts with a letter.
func objectName(text string) string {
	const longest = 63
	isInvalid := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	name := strings.Join(strings.FieldsFunc(strings.ToLower(text), isInvalid), "-")
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}
