package apiserverincidentsconnector

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/apiserverlog/apiserverlog/connector/apiserverincidentsconnector/internal/metadata"
)

// startLogged samples the log as the collector does by default.
func startLogged(t *testing.T) (*bothOutputs, *observer.ObservedLogs) {
	core, log := observer.New(zap.InfoLevel)
	settings := connectortest.NewNopSettings(metadata.Type)
	settings.Logger = zap.New(zapcore.NewSamplerWithOptions(core, 10*time.Second, 10, 100))
	c := &bothOutputs{t: t}
	c.startWith(settings, &c.logs)
	return c, log
}

func TestAStartAndAnEndAreInTheCollectorsLog(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c, log := startLogged(t)
		c.consume(with(webhookFailures(time.Now(), "a.example.com"), clusterName, "prod"))
		wait(2 * time.Minute)
		lines := log.All()
		require.Len(t, lines, 2)
		incident := c.started()[0]
		want := map[string]any{"kind": "webhook.failing", "id": incident.ID, "culprits": []any{"a.example.com"}, "summary": incident.Summary, "cluster": "prod"}
		assert.Equal(t, "Incident started: "+incident.ID, lines[0].Message)
		assert.Equal(t, want, lines[0].ContextMap())
		want["ended_by"] = "silence"
		assert.Equal(t, "Incident ended: "+incident.ID, lines[1].Message)
		assert.Equal(t, want, lines[1].ContextMap())
	})
}

func TestSamplingHidesNoIncidentOfABacklog(t *testing.T) {
	inMidYear(t, func(t *testing.T) {
		c, log := startLogged(t)
		for i := range 30 {
			c.consume(webhookFailures(time.Now().Add(-time.Hour), fmt.Sprint("w", i, ".example.com")))
		}
		c.shutdown()
		assert.Equal(t, 30, log.FilterMessageSnippet("Incident started").Len())
		assert.Equal(t, 30, log.FilterMessageSnippet("Incident ended").Len())
	})
}
