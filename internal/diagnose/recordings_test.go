package diagnose_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

// truth is what was done to a real control plane while its logs were recorded.
type truth struct {
	Scenario      string    `json:"scenario"`
	Start         time.Time `json:"start"`
	End           time.Time `json:"end"`
	Culprit       *culprit  `json:"culprit"`
	SecondCulprit *culprit  `json:"second_culprit"`
}

type culprit struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// shortName is the part of a name that every log shows. A 401 has only a user agent, and a 503 only an API group.
func (c *culprit) shortName() string {
	name := c.Name[strings.LastIndex(c.Name, ":")+1:]
	return strings.TrimPrefix(name, "v1beta1.")
}

// kindsByScenario has the incidents that each scenario must give, worst first.
var kindsByScenario = map[string][]string{
	"apf-throttling":      {"apf.throttling"},
	"apiservice-dead":     {"apiservice.unavailable"},
	"calm":                nil,
	"calm-busy":           nil,
	"calm-startup":        nil,
	"conflict-loop":       {"client.retry_loop"},
	"etcd-leader-frozen":  {"etcd.leader"},
	"etcd-leader-killed":  {"etcd.leader"},
	"etcd-slow-disk":      {"etcd.disk"},
	"etcd-slow-disk-busy": {"etcd.disk"},
	"etcd-slow-network":   {"etcd.network"},
	"etcd-space-quota":    {"etcd.quota"},
	"forbidden-storm":     {"client.retry_loop"},
	"list-storm":          {"client.overload"},
	"node-herd":           {"client.overload"},
	"two-faults":          {"webhook.failing", "client.retry_loop"},
	"unauthorized-storm":  {"authentication.failing"},
	"webhook-dead":        {"webhook.failing"},
	"webhook-slow":        {"webhook.slow"},
}

// recording is a folder of logs, and the truth about them.
type recording struct {
	truth
	logs []string
}

func forEachRecording(t *testing.T, truthFiles []string, check func(t *testing.T, r recording)) {
	t.Helper()
	require.NotEmpty(t, truthFiles)
	for _, path := range truthFiles {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(filepath.Dir(folder))+"/"+filepath.Base(folder), func(t *testing.T) {
			var r recording
			require.NoError(t, json.Unmarshal([]byte(logtest.Read(t, path)), &r.truth))
			require.Contains(t, kindsByScenario, r.Scenario)
			r.logs = glob(t, filepath.Join(folder, "*.log*"))
			check(t, r)
		})
	}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	return paths
}

func keptRecordings(t *testing.T) []string {
	t.Helper()
	return glob(t, logtest.Testdata("incidents/*/*/truth.json"))
}

func TestRecordings(t *testing.T) { forEachRecording(t, keptRecordings(t), checkRecording) }

func TestRecordingsOfTheCorpus(t *testing.T) {
	forEachRecording(t, logtest.Corpus(t, "incidents/*/*/truth.json"), checkRecording)
}

func checkRecording(t *testing.T, r recording) {
	report := logtest.Report(t, 0, r.logs...)
	want := kindsByScenario[r.Scenario]
	// Only a log of etcd that has entries can show that etcd was well.
	if r.Scenario == "etcd-slow-network" && strings.Contains(report.Verdict, "Without entries of etcd's log") {
		want = []string{"etcd.slow"}
	}
	require.Equal(t, want, kindsOf(report.Incidents))
	if want == nil {
		assert.Contains(t, report.Verdict, "No incident")
		return
	}
	assert.WithinRange(t, report.Incidents[0].Start, r.Start.Add(-3*time.Second), r.End)
	r.checkNoInnocentIsBlamed(t, report.Incidents)
	for i, guilty := range r.culprits() {
		if r.shows(t, guilty) {
			require.Len(t, report.Incidents[i].Culprits, 1)
			assert.Contains(t, report.Incidents[i].Culprits[0].Name, guilty.shortName())
			assert.Contains(t, report.Incidents[i].Summary, guilty.shortName())
		}
	}
	for _, incident := range report.Incidents {
		checkForm(t, incident)
	}
}

func (r recording) culprits() []*culprit {
	return slices.DeleteFunc([]*culprit{r.Culprit, r.SecondCulprit}, func(c *culprit) bool { return c == nil })
}

// shows reports whether the logs can name a culprit at all.
func (r recording) shows(t *testing.T, guilty *culprit) bool {
	t.Helper()
	switch {
	case strings.HasPrefix(guilty.Kind, "etcd"):
		return false // The truth has the member's name, and the logs have its id.
	case r.Scenario == "etcd-space-quota":
		return false // An audit event does not show the size of a write.
	}
	return slices.ContainsFunc(r.logs, func(log string) bool {
		return strings.Contains(strings.Join(linesOf(t, log), "\n"), guilty.shortName())
	})
}

func (r recording) checkNoInnocentIsBlamed(t *testing.T, incidents []diagnose.Incident) {
	t.Helper()
	for _, incident := range incidents {
		for _, blamed := range incident.Culprits {
			isGuilty := slices.ContainsFunc(r.culprits(), func(c *culprit) bool { return strings.Contains(blamed.Name, c.shortName()) })
			assert.True(t, isGuilty || blamed.Type == "etcd_member", "%s is blamed", blamed.Name)
		}
	}
}

// With fewer logs the answer can be vaguer, but never another.
func TestEachLogAloneMisleadsNoOne(t *testing.T) {
	forEachRecording(t, keptRecordings(t), func(t *testing.T, r recording) {
		allowed := kindsByScenario[r.Scenario]
		slowsEtcd := strings.HasPrefix(r.Scenario, "etcd-") || r.Scenario == "list-storm" || r.Scenario == "node-herd"
		if slowsEtcd {
			allowed = append([]string{"etcd.slow"}, allowed...)
		}
		for _, log := range r.logs {
			incidents := logtest.Report(t, 0, log).Incidents
			assert.Subset(t, allowed, kindsOf(incidents), log)
			r.checkNoInnocentIsBlamed(t, incidents)
			if strings.HasPrefix(filepath.Base(log), "audit") && r.Culprit != nil {
				assert.NotEmpty(t, incidents, "the audit log alone shows every one of these faults")
			}
		}
	})
}

func TestTheOrderOfTheLogsChangesNoIncident(t *testing.T) {
	forEachRecording(t, keptRecordings(t), func(t *testing.T, r recording) {
		forward := logtest.Report(t, 0, r.logs...)
		slices.Reverse(r.logs)
		assert.Equal(t, forward.IncidentList, logtest.Report(t, 0, r.logs...).IncidentList)
	})
}

// The excerpts have the form of incidents that people reported in public. Their labels are model-labelled.
func TestExcerpts(t *testing.T) {
	tested := 0
	f := func(name, kind string, inSummary ...string) {
		t.Helper()
		tested++
		incidents := logtest.Report(t, 0, logtest.Testdata("excerpts/"+name)).Incidents
		require.Equal(t, []string{kind}, kindsOf(incidents), name)
		for _, words := range inSummary {
			assert.Contains(t, incidents[0].Summary, words, name)
		}
		checkForm(t, incidents[0])
	}
	f("client-cert-expired.log", "authentication.failing", "certificate has expired")
	f("clock-skew-cert-not-yet-valid.log", "clock.skew", "clock", "is before")
	f("conversion-webhook.log", "webhook.failing", "conversion webhook", "example.io")
	f("etcd-cert-expired.log", "etcd.unreachable", "etcd", "certificate has expired")
	f("etcd-over-quota.log", "etcd.quota", "database space exceeded")
	f("eviction-429-audit.log", "eviction.blocked", "disruption budget", "team-a/web-0")
	f("kine-compaction-fails.log", "datastore.slow", "kine", "compaction fails")
	f("kms-socket-missing.log", "encryption.failing", "KMS", "no such file or directory")
	f("konnectivity-no-agent.log", "egress.failing", "konnectivity", "No agent available")
	f("slow-disk-k3s-etcd.log", "etcd.disk", "disk", "7.15 s")
	f("slow-validating-webhook.log", "webhook.slow", "validate.policy.example.com")
	assert.Len(t, glob(t, logtest.Testdata("excerpts/*")), tested)
}
