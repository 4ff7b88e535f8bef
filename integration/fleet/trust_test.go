package fleet

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// The exporter takes Unauthenticated as permanent. docs/fleets.md warns of it and gives this remedy.
func TestWrongTokenDropsEntriesUntilTheyAreReplayed(t *testing.T) {
	t.Parallel()
	ledger := &rig.Ledger{}
	f := startFleet(t, ledger, 1)
	agent, log := f.newAgent(t, ledger)
	agent.Env = append(agent.Env, "GATEWAY_TOKEN_FILE="+newFile(t, "wrong-token"))
	agent.Start(t)
	log.Write(100)
	rig.Eventually(t, "the loss to be counted", func() bool { return agent.Metric(t, dropped) == 100 })
	agent.AwaitLog(t, "Unauthenticated")
	assert.Zero(t, ledger.Tally().Records.Arrived)

	agent.Stop(t)
	agent.Env = append(agent.Env, "GATEWAY_TOKEN_FILE="+newFile(t, newToken), "STATE_DIR="+t.TempDir())
	agent.Start(t)
	ledger.Settle(t, agent)
}

func TestAgentWithoutItsTokenFileReadsNothing(t *testing.T) {
	t.Parallel()
	ledger := &rig.Ledger{}
	f := startFleet(t, ledger, 1)
	agent, log := f.newAgent(t, ledger)
	log.Write(100)
	agent.Env = append(agent.Env, "GATEWAY_TOKEN_FILE="+filepath.Join(t.TempDir(), "absent"))
	agent.Launch(t)
	agent.AwaitLog(t, "failed to start extensions")
	agent.Kill()

	agent.Env = append(agent.Env, f.agentEnv...)
	agent.Start(t)
	ledger.Settle(t, agent)
}

func TestUntrustedGatewayGetsNothingAndCostsNothing(t *testing.T) {
	t.Parallel()
	ledger := &rig.Ledger{}
	f := startFleet(t, ledger, 1)
	agent, log := f.newAgent(t, ledger)
	other, _ := newCertificate(t)
	agent.Env = append(agent.Env, "GATEWAY_CA_FILE="+other)
	agent.Start(t)
	log.Write(100)
	agent.AwaitLog(t, "Will retry")
	assert.Contains(t, agent.Log(), "x509")
	assert.Zero(t, ledger.Tally().Records.Arrived)

	agent.Stop(t)
	agent.Env = append(agent.Env, f.agentEnv...)
	agent.Start(t)
	ledger.Settle(t, agent)
}

func TestMissingClientCertificateCostsNothing(t *testing.T) {
	t.Parallel()
	ledger := &rig.Ledger{}
	f := startFleet(t, ledger, 1)
	certificate, key := newCertificate(t)
	gateway := f.gateways[0]
	gateway.Stop(t)
	gateway.Flags = []string{"--set", "receivers::otlp::protocols::grpc::tls::client_ca_file=" + certificate}
	gateway.Start(t)
	agent, log := f.newAgent(t, ledger)
	agent.Start(t)
	log.Write(100)
	agent.AwaitLog(t, "Will retry")
	assert.Zero(t, ledger.Tally().Records.Arrived)

	agent.Stop(t)
	agent.Flags = []string{
		"--set", "exporters::otlp_grpc::tls::cert_file=" + certificate, "--set", "exporters::otlp_grpc::tls::key_file=" + key,
	}
	agent.Start(t)
	ledger.Settle(t, agent)
}
