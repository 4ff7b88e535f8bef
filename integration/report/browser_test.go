// Package report_test opens the report's page in a real browser, and runs the demo.
package report_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// recordFaults runs before the page's own script.
const recordFaults = `window.faults = [];
addEventListener("error", (e) => faults.push(e.message));
addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective));`

type browser struct {
	t   *testing.T
	ctx context.Context
}

// open reports on some logs and loads the page.
func open(t *testing.T, logs ...string) browser {
	t.Helper()
	return load(t, writePage(t, logs...))
}

func writePage(t *testing.T, logs ...string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "report.html")
	output, err := exec.Command(harness.Command, append([]string{"report", "--html", path}, logs...)...).CombinedOutput()
	require.NoError(t, err, string(output))
	return path
}

// load shows a page. The test fails if the page throws, breaks its policy or loads anything.
func load(t *testing.T, path string) browser {
	t.Helper()
	chromium := harness.Program(t, "chromium")

	// Not t.TempDir, which fails the test if a child of Chromium still writes as it is removed.
	profile, err := os.MkdirTemp("", "chromium")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromium), chromedp.UserDataDir(profile), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stopTimer := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stopTimer)
	ctx, stopChromium := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopChromium)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	b := browser{t, ctx}
	_, err = chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: recordFaults})
	require.NoError(t, err)
	b.run(chromedp.EmulateViewport(1360, 1400), chromedp.Navigate("file://"+path))
	t.Cleanup(func() {
		require.Empty(t, evaluate[[]string](b, `[...faults, ...performance.getEntriesByType("resource").map((r) => r.name)]`))
	})
	return b
}

func (b browser) run(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, actions...))
}

func evaluate[Result any](b browser, expression string) Result {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[Result](expression))
	require.NoError(b.t, err)
	return result
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.run(chromedp.Click(chromedp.CSS(selector)))
}

// texts returns what each element that matches shows.
func (b browser) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll('"+selector+"')].map((e) => e.innerText)")
}
