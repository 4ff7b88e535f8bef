// Package fleet runs config/agent.yaml against config/gateway.yaml, with TLS, a token and DNS.
package fleet

import (
	"net"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/apiserverlog/apiserverlog/integration/harness"
	"github.com/apiserverlog/apiserverlog/integration/rig"
)

const (
	serviceName = "gateways.test"
	oldToken    = "old-token"
	newToken    = "new-token"
	accepted    = "otelcol_receiver_accepted_log_records"
	dropped     = "otelcol_exporter_send_failed_log_records"
)

// fleet is a set of gateways behind one name, and their backend.
type fleet struct {
	backend  *rig.Backend
	gateways []*rig.Collector
	// logFolder has a folder for each agent's log.
	logFolder string
	agents    int
	agentEnv  []string
}

func startFleet(t *testing.T, store harness.Backend, gateways int) *fleet {
	f := &fleet{backend: rig.NewBackend(t, store), logFolder: t.TempDir()}
	certificate, key := newCertificate(t)
	// The gateways share a port, as pods do. While it is reserved on 127.0.0.1, no other test is given it.
	port := harness.Port(harness.Address(t))
	var hosts []string
	for i := range gateways {
		host := loopbackHost(t, 2+i)
		gateway := rig.NewCollector(t, "gateway.yaml", "GATEWAY_LISTEN="+host+":"+port, "OTLP_ENDPOINT="+f.backend.Address,
			"GATEWAY_CERT_FILE="+certificate, "GATEWAY_KEY_FILE="+key, "GATEWAY_TOKEN_FILE="+newFile(t, oldToken+"\n"+newToken+"\n"))
		gateway.Start(t)
		f.gateways = append(f.gateways, gateway)
		hosts = append(hosts, host)
	}
	f.agentEnv = []string{
		"GATEWAY_ENDPOINT=dns://" + serveDNS(t, hosts) + "/" + serviceName + ":" + port,
		"GATEWAY_CA_FILE=" + certificate, "GATEWAY_TOKEN_FILE=" + newFile(t, oldToken),
		"NO_PROXY=*", // gRPC would take the name to a proxy in the environment.
	}
	return f
}

// loopbackHost returns 127.0.0.N, and skips the test on a system that lacks that address.
func loopbackHost(t *testing.T, n int) string {
	host := "127.0.0." + strconv.Itoa(n)
	probe, err := net.ListenPacket("udp", host+":0")
	if err != nil {
		t.Skipf("these tests need all of 127.0.0.0/8 on loopback, as Linux has: %v", err)
	}
	probe.Close()
	return host
}

// newAgent returns an agent that is not started yet, and its log.
func (f *fleet) newAgent(t *testing.T, ledger *rig.Ledger) (*rig.Collector, *rig.Log) {
	f.agents++
	log := rig.NewLog(t, ledger, filepath.Join(f.logFolder, strconv.Itoa(f.agents)))
	return rig.NewCollector(t, "agent.yaml", append([]string{"APISERVER_LOGS=" + log.Path + "*"}, f.agentEnv...)...), log
}
