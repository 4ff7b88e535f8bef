package report_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// twoSpells is a log of 100 s. Alice stalls at 10 s and Bob at 80 s, each beside an error and a failure.
func twoSpells(t *testing.T) string {
	t.Helper()
	return pageOf(t,
		logLine("I", 0, "a.go", "first"),
		auditEvent(1, "alice", 200, 10_000, 900), auditEvent(2, "alice", 200, 10_100, 900), auditEvent(3, "alice", 503, 11_000, 1),
		logLine("E", 11_000, "early.go", "the early error"),
		auditEvent(4, "bob", 200, 80_000, 900), auditEvent(5, "bob", 200, 80_100, 900), auditEvent(6, "bob", 200, 80_200, 900),
		auditEvent(7, "bob", 429, 81_000, 1),
		logLine("E", 81_000, "late.go", "the late error"),
		logLine("I", 99_900, "a.go", "last"))
}

func TestEverySectionFollowsTheChosenTimeOrSaysThatItDoesNot(t *testing.T) {
	inBrowsers(t, twoSpells(t), func(t *testing.T, b browser) {
		assert.Contains(t, b.texts(".chip"), "slow · 5")
		b.drag("mouse", b.pointIn(".plot", "", 0.895), b.pointIn(".plot", "", 0.8), b.pointIn(".plot", "", 0.705))
		assert.Equal(t, "Chosen: 12:01:10 to 12:01:30 (20.0 s)", b.text("#range"))
		assert.Equal(t, []string{"time: 12:01:10 to 12:01:30 (20.0 s)"}, b.texts(".filter"))
		assert.Equal(t, []string{"slow · 3", "unknown · 3", "5xx or 429 · 1"}, b.texts(".chip"))
		assert.Equal(t, 4, b.count(".row"))
		for _, list := range []string{".stall", "#clients .share", ".failure"} {
			require.Equal(t, 1, b.count(list), list)
			assert.Contains(t, b.text(list), "bob")
		}
		assert.Equal(t, "3 requests · 2.70 s", b.text("#resources .count"))
		assert.Equal(t, []string{"the late error"}, b.texts("#problems .example"))

		sections := b.count("main section:not(#incidents-section, #filter-bar)")
		scopes := b.texts(".scope")
		assert.Len(t, scopes, sections)
		for _, scope := range scopes {
			assert.Regexp(t, `^(Filtered|Not filtered) by time\.`, scope)
		}
		assert.Equal(t, "Not filtered by time.", b.text("#summary-section .scope"))

		assert.Contains(t, b.text("#timeline-hint"), "A bar is 1.00 s")
		b.click(".zoom-in")
		assert.Contains(t, b.text("#timeline-hint"), "A bar is 200 ms")
		assert.Equal(t, "12:01:10", b.text("#axis span"))
		assert.NotContains(t, b.text(".lane-load"), "alice")
		b.click(".zoom-out")
		assert.Contains(t, b.text(".lane-load"), "alice")
	})
}

func TestGapsAreFoldedAndErrorsCanBeFoundByTime(t *testing.T) {
	var lines []string
	for log := range 4 {
		for second := 0; second < 300; second += 50 {
			lines = append(lines, logLine("E", log*20*day+second*1000, "far.go", "an error all the time"))
		}
	}
	lines = slices.Insert(lines, 15,
		auditEvent(1, "alice", 200, 40*day+125_000, 900), auditEvent(2, "alice", 200, 40*day+125_100, 900),
		logLine("E", 40*day+127_500, "near.go", "an error near the stall"))
	inBrowsers(t, pageOf(t, lines...), func(t *testing.T, b browser) {
		assert.Equal(t, 3, b.count(".lane-problems .gap"))
		assert.Contains(t, b.text("#timeline-hint"), "A bar is 10.0 s")
		assert.Subset(t, b.texts("#axis span"), []string{"Mar 5\n12:00:00", "Mar 25\n12:00:00", "Apr 14\n12:00:00", "May 4\n12:00:00"})

		b.click(".stall")
		assert.Equal(t, []string{"2 of 24 entries", "1 entry"}, b.texts("#problems .count"))
		b.click("#problems .group")
		assert.Equal(t, []string{"Apr 14 12:01:40.000", "Apr 14 12:02:30.000"}, b.texts(".message button"))

		b.click(".message button")
		assert.Equal(t, "Chosen: Apr 14 12:01:30 to 12:01:50 (20.0 s)", b.text("#range"))
		assert.Equal(t, []string{"1 of 24 entries"}, b.texts("#problems .count"))

		assert.NotRegexp(t, `\d\d-\d\d \d\d:|(Mar|Apr|May) 0\d`, b.text("main"), "dates have one format")
	})
}

func TestTheSeeds(t *testing.T) {
	corpus := harness.Corpus()
	if corpus == "" {
		t.Skip("APISERVERLOG_CORPUS is not set")
	}
	seeds, err := filepath.Glob(filepath.Join(corpus, "seeds", "apiserver-*.txt"))
	require.NoError(t, err)
	inBrowsers(t, writePage(t, seeds...), func(t *testing.T, b browser) {
		assert.Equal(t, 3, b.count(".lane-slow .gap"))
		assert.Equal(t, []string{"prometheusrulemutate.monitoring.coreos.com", "topology.webhook.gateway.envoyproxy.io"}, b.texts("#webhooks b"))
		assert.Regexp(t, `(?s)etcd · 5 requests.*00:52:24\.21.*update leases ×5`, b.text(".stall"))
		b.click(".stall")
		assert.Equal(t, 5, b.count(".row"))
	})
}

func TestTheTimelineShowsTheCulpritsLoadAndEtcdsEvents(t *testing.T) {
	t.Run("load", func(t *testing.T) {
		inBrowsers(t, incidentPage(t, "v1.33.4", "list-storm"), func(t *testing.T, b browser) {
			culprit := strings.TrimPrefix(b.text(".culprit b"), "system:serviceaccount:")
			assert.Equal(t, "…"+culprit+" (culprit)", b.text(".lane-load .tag"))
			assert.Equal(t, []string{"client.overload"}, b.texts(".band"))
			b.click(".show-time")
			assert.Contains(t, b.text("#range"), "Chosen: ")
			assert.Positive(t, b.count(".row"))
		})
	})
	t.Run("etcd", func(t *testing.T) {
		inBrowsers(t, incidentPage(t, "v1.33.4", "etcd-leader-frozen"), func(t *testing.T, b browser) {
			assert.Contains(t, b.texts(".lane-etcd .tag"), "leader and peers")
			b.clickText("#etcd-events .group", "etcd.leader.elected")
			assert.Contains(t, b.text("#etcd-events .message"), "elected leader")
		})
	})
}

func TestTimesAreInTheReportsZone(t *testing.T) {
	// Summer time began in New York five days later.
	page := writePage(t, "--timezone", "America/New_York", writeLog(t, auditEvent(1, "alice", 200, 0, 900), auditEvent(2, "alice", 200, 10*day, 800)))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		assert.Equal(t, []string{"Mar 5 07:00:00.00", "Mar 15 08:00:00.00"}, b.texts(".row small:last-child"))
	})
}

func TestOnAPhoneAScrollChoosesNoTime(t *testing.T) {
	inBrowsers(t, oraclePage(t), func(t *testing.T, b browser) {
		b.resize(380, 700)
		assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), 380)
		assert.Contains(t, evaluate[string](b, `getComputedStyle(document.getElementById("timeline")).touchAction`), "pan-y")

		start := b.pointIn(".plot", "", 0.3)
		b.drag("touch", start, point{start.X + 60, start.Y}, point{start.X + 120, start.Y + 2})
		b.waitFor(`location.hash.includes("time=")`)
		chosen := b.texts(".filter")

		start = b.pointIn(".plot", "", 0.8)
		b.drag("touch", start, point{start.X + 1, start.Y - 8}, point{start.X + 3, start.Y - 60}, point{start.X + 9, start.Y - 150})
		b.nextFrame()
		assert.Equal(t, chosen, b.texts(".filter"))
		assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), 380)
	})
}
