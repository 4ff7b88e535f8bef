package report_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

func writeLog(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestFiltersAndWaterfall(t *testing.T) {
	run := harness.Path("testdata", "recorded", "v1.29.4-oracle")
	b := open(t, run+".log", run+".audit.jsonl")
	all := len(b.texts(".row"))
	require.Greater(t, all, 60)
	assert.Equal(t, "grid", evaluate[string](b, `getComputedStyle(document.querySelector("main")).display`))

	b.click(".chip.webhook")
	assert.Len(t, b.texts(".row"), 7)
	b.run(chromedp.SendKeys(chromedp.CSS("#search"), "hang-fail"))
	assert.Len(t, b.texts(".row"), 1)
	assert.Contains(t, strings.Join(b.texts(".span:has(.fill.webhook, .fill.error)"), " "), "Call validating webhook")
	entries := strings.Join(b.texts("#trace pre"), "\n")
	for _, entry := range []string{"Trace[", `"HTTP"`, `"kind":"Event"`} {
		assert.Contains(t, entries, entry)
	}

	b.click("#clear")
	assert.Len(t, b.texts(".row"), all)
	b.click(".row:nth-child(2)")
	assert.Contains(t, b.texts("#trace h3")[0], "list resourcequotas")

	b.click(".stall.etcd")
	assert.Contains(t, b.texts(".stall.etcd")[0], fmt.Sprintf("etcd · %d requests", len(b.texts(".row"))))

	b.click(".bucket:has(.fill.response)")
	assert.NotEmpty(t, b.texts(".row.response"))
	assert.Empty(t, b.texts(".row:not(.response)"))

	b.click("#resources .share:nth-child(2)")
	assert.Len(t, b.texts(".row"), 4)

	b.run(chromedp.EmulateViewport(380, 800))
	assert.Equal(t, 380, evaluate[int](b, "Math.max(380, document.documentElement.scrollWidth)"))
}

func TestLogTextStaysText(t *testing.T) {
	const markup = `</script><img src=x onerror=window.ran=1><script>window.ran=1</script><!--`
	quoted, err := json.Marshal(markup + "\u202e")
	require.NoError(t, err)
	var log strings.Builder
	for id := range 2 {
		fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","requestURI":%[2]s,`+
			`"verb":"get","user":{"username":%[2]s},"userAgent":%[2]s,"responseStatus":{"code":500,"message":%[2]s},`+
			`"requestReceivedTimestamp":"2024-03-05T12:00:00Z","stageTimestamp":"2024-03-05T12:00:01Z"}`+"\n", id, quoted)
	}
	log.WriteString("E0305 12:00:00.000000       1 a.go:1] " + markup + "\n")
	b := open(t, writeLog(t, log.String()))

	for _, place := range []string{"#findings", "#stalls", "#traces", "#trace dl", ".span", "#clients", "#failures", "#problems"} {
		assert.Contains(t, b.texts(place)[0], markup, place)
	}
	assert.NotContains(t, b.texts("body")[0], "\u202e")
	assert.False(t, evaluate[bool](b, `"ran" in window || document.images.length > 0 || document.scripts.length !== 3`))
}

func TestAnEmptyLogGivesAPage(t *testing.T) {
	b := open(t, writeLog(t, ""))
	assert.Contains(t, b.texts("h1")[0], "no entries")
	assert.Empty(t, b.texts("section:not([hidden])"))
}

func TestTheSeedsStallAndWebhooks(t *testing.T) {
	corpus := harness.Corpus()
	if corpus == "" {
		t.Skip("APISERVERLOG_CORPUS is not set")
	}
	b := open(t, filepath.Join(corpus, "seeds", "apiserver-1.txt"))
	assert.Regexp(t, `(?s)etcd · 5 requests.*00:52:24\.21.*update leases ×5`, b.texts(".stall")[0])
	b.click(".stall")
	assert.Len(t, b.texts(".row"), 5)
	assert.Equal(t, []string{"prometheusrulemutate.monitoring.coreos.com", "topology.webhook.gateway.envoyproxy.io"}, b.texts("#webhooks b"))
}

func TestEtcdsLogAloneGivesAVerdictAndNoZeros(t *testing.T) {
	b := open(t, writeLog(t, `{"level":"info","ts":"2024-03-05T12:00:00.000Z","caller":"etcdmain/main.go:44","msg":"notifying init daemon"}`+"\n"))
	assert.Contains(t, b.texts("h1")[0], "No incident")
	assert.Contains(t, b.texts("#findings")[0], "Only etcd's log was read.")
	assert.Empty(t, b.texts(".tile, #coverage:not([hidden])"))
}
