package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func profileOf(t *testing.T, arguments ...string) object {
	return decodeObjects(t, mustRun(t, append([]string{"report", "--json"}, arguments...)...))[0].at("profile")
}

func TestTheObjectiveAndTheAuditLogAreThoseOfAllClients(t *testing.T) {
	path := logtest.Testdata(listStorm + "/audit.log.gz")
	whole := profileOf(t, path)
	require.Equal(t, "missed", whole.at("objective")["result"])
	for _, flags := range []string{"--verb list", "--user *-reloader", "--status 5xx"} {
		narrowed := profileOf(t, append(strings.Fields(flags), path)...)
		assert.Equal(t, whole["objective"], narrowed["objective"], flags)
		assert.Equal(t, whole["audit_log"], narrowed["audit_log"], flags)
	}
}

func TestAFilterThatChoosesNothingDoesNotAskForTheAuditLog(t *testing.T) {
	for _, flags := range [][]string{{"--user", "nobody"}, {"--until", "2001-01-01"}} {
		screen := mustRun(t, append([]string{"report", "--profile", logtest.Testdata(listStorm + "/audit.log.gz")}, flags...)...)
		assert.Contains(t, screen, "No request matches the filters.")
		assert.NotContains(t, screen, "Without audit events")
		assert.NotContains(t, screen, "p99 0 ms")
	}
}
