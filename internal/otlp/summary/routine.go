package summary

import (
	"net/http"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Rule tells routine audit events from those that keep their records. It looks at one event at a time,
// so any collector decides the same of it.
type Rule struct {
	// SlowAfter is the length from which a request keeps its record. request.Slow is the most that has an effect.
	SlowAfter time.Duration
	// KeepsObjects says that records hold the objects of audit events. An event that has some then keeps its record.
	KeepsObjects bool
}

// IsRoutine reports whether an entry is the audit event of a read, a watch or a lease renewal
// by a system or service account, and shows nothing else that someone may look for.
func (r Rule) IsRoutine(parsed *format.Parsed) bool {
	event := parsed.Audit
	if event == nil || !isWhole(parsed) {
		return false
	}
	if r.KeepsObjects && len(event.Objects) > 0 {
		return false
	}
	return isRoutineCall(event) && isProgram(event) && r.wentWell(event) && hasUsualAnnotations(event)
}

func isWhole(parsed *format.Parsed) bool {
	isDamaged := parsed.Incomplete || parsed.Withheld > 0 || parsed.Limit != limit.None
	return !isDamaged && parsed.Time > int64(parsed.Audit.Duration)
}

func isRoutineCall(event *audit.Event) bool {
	target := &event.Target
	if target.Resource == "secrets" {
		return false // Who read which Secret is what an audit log is kept for.
	}
	switch event.Verb {
	case "get", "list":
		// An exec, a port-forward and a container's log are all logged as a get.
		return !target.IsLongRunning(event.Verb) && !strings.HasPrefix(target.Path, "/logs")
	case "watch":
		// A streaming list can print a Trace block, and only its audit event names the user of that block.
		initialEvents, _ := target.Parameter("sendInitialEvents")
		return initialEvents == "" || initialEvents == "false"
	case "update", "patch":
		return target.Resource == "leases" && target.Group == "coordination.k8s.io"
	}
	return false
}

// isProgram reports whether a component or a workload made the request in its own name.
func isProgram(event *audit.Event) bool {
	if event.Impersonated != "" || !strings.HasPrefix(event.User, "system:") {
		return false
	}
	switch event.User {
	case "system:anonymous", "system:unsecured":
		return false // Anyone can be these.
	case "system:admin":
		return false // This is the administrator of k3s, RKE2 and OpenShift.
	case allNodes:
		return false // Its summary would pass for that of the kubelets.
	}
	return !strings.HasPrefix(event.User, "system:bootstrap:") && !isPersonsTool(event.UserAgent)
}

// isPersonsTool finds people who work with a service account's token or a node's certificate.
func isPersonsTool(userAgent string) bool {
	program, _, _ := strings.Cut(userAgent, "/")
	switch program {
	case "oc", "k9s", "helm", "Helm", "curl", "Wget", "Mozilla":
		return true
	}
	return strings.HasPrefix(program, "kubectl")
}

// wentWell also holds for a request that is still running. If that fails later, its last event keeps its record.
func (r Rule) wentWell(event *audit.Event) bool {
	succeeded := (event.Status >= http.StatusOK && event.Status < http.StatusMultipleChoices) || event.Status == http.StatusNotModified
	switch event.Stage {
	case "RequestReceived":
		return event.Status == 0
	case "ResponseStarted":
		return succeeded
	case "ResponseComplete":
		isFast := event.Verb == "watch" || event.Duration < min(r.SlowAfter, request.Slow)
		return event.Finished && succeeded && isFast
	}
	return false
}

// hasUsualAnnotations is false for a deprecated API, a stale token, a webhook that failed open, and whatever later versions add.
func hasUsualAnnotations(event *audit.Event) bool {
	for i := range event.Other {
		name, isAnnotation := strings.CutPrefix(event.Other[i].Key, "annotations.")
		if !isAnnotation || name == "authorization.k8s.io/decision" || name == "authorization.k8s.io/reason" {
			continue
		}
		// This only says that a webhook was called. A change that it made has an annotation of its own.
		isUnchanged := strings.HasPrefix(name, "mutation.webhook.admission.k8s.io/") && strings.Contains(event.Other[i].Value, `"mutated":false`)
		if !isUnchanged {
			return false
		}
	}
	return true
}
