package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

func reportOnIncident(t *testing.T, path string) *report.Report {
	t.Helper()
	return logtest.Report(t, 0, logtest.Testdata("incidents/"+path))
}

func TestEtcdsLogAloneOpensOnItsDiagnosis(t *testing.T) {
	f := func(path, opening string) {
		t.Helper()
		screen := text(t, reportOnIncident(t, path), 120, false)
		assert.Regexp(t, "^"+opening, screen)
		assert.Contains(t, screen, "Only etcd's log was read.")
		assert.NotContains(t, screen, "holds no entries")
		assert.NotContains(t, screen, "Left out")
	}
	f("v1.34.3/etcd-leader-killed/etcd-0.log.gz", "INCIDENT  etcd.leader")
	f("v1.34.3/calm-startup/etcd.log.gz", "No incident: ")
}

func TestEtcdIsSetApartFromTheComponentsThatAreLeftOut(t *testing.T) {
	etcdLog := logtest.Read(t, logtest.Testdata("etcd/v3.6-json.log"))
	kubeletLog := "Mar 05 12:00:00 node kubelet[1]: " + logLine("E", 0, "not ours")
	r := gather(t, etcdLog, kubeletLog)
	assert.Equal(t, []report.Count{{Name: "etcd", Count: 19}, {Name: "kubelet", Count: 1}}, r.OtherServices)
	assert.Equal(t, []string{"etcd's log (19 entries) was read for incidents, and is not in the figures. " +
		"Left out of the figures, as entries of other components: kubelet. Choose one with --service."}, r.Notes)
	assert.Equal(t, []string{"The log holds no entries of kube-apiserver."}, r.Findings)
	assert.Len(t, r.Files, 2)
}

func TestFindingsDoNotDenyTheCauseThatAnIncidentGives(t *testing.T) {
	r := gather(t, finished(1, podPath, 200, 0, 900))
	assert.Equal(t, "1 slow request: 1 waited in a layer that its own entries do not name.", r.Findings[0])

	r = reportOnIncident(t, "v1.33.4/list-storm")
	require.NotEmpty(t, r.Incidents)
	findings := strings.Join(r.Findings, " ")
	assert.Contains(t, findings, "waited in a layer that their own entries do not name")
	assert.NotContains(t, findings, "cause")
}
