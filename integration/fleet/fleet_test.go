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
	_, port, _ := net.SplitHostPort(rig.Address(t))
	var hosts []string
	for range gateways {
		host := rig.Host()
		gateway := rig.NewCollector(t, "gateway.yaml", "GATEWAY_LISTEN="+host+":"+port, "OTLP_ENDPOINT="+f.backend.Address,
			"GATEWAY_CERT_FILE="+certificate, "GATEWAY_KEY_FILE="+key, "GATEWAY_TOKEN_FILE="+newFile(t, oldToken+"\n"+newToken+"\n"))
		gateway.Start(t)
		f.gateways, hosts = append(f.gateways, gateway), append(hosts, host)
	}
	f.agentEnv = []string{
		"GATEWAY_ENDPOINT=dns://" + serveDNS(t, hosts) + "/" + serviceName + ":" + port,
		"GATEWAY_CA_FILE=" + certificate, "GATEWAY_TOKEN_FILE=" + newFile(t, oldToken),
		"NO_PROXY=*", // gRPC would take the name to a proxy in the environment.
	}
	return f
}

// newAgent returns an agent that is not started yet, and its log.
func (f *fleet) newAgent(t *testing.T, ledger *rig.Ledger) (*rig.Collector, *rig.Log) {
	f.agents++
	log := rig.NewLog(t, ledger, filepath.Join(f.logFolder, strconv.Itoa(f.agents)))
	return rig.NewCollector(t, "agent.yaml", append([]string{"APISERVER_LOGS=" + log.Path + "*"}, f.agentEnv...)...), log
}
