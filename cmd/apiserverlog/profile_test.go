package main

import (
	"strings"
	"testing"
	"time"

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

func TestAWindowCutsThePeriodsOfAnIncident(t *testing.T) {
	path := logtest.Testdata(listStorm + "/audit.log.gz")
	start, err := time.Parse(time.RFC3339, profileOf(t, path).list("incidents")[0].at("during").key("start"))
	require.NoError(t, err)
	start = start.UTC()
	until := start.Truncate(time.Second).Add(5 * time.Second)
	for _, layout := range []string{time.RFC3339, time.TimeOnly} {
		since := until.Add(-2 * time.Second)
		window := []string{path, "--since", since.Format(layout), "--until", until.Format(layout)}
		inside := profileOf(t, window...).list("incidents")[0]
		assert.Equal(t, since.Format(time.RFC3339)+" "+until.Format(time.RFC3339), inside.at("during").key("start", "end"))
		assert.Equal(t, inside.at("before")["start"], inside.at("before")["end"])
		screen := mustRun(t, append([]string{"report", "--profile"}, window...)...)
		assert.Contains(t, screen, "DURING")
		assert.NotContains(t, screen, "→")

		since = until.Add(-8 * time.Second)
		across := profileOf(t, path, "--since", since.Format(layout), "--until", until.Format(layout)).list("incidents")[0]
		assert.Equal(t, start.Format(time.RFC3339Nano), across.at("before")["end"])
		assert.GreaterOrEqual(t, across.at("before").key("start")[:len(time.DateTime)], since.Format("2006-01-02T15:04:05"))
		assert.Equal(t, until.Format(time.RFC3339), across.at("during")["end"])
	}
}

func TestTheObjectiveIsUnknownIfWebhookTimeIsNotShown(t *testing.T) {
	// The audit events of 1.34.3 have no latency annotations.
	path := logtest.Testdata("incidents/v1.34.3/webhook-slow/audit.log.gz")
	objective := profileOf(t, path).at("objective")
	assert.Equal(t, "unknown", objective["result"])
	assert.Empty(t, objective["misses"])
	assert.Positive(t, objective["undecided"])
	assert.Contains(t, mustRun(t, "report", "--profile", path), "latency objective cannot be judged")
}
