package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const focusedPlace = `document.activeElement.closest("[id]")?.id ?? ""`

func TestAllIsReachableInFewTabStops(t *testing.T) {
	inBrowsers(t, oraclePage(t), func(t *testing.T, b browser) {
		require.Greater(t, b.count(".row"), 70)
		stops := map[string]int{}
		for total := 0; stops["problems"] == 0; total++ {
			require.Less(t, total, 30, stops)
			b.press(tab)
			stops[evaluate[string](b, focusedPlace)]++
		}
		for _, place := range []string{"search", "timeline", "stalls", "chips", "traces", "clients", "resources", "slow-webhooks", "webhooks", "failures"} {
			assert.Equal(t, 1, stops[place], place)
		}
		assert.Positive(t, stops["trace"])
	})
}

func TestTheKeyboardChoosesATimeARequestAndAFilter(t *testing.T) {
	inBrowsers(t, twoSpells(t), func(t *testing.T, b browser) {
		focus := func(selector string) { evaluate[bool](b, "("+shown(selector)+"[0].focus(), true)") }
		focus("#timeline")
		b.press(home + strings.Repeat(right, 10))
		assert.Regexp(t, `(?s)^12:00:10 to 12:00:11.*alice`, b.text("#readout"))
		b.press(shift + right + right)
		b.press(enter)
		assert.Equal(t, []string{"time: 12:00:10 to 12:00:13 (3.00 s)"}, b.texts(".filter"))
		assert.Equal(t, 3, b.count(".row"))
		b.press("+")
		assert.Equal(t, 1, b.count(".zoom-out"))
		b.press("-" + escape)
		assert.Empty(t, evaluate[string](b, "location.hash"))

		focus(".row")
		b.press(down)
		assert.Contains(t, b.text("#trace"), auditID(2))

		focus(".chip")
		b.press(end + enter)
		assert.Equal(t, 2, b.count(".row"))
		assert.Equal(t, "5xx or 429 · 2", evaluate[string](b, "document.activeElement.textContent"), "the focus outlives the drawing")
		b.press("/")
		assert.Equal(t, "search", evaluate[string](b, focusedPlace))
	})
}

func TestAnIDCanBeCopiedAndPastedWithItsQuotes(t *testing.T) {
	inBrowsers(t, twoSpells(t), func(t *testing.T, b browser) {
		id := auditID(5)
		for _, pasted := range []string{`"` + id + `"`, `'` + id + `',`, `"auditID":"` + id + `",`, `audit-ID="` + id + `"`, strings.ReplaceAll(id, "-", "")} {
			b.paste(pasted)
			assert.Equal(t, 1, b.count(".row"), pasted)
		}
		evaluate[bool](b, `Boolean(navigator.clipboard.writeText = async (text) => { window.copied = text; })`)
		b.click("#trace .copy")
		b.waitFor(shown("#trace .copy") + `[0].innerText === "Copied"`)
		assert.Equal(t, id, evaluate[string](b, "window.copied"))
	})
}

// lowContrast lists the text below 4.5:1, and the marks below 3:1, by the formula of WCAG 2.
const lowContrast = `(() => {
	const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
	const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
	const luminance = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => sum + weight * linear(channels(colour)[i] / 255), 0);
	const behind = (e) => (channels(getComputedStyle(e).backgroundColor)[3] === 0 ? behind(e.parentElement) : getComputedStyle(e).backgroundColor);
	const low = new Set();
	let checked = 0;
	const check = (e, colour, least) => {
		const [dark, light] = [luminance(colour), luminance(behind(e))].sort((a, b) => a - b);
		const ratio = (light + 0.05) / (dark + 0.05);
		checked++;
		if (!(ratio >= least)) low.add(e.tagName + "." + e.getAttribute("class") + " " + ratio.toFixed(2));
	};
	for (const e of document.querySelectorAll("main *")) {
		if ([...e.childNodes].some((child) => child.nodeType === Node.TEXT_NODE)) check(e, getComputedStyle(e).color, 4.5);
		if (e.tagName === "path") check(e, getComputedStyle(e).fill, 3);
	}
	return {checked, low: [...low], page: luminance(behind(document.body))};
})()`

func TestContrastInLightAndDark(t *testing.T) {
	inBrowsers(t, oraclePage(t), func(t *testing.T, b browser) {
		b.click("#problems .group")
		b.click(".chip.kind-slow")
		for _, scheme := range []string{"light", "dark"} {
			evaluate[string](b, fmt.Sprintf("document.documentElement.style.colorScheme = %q", scheme))
			result := evaluate[struct {
				Checked int
				Low     []string
				Page    float64
			}](b, lowContrast)
			assert.Equal(t, scheme == "dark", result.Page < 0.5)
			assert.Greater(t, result.Checked, 500)
			assert.Empty(t, result.Low, scheme)
		}
	})
}
