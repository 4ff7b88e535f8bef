package metrics

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// checkDashboard runs every panel's query as Grafana would. A chart's last bar starts at since.
func checkDashboard(t *testing.T, s *stack, source string, since time.Time, want map[string]values) {
	text, err := os.ReadFile(harness.Path("deploy", "grafana", "dashboard.json"))
	require.NoError(t, err)
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal(text, &dashboard))
	require.Len(t, dashboard.Panels, len(want))

	// Totals are added up at whole minutes. A series is new in one of them and known in the next.
	at := time.Now().Truncate(time.Minute).Add(2 * time.Minute)
	variables := strings.NewReplacer("${source}", source, "$instance", ".*", "$__range", "3h",
		"$__interval", fmt.Sprintf("%dms", at.Sub(since).Milliseconds()))
	for _, panel := range dashboard.Panels {
		require.Len(t, panel.Targets, 1)
		require.NotEmpty(t, want[panel.Title], panel.Title)
		got := s.query(t, variables.Replace(panel.Targets[0].Expr), at)
		assert.InDeltaMapValues(t, want[panel.Title], got, 1e-9, "%s, from %s: %v", panel.Title, source, got)
	}
}
