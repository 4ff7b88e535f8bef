package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheViewLivesInTheURL(t *testing.T) {
	inBrowsers(t, oraclePage(t), func(t *testing.T, b browser) {
		all := b.count(".row")
		b.click(".chip.kind-webhook")
		first := b.text("#trace")
		b.click(".row:nth-child(3)")
		chosen := b.text("#trace")
		require.NotEqual(t, first, chosen)

		b.reload()
		assert.Equal(t, 7, b.count(".row"))
		assert.Equal(t, chosen, b.text("#trace"))
		assert.Equal(t, 1, b.count(`.chip.kind-webhook[aria-pressed="true"]`))
		b.back()
		assert.Equal(t, first, b.text("#trace"))
		b.back()
		assert.Equal(t, all, b.count(".row"))

		b.click("#search")
		b.press("hang-f")
		b.reload()
		assert.Equal(t, "hang-f", evaluate[string](b, `document.getElementById("search").value`))
		assert.Equal(t, 1, b.count(".row"))
		b.back()
		assert.Equal(t, all, b.count(".row"), "a search is one step")

		// A link that was made for another page, or was mangled, shows what it can.
		page := evaluate[string](b, `location.href.split("#")[0]`)
		b.navigate(page + "#stall=99&time=x/y&zoom=1999-01-01/1999-01-02&kind=constructor&__proto__=1&request=0&status=429")
		b.waitFor(shown(".filter") + ".length > 0")
		assert.Equal(t, []string{"status: 429"}, b.texts(".filter"))
	})
}

func TestActiveFiltersAreShownAndEachCanBeRemoved(t *testing.T) {
	page := pageOf(t, auditEvent(1, "alice", 200, 0, 900), auditEvent(2, "bob", 200, 5000, 900), auditEvent(3, "bob", 200, 5100, 900))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		b.clickText("#clients .share", "alice")
		assert.Contains(t, b.text(".stall"), "0 of 2 requests")
		b.click(".stall")
		assert.Zero(t, b.count(".row"))
		assert.Equal(t, []string{"stall: unknown, at 12:00:05", "kind: slow", "client: alice"}, b.texts(".filter"))
		assert.Contains(t, b.text("#no-requests"), "matches stall: unknown, at 12:00:05 and kind: slow and client: alice.")
		assert.Equal(t, []string{"Without the stall filter: 1 request", "Without the client filter: 2 requests"}, b.texts("#no-requests button"))

		b.clickText(".filter", "client")
		assert.Equal(t, 2, b.count(".row"))
		assert.Equal(t, 2, b.count(".filter"))
		b.click(".clear")
		assert.Equal(t, 3, b.count(".row"))
		assert.Zero(t, b.count(".filter"))
	})
}

func TestAFailedWebhookAndItsErrorLeadToItsRequests(t *testing.T) {
	inBrowsers(t, oraclePage(t), func(t *testing.T, b browser) {
		// This one failed open, so its request was fast and succeeded.
		b.clickText(".failed-webhook", "m-refused-ignore.lab.example.com")
		require.Equal(t, 1, b.count(".row"))
		assert.Contains(t, b.text("#trace"), "m-refused-ignore.lab.example.com (failed open)")
		b.click(".clear")

		b.paste("e500-ignore.lab.example.com")
		assert.Equal(t, 1, b.count(".row"))

		// Two failed closed with this message. Two failed open, and the log says why of one.
		b.paste(`"connection refused"`)
		rows := strings.Join(b.texts(".row"), "\n")
		assert.Equal(t, 2, strings.Count(rows, "500 ·"), rows)
		assert.Equal(t, 1, strings.Count(rows, "failed open"), rows)
		assert.Contains(t, b.text("#problems"), "apiserver.webhook.failed_open")
	})
}

func TestAWebhookThatOnlyTheLogNamesLeadsToItsEntries(t *testing.T) {
	failure := func(ms int, name string) string {
		return logLine("W", ms, "dispatcher.go", "Failed calling webhook, failing open "+name+": dial tcp 10.0.0.1:443: connect: connection refused")
	}
	inBrowsers(t, pageOf(t, failure(0, "a.example.com"), failure(1000, "b.example.com"), failure(2000, "a.example.com")), func(t *testing.T, b browser) {
		assert.Contains(t, b.text(".failed-webhook"), "2 log entries")
		b.click(".failed-webhook")
		assert.Equal(t, "problems-section", evaluate[string](b, "document.activeElement.id"))
		assert.Contains(t, b.text("#no-requests"), "Add the audit log")
		b.click("#problems .group")
		assert.Equal(t, []string{"12:00:00.000", "12:00:02.000"}, b.texts(".message button"))
	})
}

// clickEach clicks each kind of thing that shows a count of requests, always from the same view.
// It returns those whose click shows another number.
const clickEach = `(() => {
	const start = location.hash;
	const inLists = ":is(.stall, .share, .failure, .failed-webhook):is(:first-child, :last-child)";
	const counted = () => [...document.querySelectorAll(inLists + ", .chip, .show-requests, .culprit button")];
	const wrong = [];
	let clicks = 0;
	for (let i = 0; i < counted().length; i++) {
		const control = counted()[i];
		if (control.getAttribute("aria-pressed") === "true") continue;
		const text = (control.querySelector(".count") ?? control).textContent;
		const found = /(\d+) requests? \+ (\d+) block/.exec(text) ?? /(\d+)(?: of \d+| of its)? (?:request|block)/.exec(text) ?? /· (\d+)(?: \(a sample of [\d,]+\))?$/.exec(text) ?? [];
		const promised = found.slice(1).reduce((sum, n) => sum + Number(n), 0);
		control.click();
		clicks++;
		const rows = document.querySelectorAll(".row").length;
		if (rows !== promised) wrong.push(control.textContent + " shows " + rows);
		history.replaceState(null, "", start || "#");
		dispatchEvent(new PopStateEvent("popstate"));
	}
	return {clicks, wrong};
})()`

func TestACountIsWhatItsClickShows(t *testing.T) {
	inBrowsers(t, oraclePage(t), func(t *testing.T, b browser) {
		check := func() {
			t.Helper()
			result := evaluate[struct {
				Clicks int
				Wrong  []string
			}](b, clickEach)
			assert.Greater(t, result.Clicks, 10)
			assert.Empty(t, result.Wrong)
		}
		check()
		b.drag("mouse", b.pointIn(".plot", "", 0.45), b.pointIn(".plot", "", 0.7))
		b.click(".chip.kind-etcd")
		check()
	})
}

func TestAClientsCountLeavesOutItsFastFailures(t *testing.T) {
	var lines []string
	for n := range 21 {
		if n < 3 {
			lines = append(lines, auditEvent(n, "alice", 200, n*2000, 900))
		} else {
			lines = append(lines, auditEvent(n, "alice", 503, n*2000, 1))
		}
	}
	inBrowsers(t, pageOf(t, lines...), func(t *testing.T, b browser) {
		assert.Contains(t, b.text("#clients .share"), "3 requests")
		b.click("#clients .share")
		assert.Equal(t, 3, b.count(".row"))
		assert.Contains(t, b.text(".failure"), "18 requests")
		b.click(".failure")
		assert.Equal(t, 18, b.count(".row"))
	})
}

func TestAStallAndFastFailuresKeepTracesBesideLongerRequests(t *testing.T) {
	// The page holds all of the smaller log, and a sample of the larger.
	for _, longer := range []int{410, 3000} {
		var lines []string
		add := func(user string, status, start, length int) {
			lines = append(lines, auditEvent(len(lines), user, status, start, length))
		}
		for n := range 300 {
			add("stalled", 200, n*10, 600)
		}
		for n := range 50 {
			add("refused", 503, 10_000+n*10, 1)
		}
		for n := range longer {
			add("long", 200, 20_000+n*6000, 5000)
		}
		page := pageOf(t, lines...)
		t.Run(fmt.Sprint(longer), func(t *testing.T) {
			inBrowsers(t, page, func(t *testing.T, b browser) {
				card := b.text(".stall")
				assert.Contains(t, card, "300 requests")
				b.click(".stall")
				assert.Equal(t, numberIn(t, `· (\d+)`, card), b.count(".row"))
				assert.Contains(t, b.text("#trace"), "stalled")

				b.click(".stall")
				failure := b.text(".failure .count")
				assert.Contains(t, failure, "50 requests")
				b.click(".failure")
				assert.Equal(t, numberIn(t, `^(\d+)`, failure), b.count(".row"))
				assert.Contains(t, b.text("#trace pre"), `"code":503`)
				assert.Equal(t, longer == 3000, strings.Contains(b.text("#requests-section .scope"), "The log has more"))
			})
		})
	}
}

func TestEachWebhookHasItsOwnTime(t *testing.T) {
	page := pageOf(t, webhookBlock(1, "a.example.com", 0, 900), webhookBlock(1, "b.example.com", 1000, 1100), auditEvent(1, "alice", 200, 0, 2200))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		want := []string{"1 request · 1.10 s", "1 request · 900 ms"}
		assert.Equal(t, want, b.texts("#slow-webhooks .count"))
		b.click("#clients .share")
		assert.Equal(t, want, b.texts("#slow-webhooks .count"), "under a filter the page sums them itself")
		b.clickText("#slow-webhooks .share", "a.example.com")
		assert.Contains(t, b.text("#trace"), "a.example.com (900 ms)")
	})
}
