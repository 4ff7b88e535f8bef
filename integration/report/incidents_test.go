package report_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const calmStart = "I0305 12:00:00.000000       1 server.go:1] Version: v1.34.3\n" +
	"W0305 12:00:01.000000       1 a.go:1] Skipping API a/v1 because it has no resources.\n" +
	"W0305 12:00:02.000000       1 b.go:1] something new\n"

// pageWithIncidents writes a calm log's page after putting some incidents into its data.
func pageWithIncidents(t *testing.T, incidents string) string {
	t.Helper()
	path := pageOf(t, calmStart)
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	// Marshal escapes markup, as the command does.
	escaped, err := json.Marshal(json.RawMessage(incidents))
	require.NoError(t, err)
	before, after, found := strings.Cut(string(page), `"incidents":[]`)
	require.True(t, found)
	require.NoError(t, os.WriteFile(path, []byte(before+`"incidents":`+string(escaped)+after), 0o600))
	return path
}

const twoIncidents = `[{
	"kind": "client.overload", "summary": "scanner probably overloaded the server.", "basis": "inferred",
	"start": "2024-03-05T23:59:50Z", "end": "2024-03-06T00:00:10Z",
	"culprits": [{"type": "client", "name": "scanner"}],
	"affected": [{"name": "kubelet", "count": 1200, "nodes": 40}, {"name": "alice", "count": 3}],
	"evidence": [{"text": "Its calls rose."}, {"text": "A slow range", "file": "etcd.log", "line": 1234}],
	"next_step": "Use an informer.", "flow_schema": "kind: FlowSchema\nmetadata:\n  name: \"scanner\"\n"
}, {
	"kind": "audit.loss", "summary": "Audit events were lost.", "basis": "shown",
	"culprits": [], "affected": [], "evidence": [], "next_step": "Free the disk."
}]`

func TestThePageOpensOnAllOfEachIncident(t *testing.T) {
	inBrowsers(t, pageWithIncidents(t, twoIncidents), func(t *testing.T, b browser) {
		cards := b.texts("header .incident")
		require.Len(t, cards, 2)
		for _, fact := range []string{
			"client.overload", "Mar 5 23:59:50 to Mar 6 00:00:10 UTC (20.0 s)", "inferred", "scanner probably overloaded the server.",
			"client scanner", "kubelet on 40 nodes ×1,200", "alice ×3", "Its calls rose.", "A slow range etcd.log:1234", "Use an informer.",
		} {
			assert.Contains(t, cards[0], fact)
		}
		assert.Regexp(t, `(?s)audit.loss.*no times.*The log names none.\s+Next step\s+Free the disk.$`, cards[1])
	})
}

func TestTheFlowSchemaCanBeCopied(t *testing.T) {
	const manifest = "kind: FlowSchema\nmetadata:\n  name: \"scanner\"\n"
	inBrowsers(t, pageWithIncidents(t, twoIncidents), func(t *testing.T, b browser) {
		require.Equal(t, 1, b.count(".copy"))
		copyAndWait := func(label string) {
			b.click(".copy")
			b.waitFor(fmt.Sprintf("%s[0].innerText.startsWith(%q)", shown(".copy"), label))
		}

		evaluate[bool](b, `Boolean(navigator.clipboard.writeText = async (text) => { window.copied = text; })`)
		copyAndWait("Copied")
		assert.Equal(t, manifest, evaluate[string](b, "window.copied"))

		evaluate[bool](b, `Boolean(navigator.clipboard.writeText = () => Promise.reject(new Error("refused")))`)
		copyAndWait("Selected")
		assert.Equal(t, manifest, evaluate[string](b, "getSelection().getRangeAt(0).toString()"))
	})
}

func TestAnIncidentsTextStaysTextAndFitsAPhone(t *testing.T) {
	const markup = `</script><img src=x onerror=window.ran=1>`
	quoted, err := json.Marshal(markup + "\u202e" + strings.Repeat("x", 300))
	require.NoError(t, err)
	page := pageWithIncidents(t, strings.ReplaceAll(`[{"kind": TEXT, "summary": TEXT, "culprits": [{"type": "client", "name": TEXT}],
		"affected": [{"name": TEXT, "count": 1}], "evidence": [{"text": TEXT, "file": TEXT, "line": 1}],
		"next_step": TEXT, "flow_schema": TEXT}]`, "TEXT", string(quoted)))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		card := b.text(".incident")
		assert.Equal(t, 8, strings.Count(card, markup))
		assert.NotContains(t, card, "\u202e")
		assert.False(t, evaluate[bool](b, `"ran" in window || document.images.length > 0`))

		b.resize(380, 800)
		assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), 380)
	})
}

func TestAFailingWebhookOpensThePage(t *testing.T) {
	var lines []string
	for second := range 30 {
		lines = append(lines, logLine("W", second*1000, "dispatcher.go", `Failed calling webhook, failing closed a.example.com: `+
			`failed calling webhook "a.example.com": Post "https://a:443/": dial tcp 10.0.0.1:443: connect: connection refused`))
	}
	inBrowsers(t, pageOf(t, lines...), func(t *testing.T, b browser) {
		assert.Equal(t, []string{"1 incident"}, b.texts("h1"))
		assert.Regexp(t, `(?s)^webhook.failing.*12:00:00 to 12:00:29.*Culprit\s+webhook a.example.com.*connection refused.*log:1`, b.text(".incident"))
	})
}

func TestEachIncidentLeadsToSomeOfItsRequests(t *testing.T) {
	// One is a webhook that fails closed. The other is a retry loop, whose requests are fast and get 403.
	inBrowsers(t, incidentPage(t, "v1.37.2", "two-faults"), func(t *testing.T, b browser) {
		for card, status := range map[int]string{1: "500 ·", 2: "403 ·"} {
			b.click(fmt.Sprintf(".incident:nth-child(%d) .culprit button", card))
			rows := b.texts(".row")
			require.NotEmpty(t, rows)
			for _, row := range rows {
				assert.Contains(t, row, status)
			}
		}
	})
}

func TestASampleNeverPassesForTheTotal(t *testing.T) {
	var lines []string
	for n := range 1200 {
		lines = append(lines, auditEvent(n, "looper", 403, n*25, 1))
	}
	lines = append(lines, auditEvent(5000, "alice", 503, 10_000, 1), auditEvent(5001, "bob", 404, 11_000, 1))
	inBrowsers(t, pageOf(t, lines...), func(t *testing.T, b browser) {
		assert.Equal(t, []string{"5xx or 429 · 1", "other 4xx · 3 (a sample of 1,201)"}, b.texts(".chip"))
		assert.Equal(t, "4 of 4 on this page (a sample)", b.text("#shown"))
		assert.Equal(t, "4 requests (a sample)", b.text("#matches"))
		assert.Contains(t, b.text("#requests-section .scope"), "Of 1,201 requests with other 4xx, only a sample is listed.")
		b.click(".chip.kind-failed")
		assert.Equal(t, "1 request", b.text("#matches"), "that kind is whole")
	})
}

func TestAnIncidentsButtonLeavesOutTheRequestsOfAnother(t *testing.T) {
	inBrowsers(t, incidentPage(t, "v1.37.2", "two-faults"), func(t *testing.T, b browser) {
		assert.Equal(t, []string{"25 requests of this incident", "3 requests of this incident (a sample)"}, b.texts(".show-requests"))
		b.click(".incident:nth-child(2) .show-requests")
		rows := b.texts(".row")
		assert.Len(t, rows, 3)
		assert.Equal(t, 3, strings.Count(strings.Join(rows, "\n"), "403 ·"))
	})
}
