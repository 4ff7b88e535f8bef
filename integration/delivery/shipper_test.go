package delivery

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/apiserverlog/apiserverlog/integration/harness"
	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// ship sends each line as a record, as another shipper would, and requires an acknowledgement.
func ship(t *testing.T, address string, lines ...string) {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer connection.Close()
	request := plogotlp.NewExportRequest()
	records := request.Logs().ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, line := range lines {
		records.AppendEmpty().Body().SetStr(line)
	}
	_, err = plogotlp.NewGRPCClient(connection).Export(t.Context(), request)
	require.NoError(t, err)
}

func TestCostOfARestartBehindAnotherShipper(t *testing.T) {
	t.Parallel()
	const (
		whole = "I0407 00:52:24.000000       1 a.go:1] whole"
		start = `Trace[1]: "List" (07-Apr-2026 00:52:23.300) (total time: 700ms):`
		end   = "Trace[1]: [700ms] [700ms] END"
	)
	f := func(stop func(*rig.Collector), want ...string) {
		output := &harness.Output{}
		address := harness.Address(t)
		collector := rig.NewCollector(t, "otlp.yaml", "OTLP_ENDPOINT="+rig.NewBackend(t, output).Address)
		collector.Flags = []string{
			"--set", "receivers::otlp::protocols::grpc::endpoint=" + address,
			"--set", "service::pipelines::logs::receivers=[otlp]",
			"--set", "processors::apiserver_log::force_flush_period=5m",
		}
		collector.Start(t)
		ship(t, address, whole, "I0407 00:52:24.000000       1 trace.go:1] "+start)
		collector.AwaitEmptyQueue(t)
		stop(collector)
		collector.Start(t)
		ship(t, address, end)
		collector.AwaitEmptyQueue(t)
		var got []string
		for _, record := range output.Records() {
			text := record.Body().AsString()
			if _, isPiece := record.Attributes().Get("apiserver.log.incomplete"); isPiece {
				text = "piece " + text
			}
			got = append(got, text)
		}
		assert.ElementsMatch(t, want, got)
	}
	f(func(c *rig.Collector) { c.Kill() }, "whole", "piece "+end)
	f(func(c *rig.Collector) { c.Stop(t) }, "whole", "piece "+start, "piece "+end)
}
