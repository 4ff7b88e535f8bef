package screen

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

func incident(n int) diagnose.Incident {
	start := time.Date(2024, 3, 5, 12, n, 0, 0, time.UTC)
	return diagnose.Incident{
		Kind:     "client.overload",
		Summary:  fmt.Sprintf("Fault %d: a client probably overloaded the server by listing all pods 40 times a second, with no limit or selector.", n),
		Start:    start,
		End:      start.Add(20 * time.Second),
		Basis:    diagnose.Inferred,
		Culprits: []diagnose.Culprit{{Type: "client", Name: fmt.Sprintf("scanner-%d", n)}},
		Affected: []diagnose.Affected{{Name: "kubelet", Count: 1200, Nodes: 40}, {Name: "system:serviceaccount:ops:deployer", Count: 3}},
		Evidence: []diagnose.Evidence{{Text: "Its calls rose from 1 to 40 a second."}, {Text: "etcd read /registry/pods for 2 s", File: "logs/etcd.log", Line: 1234}},
		NextStep: "Have it use an informer.",
	}
}

// busyReport has rows in every list, and a number of incidents.
func busyReport(t *testing.T, incidents int) *report.Report {
	t.Helper()
	r := logtest.Report(t, 0, logtest.Testdata("recorded/v1.29.4-oracle.log"), logtest.Testdata("recorded/v1.29.4-oracle.audit.jsonl"))
	r.Incidents = nil
	for n := range incidents {
		r.Incidents = append(r.Incidents, incident(n+1))
	}
	return r
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func TestTheScreenOpensOnTheIncident(t *testing.T) {
	r := busyReport(t, 1)
	r.Timezone = "UTC"
	r.Incidents[0].FlowSchema = "kind: FlowSchema\n"
	const want = `INCIDENT  client.overload  2024-03-05 12:01:00 to 12:01:20 UTC (20.0 s)
Fault 1: a client probably overloaded the server by listing all pods 40 times a second, with no
limit or selector.
  Culprit    client scanner-1
  Affected   kubelet on 40 nodes ×1,200, …ops:deployer ×3
  Evidence   - Its calls rose from 1 to 40 a second.
             - etcd read /registry/pods for 2 s (etcd.log:1234)
  Next step  Have it use an informer.
             --html and --json give a FlowSchema to apply.

`
	screen := text(t, r, 100, false)
	assert.Equal(t, want, screen[:len(want)])
	assert.Contains(t, screen, "SLOWEST")
}

func TestLaterIncidentsShrink(t *testing.T) {
	screen := text(t, busyReport(t, 30), 100, false)
	assert.Regexp(t, `INCIDENT 4 of 30 .*\nFault 4: .*\nlimit or selector.\n\n`, screen)
	assert.Regexp(t, `INCIDENT 8 of 30 +client.overload +12:08:00.00 +client scanner-8\nAnd 22 more incidents`, screen)
}

func TestLongIncidentsFitOneScreenWithTheirSummaryAndPlaces(t *testing.T) {
	for _, count := range []int{1, 2, 3, 12} {
		r := busyReport(t, count)
		for i := range r.Incidents {
			one := &r.Incidents[i]
			one.Summary += strings.Repeat(" 遅い webhook", 40) + strings.Repeat("x", 250) + " ends here."
			for range 40 {
				one.Evidence = append(one.Evidence, diagnose.Evidence{Text: strings.Repeat("wrapped: ", 100) + "the reason", File: "a.log", Line: 7})
				one.Affected = append(one.Affected, one.Affected[1])
				one.Culprits = append(one.Culprits, one.Culprits[0])
			}
		}
		for _, columns := range []int{60, 100, 120} {
			screen := text(t, r, columns, false)
			assert.LessOrEqual(t, strings.Count(screen, "\n"), screenLines, screen)
			assert.Contains(t, withoutSpaces(screen), withoutSpaces(r.Incidents[0].Summary))
			assert.Contains(t, withoutSpaces(screen), "thereason(a.log:7)")
			for line := range strings.SplitSeq(screen, "\n") {
				assert.LessOrEqual(t, columnsOf(line), columns, line)
			}
		}
	}
}

func TestAPlaceIsNeverBroken(t *testing.T) {
	r := busyReport(t, 1)
	f := func(file, other, want string) {
		t.Helper()
		r.Files = []string{file, other}
		// Each length of the text puts the place at another column.
		for length := range 60 {
			r.Incidents[0].Evidence = []diagnose.Evidence{{Text: strings.Repeat("x", length), File: file, Line: 20}}
			assert.Contains(t, text(t, r, 60, false), want)
		}
	}
	deep := strings.Repeat("/support-bundle", 9)
	f(deep+"/etcd.log", deep+"/audit.log", " (etcd.log:20)\n")
	f(deep+"/etcd.log", deep+"/old-etcd.log", " (etcd.log:20)\n")
	f(deep+"/node 1/logs/etcd.log", deep+"/node 2/logs/etcd.log", " (node 1/logs/etcd.log:20)\n")
	f("old/etcd.log", "etcd.log", " (old/etcd.log:20)\n")
	f("etcd.log", "old/etcd.log", " (etcd.log:20)\n")
	f("/logs/node1"+deep+"/etcd.log", "/logs/node2"+deep+"/etcd.log", " (node1/support-bundle/…port-bundle/etcd.log:20)\n")
}

func TestAnIncidentCannotActOnATerminal(t *testing.T) {
	const hostile = "\x1b[2J\r\u202e"
	r := busyReport(t, 0)
	for range 8 {
		r.Incidents = append(r.Incidents, diagnose.Incident{
			Kind: hostile, Summary: hostile, NextStep: hostile,
			Culprits: []diagnose.Culprit{{Name: hostile}}, Affected: []diagnose.Affected{{Name: hostile}},
			Evidence: []diagnose.Evidence{{Text: hostile, File: hostile}},
		})
	}
	screen := text(t, r, 120, false)
	assert.False(t, strings.ContainsAny(screen, "\x1b\r\u202e"))
	assert.Contains(t, screen, `\x1b[2J\r\u202e`)
	assert.NotContains(t, screen, "0001-01-01")
}

func TestACalmLogOpensOnItsVerdict(t *testing.T) {
	r := &report.Report{Findings: []string{"No slow request is in this log.", "3 requests got 429."}}
	r.Entries = 3
	r.Verdict = "No incident: the log looks calm."
	assert.Regexp(t, "^No incident: the log looks calm.\n3 requests got 429.\n", text(t, r, 100, false))
}
