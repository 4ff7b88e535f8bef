package request

import "net/http"

// insecureUser is the user of every request to the plain HTTP port, which Kubernetes 1.20 removed.
const insecureUser = "system:unsecured"

// Scheme returns the scheme of an audit event's or HTTP line's request, or "" if the entry does not show it.
// No entry prints it, but only the HTTPS port authenticates, and only versions with no other port print an audit id in their lines.
func (p *Part) Scheme() string {
	switch {
	case p.User == insecureUser:
		return "http"
	case p.Kind == AuditEvent && (p.User != "" || p.Status == http.StatusUnauthorized):
		return "https"
	case p.Kind == HTTPLine && p.AuditID != "":
		return "https"
	}
	return ""
}
