package delivery

import (
	"testing"

	"github.com/apiserverlog/apiserverlog/integration/harness"
	"github.com/apiserverlog/apiserverlog/integration/rig"
)

func TestLargeEntriesFitGRPC(t *testing.T) {
	t.Parallel()
	f := func(config string) func(*testing.T) {
		return func(t *testing.T) {
			output := &harness.Output{}
			log := rig.NewLog(t, &rig.Ledger{}, t.TempDir())
			collector := rig.NewCollector(t, config, "APISERVER_LOGS="+log.Path, "OTLP_ENDPOINT="+rig.NewBackend(t, output).Address)
			collector.Start(t)
			rig.CheckLargeEntries(t, log, output, collector)
		}
	}
	together(t, map[string]func(*testing.T){"node.yaml": f("node.yaml"), "otlp.yaml": f("otlp.yaml")})
}
