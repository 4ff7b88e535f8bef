//go:build !e2e

package delivery

import "time"

// The short forms of the faults. The tag e2e has the full ones.
const (
	kills          = 8
	latencySamples = 7
	outage         = 2 * time.Second
	fullLoad       = 5_000
	backlog        = 150_000
	auditLogBytes  = 10_000_000
	idleTime       = 4 * time.Second
)
