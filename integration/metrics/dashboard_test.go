package metrics

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// The dashboard's rows. Each has a test that checks all of its panels.
const (
	incidentsRow = "Incidents"
	requestsRow  = "All requests"
	slowRow      = "Slow requests and events"
)

type panel struct {
	Type    string
	Title   string
	Targets []struct{ Expr string }
}

func panelsByRow(t *testing.T) map[string][]panel {
	text, err := os.ReadFile(harness.Path("deploy", "grafana", "dashboard.json"))
	require.NoError(t, err)
	var dashboard struct{ Panels []panel }
	require.NoError(t, json.Unmarshal(text, &dashboard))
	rows := map[string][]panel{}
	row := ""
	for _, p := range dashboard.Panels {
		if p.Type == "row" {
			row = p.Title
		} else {
			rows[row] = append(rows[row], p)
		}
	}
	require.ElementsMatch(t, []string{incidentsRow, requestsRow, slowRow}, slices.Collect(maps.Keys(rows)))
	return rows
}

// view is what Grafana would put in a panel's query. A chart's last step is from at less interval, up to at.
type view struct {
	source   string
	at       time.Time
	interval time.Duration
}

// viewSince looks ahead, because totals are added up at whole minutes. A series is new in one of them and known in the next.
func viewSince(since time.Time, source string) view {
	at := time.Now().Truncate(time.Minute).Add(2 * time.Minute)
	return view{source: source, at: at, interval: at.Sub(since).Truncate(time.Millisecond)}
}

// checkDashboard runs the query of every panel in a row as Grafana would.
func checkDashboard(t *testing.T, s *stack, row string, v view, want map[string]values) {
	panels := panelsByRow(t)[row]
	require.Len(t, panels, len(want))
	milliseconds := fmt.Sprint(v.interval.Milliseconds())
	variables := strings.NewReplacer("${source}", v.source, "$instance", ".*", "$__range", "3h",
		"$__interval_ms", milliseconds, "$__interval", milliseconds+"ms")
	for _, p := range panels {
		require.Len(t, p.Targets, 1)
		require.NotEmpty(t, want[p.Title], p.Title)
		got := s.query(t, variables.Replace(p.Targets[0].Expr), v.at)
		assert.InDeltaMapValues(t, want[p.Title], got, 1e-9, "%s, from %s: %v", p.Title, v.source, got)
	}
}
