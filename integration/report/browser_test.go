// Package report_test opens the report's page in Chromium and in Firefox, and runs the demo.
package report_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// recordFaults runs before the page's own script. What it records outlives a reload.
const recordFaults = `() => {
	const record = (fault) => { window.name += fault + "\n"; };
	addEventListener("error", (e) => record(e.message));
	addEventListener("unhandledrejection", (e) => record(e.reason));
	addEventListener("securitypolicyviolation", (e) => record(e.violatedDirective));
}`

// The codes that WebDriver gives to keys.
const (
	tab    = "\uE004"
	enter  = "\uE007"
	shift  = "\uE008"
	escape = "\uE00C"
	end    = "\uE010"
	home   = "\uE011"
	right  = "\uE014"
	down   = "\uE015"
)

// tabs holds the one tab of each browser. All tests share it, because a browser takes seconds to start.
var (
	tabs     = map[string]browser{}
	sessions []*session
)

func TestMain(m *testing.M) {
	code := m.Run()
	for _, s := range sessions {
		s.stop()
	}
	os.Exit(code)
}

type browser struct {
	t       *testing.T
	session *session
	context string
}

// inBrowsers runs a test on a page in each browser. It fails if the page throws, breaks its policy or loads anything.
func inBrowsers(t *testing.T, page string, test func(t *testing.T, b browser)) {
	t.Helper()
	for _, e := range engines {
		t.Run(e.name, func(t *testing.T) {
			b := tabOf(t, &e)
			b.resize(1360, 900)
			b.navigate("about:blank")
			b.navigate("file://" + page)
			test(t, b)
			require.Empty(t, evaluate[string](b, `window.name + performance.getEntriesByType("resource").map((r) => r.name)`))
		})
	}
}

func tabOf(t *testing.T, e *engine) browser {
	t.Helper()
	b, isRunning := tabs[e.name]
	b.t = t
	if isRunning {
		evaluate[string](b, `window.name = ""`)
		return b
	}
	for _, program := range e.programs {
		harness.Program(t, program)
	}
	var err error
	b.session, err = e.start()
	sessions = append(sessions, b.session)
	require.NoError(t, err)
	var created struct{ Context string }
	require.NoError(t, json.Unmarshal(b.call("browsingContext.create", object{"type": "tab"}), &created))
	b.context = created.Context
	b.call("script.addPreloadScript", object{"functionDeclaration": recordFaults})
	tabs[e.name] = b
	return b
}

// writePage reports on some logs, which can come with flags.
func writePage(t *testing.T, logs ...string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "report.html")
	output, err := exec.Command(harness.Command, append([]string{"report", "--html", path}, logs...)...).CombinedOutput()
	require.NoError(t, err, string(output))
	return path
}

func (b browser) call(method string, parameters object) json.RawMessage {
	b.t.Helper()
	result, err := b.session.call(method, parameters)
	require.NoError(b.t, err)
	return result
}

func (b browser) navigate(url string) {
	b.t.Helper()
	b.call("browsingContext.navigate", object{"context": b.context, "url": url, "wait": "complete"})
}

func (b browser) reload() {
	b.t.Helper()
	b.call("browsingContext.reload", object{"context": b.context, "wait": "complete"})
}

// back returns when the page has been told.
func (b browser) back() {
	b.t.Helper()
	evaluate[bool](b, `new Promise((done) => { addEventListener("popstate", () => done(true), {once: true}); history.back(); })`)
}

// resize returns when the page has been drawn at the new size.
func (b browser) resize(width, height int) {
	b.t.Helper()
	b.call("browsingContext.setViewport", object{"context": b.context, "viewport": object{"width": width, "height": height}})
	b.waitFor(fmt.Sprintf("innerWidth === %d", width))
	b.nextFrame()
}

func (b browser) nextFrame() {
	b.t.Helper()
	evaluate[bool](b, `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

func (b browser) waitFor(condition string) {
	b.t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for !evaluate[bool](b, condition) {
		require.True(b.t, time.Now().Before(deadline), "never true: %s", condition)
		b.nextFrame()
	}
}

// evaluate returns the value of an expression, or of the promise that it gives.
func evaluate[Result any](b browser, expression string) Result {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}
	require.NoError(b.t, json.Unmarshal(b.call("script.evaluate", object{
		"expression":   "(async () => JSON.stringify(await (" + expression + ")))()",
		"target":       object{"context": b.context},
		"awaitPromise": true,
	}), &reply))
	require.Empty(b.t, reply.ExceptionDetails.Text, expression)
	var result Result
	require.NoError(b.t, json.Unmarshal([]byte(reply.Result.Value), &result), expression)
	return result
}

// shown is an expression for the elements that match a selector and are not hidden.
func shown(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility())", selector)
}

// texts returns what each element that matches shows.
func (b browser) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, shown(selector)+".map((e) => e.innerText)")
}

// text returns what the first element that matches shows.
func (b browser) text(selector string) string {
	b.t.Helper()
	texts := b.texts(selector)
	require.NotEmpty(b.t, texts, selector)
	return texts[0]
}

func (b browser) count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, shown(selector)+".length")
}

// numberIn returns the number that a pattern's first group finds.
func numberIn(t *testing.T, pattern, text string) int {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, found, "%s in %q", pattern, text)
	n, err := strconv.Atoi(strings.ReplaceAll(found[1], ",", ""))
	require.NoError(t, err)
	return n
}

type point struct{ X, Y int }

// pointIn scrolls to the first element that matches and has some text, and returns the point at a fraction of its width.
func (b browser) pointIn(selector, text string, fraction float64) point {
	b.t.Helper()
	return evaluate[point](b, fmt.Sprintf(`((e) => {
		e.scrollIntoView({block: "center", inline: "nearest"});
		const box = e.getBoundingClientRect();
		return {X: Math.round(box.left + %v * box.width), Y: Math.round(box.top + box.height / 2)};
	})(%s.find((e) => e.textContent.includes(%q)))`, fraction, shown(selector), text))
}

// drag presses a mouse or a finger at the first point, moves it through the others, and lifts it.
func (b browser) drag(pointer string, points ...point) {
	b.t.Helper()
	var actions []object
	for i, p := range points {
		actions = append(actions, object{"type": "pointerMove", "x": p.X, "y": p.Y})
		if i == 0 {
			actions = append(actions, object{"type": "pointerDown", "button": 0})
		}
	}
	actions = append(actions, object{"type": "pointerUp", "button": 0})
	b.perform(object{"type": "pointer", "id": pointer, "parameters": object{"pointerType": pointer}, "actions": actions})
}

func (b browser) perform(source object) {
	b.t.Helper()
	b.call("input.performActions", object{"context": b.context, "actions": []object{source}})
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.clickText(selector, "")
}

// clickText clicks the first element that matches and has some text.
func (b browser) clickText(selector, text string) {
	b.t.Helper()
	b.drag("mouse", b.pointIn(selector, text, 0.5))
}

// press types keys. Once Shift is pressed it is held until the last of them.
func (b browser) press(keys string) {
	b.t.Helper()
	var actions []object
	for _, key := range strings.Split(keys, "") {
		actions = append(actions, object{"type": "keyDown", "value": key})
		if key != shift {
			actions = append(actions, object{"type": "keyUp", "value": key})
		}
	}
	if strings.Contains(keys, shift) {
		actions = append(actions, object{"type": "keyUp", "value": shift})
	}
	b.perform(object{"type": "key", "id": "keyboard", "actions": actions})
}

// paste puts text in the search box in one step, in place of what is there.
func (b browser) paste(text string) {
	b.t.Helper()
	b.click("#search")
	require.True(b.t, evaluate[bool](b, fmt.Sprintf(`(document.activeElement.select(), document.execCommand("insertText", false, %q))`, text)))
}
