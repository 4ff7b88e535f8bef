package report_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARequestShowsItsWaterfallAndEntries(t *testing.T) {
	inBrowsers(t, oraclePage(t), func(t *testing.T, b browser) {
		assert.Equal(t, "grid", evaluate[string](b, `getComputedStyle(document.querySelector("main")).display`))
		b.click(".row:nth-child(2)")
		assert.Contains(t, b.text("#trace h3"), "list resourcequotas")
		b.paste("hang-fail")
		assert.Equal(t, 1, b.count(".row"))
		assert.Contains(t, strings.Join(b.texts(".span:has(.fill.webhook, .fill.error)"), " "), "Call validating webhook")
		entries := strings.Join(b.texts("#trace pre"), "\n")
		for _, entry := range []string{"Trace[", `"HTTP"`, `"kind":"Event"`} {
			assert.Contains(t, entries, entry)
		}
	})
}

func TestEtcdsOwnSpansAreInTheWaterfall(t *testing.T) {
	inBrowsers(t, incidentPage(t, "v1.37.2", "etcd-slow-disk-busy"), func(t *testing.T, b browser) {
		key := evaluate[string](b, `JSON.parse(document.getElementById("trace-data").textContent)
			.find((trace) => trace.spans.some((span) => span.type === "etcd")).audit_id`)
		b.paste(key)
		assert.Contains(t, strings.Join(b.texts(".span:has(.fill.etcd)"), "\n"), "from etcd's log")
		assert.True(t, evaluate[bool](b, shown(".track")+
			`.every((track) => track.firstChild.getBoundingClientRect().right <= track.getBoundingClientRect().right + 2)`))
	})
}

func TestTheProfileComparesClientsBeforeAndDuringAnIncident(t *testing.T) {
	inBrowsers(t, incidentPage(t, "v1.33.4", "list-storm"), func(t *testing.T, b browser) {
		b.click(".show-clients")
		assert.Contains(t, evaluate[string](b, "document.activeElement.innerText"), "Clients before and during client.overload")
		// The audit log has 54 lists by this client in the incident's 16.7 s, and none before.
		assert.Regexp(t, `^system:serviceaccount:platform:inventory-sync\s+0 → 3\.2\s`, b.text("#profile tr:nth-child(2)"))
		assert.Contains(t, b.text("#profile-summary"), "latency objective was missed")

		evaluate[int](b, shown("#profile details")+".map((details) => (details.open = true)).length")
		all := b.text("#profile")
		for _, row := range []string{
			`inventory-sync\s+configmaps\s+whole cluster, no limit, no selector`, `leases/platform/cert-rotator\s+31\s`,
			`config-reloader\s+404\s+15\s`, `old-dashboard\s+v1 endpoints\s+no release yet\s+12\s`, `What fills the audit log 393 events`,
		} {
			assert.Regexp(t, row, all)
		}
		assert.NotRegexp(t, "undefined|NaN|∞", all)
		b.resize(380, 700)
		assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), 380)
	})
}

func TestTheCommandsFiltersAreShown(t *testing.T) {
	// A fast request that a webhook rejected is kept in another way than a slow one.
	rejected := strings.Replace(auditEvent(3, "bob", 403, 0, 1), `"code"`, `"message":"admission webhook \"a.example.com\" denied the request","code"`, 1)
	page := writePage(t, "--user", "alice", writeLog(t, auditEvent(1, "alice", 200, 0, 900), auditEvent(2, "bob", 200, 0, 900), rejected))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		assert.Contains(t, b.text("#command-filters"), "--user alice")
		assert.Equal(t, 1, b.count(".row"))
		assert.NotContains(t, b.text("main"), "bob")
	})
}

func TestARedactedPageKeepsItsLinks(t *testing.T) {
	logs := []string{recorded("v1.29.4-oracle.log"), recorded("v1.29.4-oracle.audit.jsonl")}
	plain := writePage(t, logs...)
	inBrowsers(t, writePage(t, append(logs, "--redact")...), func(t *testing.T, b browser) {
		// The order of equal counts can change with the names.
		counts := func() []string { return b.texts(".count, .chip, .culprit button, .show-requests, #matches") }
		redacted := counts()
		assert.NotRegexp(t, `alice|lab\.example\.com`, evaluate[string](b, "document.documentElement.outerHTML"))
		b.navigate("file://" + plain)
		assert.ElementsMatch(t, counts(), redacted)
	})
}

func TestLogTextStaysText(t *testing.T) {
	const markup = `</script><img src=x onerror=window.ran=1><script>window.ran=1</script><!--`
	quoted, err := json.Marshal(markup + "\u202e")
	require.NoError(t, err)
	var lines []string
	for id := range 2 {
		lines = append(lines, fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","requestURI":%[2]s,`+
			`"verb":"get","user":{"username":%[2]s},"userAgent":%[2]s,"responseStatus":{"code":500,"message":%[2]s},`+
			`"annotations":{"failed-open.mutation.webhook.admission.k8s.io/round_0_index_0":%[2]s},`+
			`"requestReceivedTimestamp":"2024-03-05T12:00:00Z","stageTimestamp":"2024-03-05T12:00:01Z"}`+"\n", id, quoted))
	}
	lines = append(lines, logLine("E", 0, "a.go", markup))
	inBrowsers(t, pageOf(t, lines...), func(t *testing.T, b browser) {
		b.click("#clients .share")
		b.reload()
		for _, place := range []string{
			"#findings", ".lane-load", "#stalls", "#traces", "#trace dl", ".span", "#clients", "#webhooks", "#failures", "#problems", "#filter-bar",
		} {
			assert.Contains(t, b.text(place), markup, place)
		}
		assert.NotContains(t, b.text("body"), "\u202e")
		assert.False(t, evaluate[bool](b, `"ran" in window || document.images.length > 0 || document.scripts.length !== 4`))
	})
}

func TestAnAuditLogAloneGivesNoFalseZero(t *testing.T) {
	inBrowsers(t, writePage(t, recorded("v1.29.4-oracle.audit.jsonl")), func(t *testing.T, b browser) {
		tiles := b.texts(".tile")
		assert.Equal(t, "8\nfailed webhook calls", tiles[3])
		assert.Equal(t, "Not logged\nAdd the apiserver's log to see errors.", tiles[4])
		assert.Contains(t, b.text(".lane-problems"), "Add the apiserver's log")
		assert.Contains(t, b.text(".lane-etcd"), "Add etcd's log")
		assert.Zero(t, b.count(".lane-problems .plot, .lane-etcd .plot"))
	})
}

func TestALogThatShowsNoRequestGivesNoFalseZero(t *testing.T) {
	inBrowsers(t, pageOf(t, calmStart), func(t *testing.T, b browser) {
		assert.Regexp(t, "^No incident", b.text("h1"))
		assert.NotContains(t, b.text("main"), "No slow request is in this log.")
		assert.Zero(t, b.count(".incident"))
		for _, tile := range b.texts(".tile")[:3] {
			assert.Regexp(t, "^Not logged\nAdd the audit log", tile)
		}
		assert.Contains(t, b.text(".lane-load"), "Add the audit log")
		assert.Equal(t, []string{"WARN", "WARN · harmless"}, b.texts("#problems .tag"))
	})
}

func TestAnEmptyLogSaysWhatToAdd(t *testing.T) {
	inBrowsers(t, pageOf(t), func(t *testing.T, b browser) {
		assert.Contains(t, b.text("h1"), "no entries")
		assert.Contains(t, b.text("#advice"), "Add the apiserver's log, its audit log, or both")
		assert.Empty(t, b.texts("section"))
	})
}

func TestEtcdsLogAloneGivesAVerdictAndNoZeros(t *testing.T) {
	page := pageOf(t, `{"level":"info","ts":"2024-03-05T12:00:00.000Z","caller":"etcdmain/main.go:44","msg":"notifying init daemon"}`+"\n")
	inBrowsers(t, page, func(t *testing.T, b browser) {
		assert.Contains(t, b.text("h1"), "No incident")
		assert.Contains(t, b.text("#findings"), "Only etcd's log was read.")
		assert.Zero(t, b.count(".tile, #coverage"))
	})
}

func TestCountsOfOneAndUnknownErrorsAreInWords(t *testing.T) {
	page := pageOf(t, auditEvent(1, "alice", 200, 0, 900), auditEvent(2, "alice", 503, 100, 900),
		logLine("W", 0, "dispatcher.go", "Failed calling webhook, failing open a.example.com: something new"))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		assert.Equal(t, []string{
			"2\nslow requests", "1\nstall", "1\nrequest with 5xx or 429", "1\nfailed webhook call", "0\nerrors", "1\nwarning",
		}, b.texts(".tile"))
		assert.Contains(t, b.text(".failed-webhook"), "failed open ×1 · other")
		assert.NotContains(t, b.text("main"), "_OTHER")
	})
}
