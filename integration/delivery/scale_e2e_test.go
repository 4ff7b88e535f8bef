//go:build e2e

package delivery

import "time"

const (
	kills          = 50
	latencySamples = 51
	outage         = time.Minute
	fullLoad       = 15_000
	backlog        = 600_000
	auditLogBytes  = 60_000_000
	idleTime       = 20 * time.Second
)
