package request

import "strings"

// QualifiedResource returns the resource as kubectl spells it, such as pods.metrics.k8s.io or
// widgets.example.com/status. A resource that is built into kube-apiserver keeps its bare name.
func (d *Details) QualifiedResource() string {
	resource, subresource, hasSubresource := strings.Cut(d.Resource, "/")
	// A request that names no resource has its path instead, which starts with a slash.
	if resource == "" || IsBuiltInGroup(d.Group) {
		return d.Resource
	}
	if hasSubresource {
		return resource + "." + d.Group + "/" + subresource
	}
	return resource + "." + d.Group
}

// IsBuiltInGroup reports whether some version of kube-apiserver serves an API group itself.
// The suffix does not tell: metrics.k8s.io is aggregated, and gateway.networking.k8s.io is custom.
func IsBuiltInGroup(group string) bool {
	switch group {
	case "", "apps", "autoscaling", "batch", "extensions", "policy",
		"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "auditregistration.k8s.io",
		"authentication.k8s.io", "authorization.k8s.io", "certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io",
		"events.k8s.io", "flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io",
		"rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "settings.k8s.io", "storage.k8s.io",
		"storagemigration.k8s.io":
		return true
	}
	return false
}
