package metrics

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIncidentPanels(t *testing.T) {
	t.Parallel()
	s := startStack(t, "node.yaml", countMode)
	since := time.Now()
	number := 0
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		number++
		refused := request(number, "alice", "kubectl", "create", 500, time.Millisecond)
		s.write(t, "a.jsonl", strings.Replace(refused, `"code":500`, `"code":500,"message":"etcdserver: mvcc: database space exceeded"`, 1))
		assert.Equal(c, values{"etcd.quota": 1}, s.query(c, "sum by (apiserver_incident_kind) (apiserver_incidents_open > 0)", time.Now()))
	}, time.Minute, 500*time.Millisecond)

	checkDashboard(t, s, incidentsRow, viewSince(since, ""), map[string]values{
		"Open incidents":    {"": 1},
		"Incidents by kind": {"etcd.quota": 1},
	})
}
