package diagnose

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// failedCall is where the apiserver was calling when an error came. Any part can be empty.
//
//	Post "https://host:443/path?timeout=10s": dial tcp address: connect: connection refused
type failedCall struct{ host, path, address string }

func callIn(text string) failedCall {
	var c failedCall
	_, rest, _ := strings.Cut(text, "https://")
	url := rest
	if end := strings.IndexAny(rest, `"\? `); end >= 0 {
		url = strings.TrimSuffix(rest[:end], ":")
	}
	c.host, c.path, _ = strings.Cut(url, "/")
	c.host = clip.Prefix(c.host, clip.Name)

	_, rest, _ = strings.Cut(text, "dial tcp ")
	address, _, _ := strings.Cut(rest, ": ")
	if _, err := netip.ParseAddrPort(address); err == nil {
		c.address = address
	}
	return c
}

func (c failedCall) target() string { return cmp.Or(c.host, c.address) }

// isThroughLocalProxy reports whether a call to a service was dialled on the apiserver's own machine, as k3s and RKE2 do for their tunnel.
func (c failedCall) isThroughLocalProxy() bool {
	address, err := netip.ParseAddrPort(c.address)
	return err == nil && address.Addr().IsLoopback() && strings.Contains(c.host, ".svc:")
}

// mayBeEgress rules out the errors which show that the way into the cluster was open, or was not tried.
func mayBeEgress(text string) bool {
	switch event.ErrorTypeOf(text) {
	case "certificate", "certificate_expired", "not_yet_valid", "no_endpoints", "service_not_found":
		return false
	case "connection_refused":
		return callIn(text).isThroughLocalProxy()
	}
	return true
}

// repairStep says what to do about a service that the apiserver cannot call, by the innermost reason.
func repairStep(text string) string {
	switch event.ErrorTypeOf(text) {
	case "certificate_expired":
		return "Renew its serving certificate, and the caBundle if the authority has expired too, and make its pods load the new one."
	case "certificate":
		return "Make the caBundle match the authority that signed its serving certificate, and that certificate name its service."
	case "no_endpoints":
		return "Its service has no ready pod: find out why its pods are missing or not ready."
	case "service_not_found":
		return "Its service does not exist: install it again."
	case "timeout":
		return "It does not answer in time: check its load, and that no firewall or network policy drops calls from the control plane to its port."
	case "unreachable":
		return "Check the node that its pods run on, and the route from the control plane to it."
	case "dns":
		return "Check that the control plane can resolve its name."
	}
	return "Check that it runs and listens on that port, and read its own log."
}

// quoteReason adds how often an episode showed, and the innermost reason of its example, which fits a narrow screen.
func (f *finding) quoteReason(e *episode, noun string) {
	count := words.Plural(e.count(), noun)
	reason := e.reason()
	target := callIn(e.example.text).target()
	switch {
	case reason == "":
		f.cite(e, "The log shows %s.", count)
	case target == "":
		f.cite(e, "%s; the first: %s", count, reason)
	default:
		f.cite(e, "%s; the first, in a call to %s: %s", count, target, reason)
	}
}

// mergeAll returns some episodes as one.
func mergeAll(episodes []*episode) *episode {
	whole := newEpisode("")
	for _, e := range episodes {
		whole.merge(e)
	}
	return whole
}
