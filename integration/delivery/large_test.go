package delivery

import (
	"testing"

	"github.com/apiserverlog/apiserverlog/integration/harness"
	"github.com/apiserverlog/apiserverlog/integration/rig"
)

func TestLargeEntriesFitGRPC(t *testing.T) {
	t.Parallel()
	output := &harness.Output{}
	log := rig.NewLog(t, &rig.Ledger{}, t.TempDir())
	collector := rig.NewCollector(t, "otlp.yaml", "APISERVER_LOGS="+log.Path, "OTLP_ENDPOINT="+rig.NewBackend(t, output).Address)
	collector.Start(t)
	rig.CheckLargeEntries(t, log, output, collector)
}
