package fleet

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

func TestWrongTokenCostsNothing(t *testing.T) {
	t.Parallel()
	ledger := &rig.Ledger{}
	f := startFleet(t, ledger, 1)
	agent, log := f.newAgent(t, ledger)
	token := newFile(t, "wrong-token")
	agent.Env = append(agent.Env, "GATEWAY_TOKEN_FILE="+token)
	agent.Start(t)
	log.Write(100)
	agent.AwaitLog(t, "Will retry")
	assert.Contains(t, agent.Log(), "Unauthenticated")
	assert.Zero(t, ledger.Tally().Records.Arrived)

	// The agent reads the file again when it changes.
	require.NoError(t, os.WriteFile(token, []byte(newToken), 0o600))
	ledger.AwaitAll(t)
	assert.Zero(t, agent.Metric(t, dropped))
	ledger.Settle(t, agent)
}

func TestABackendThatRefusesTheGatewayCostsNothing(t *testing.T) {
	t.Parallel()
	ledger := &rig.Ledger{}
	f := startFleet(t, ledger, 1)
	agent, log := f.newAgent(t, ledger)
	f.backend.Set(rig.PermissionDenied)
	agent.Start(t)
	log.Write(100)
	f.gateways[0].AwaitLog(t, "the tenant is suspended")
	f.backend.Set(rig.Accept)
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
