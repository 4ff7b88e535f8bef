package request

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func httpLine(id string, start, length int) string {
	return fmt.Sprintf(`I%s       1 httplog.go:1] "HTTP" verb="LIST" URI="/api/v1/pods" latency="%dms" userAgent="kubectl/v1" audit-ID=%q apf_pl="low" resp=200`,
		at(start+length).Format("0102 15:04:05.000000"), length, id)
}

// oldLine is an HTTP line of 1.17, which has no audit id.
func oldLine(uri string, start, length int) string {
	return fmt.Sprintf(`I%s       1 httplog.go:1] GET %s: (%dms) 200 [kubectl/v1 10.0.0.1:5]`, at(start+length).Format("0102 15:04:05.000000"), uri, length)
}

func TestBothOutcomesOfARequestAreSettledOnce(t *testing.T) {
	f := func(name string, want int, entries ...string) {
		t.Helper()
		for range 2 {
			assert.Len(t, join(t, entries...), want, name)
			slices.Reverse(entries)
		}
	}
	f("fast", 1, finished("a", 0, 3), httpLine("a", 0, 4))
	f("slow", 1, finished("a", 0, 900), handlerBlock("a", 1, 890), httpLine("a", 0, 901))
	f("a line that was stamped late", 1, finished("a", 0, 1), httpLine("a", 65, 1))
	f("a line with no id that was stamped late", 1, finished("a", 0, 1), oldLine("/api/v1/pods", 65, 1))
	f("a line with no id that was written late", 1, finished("a", 0, 20), oldLine("/api/v1/pods", 0, 150))
	f("another id", 2, finished("a", 0, 3), httpLine("b", 0, 4))
	f("an id reused later", 2, finished("a", 0, 3), httpLine("a", 5000, 4))
	f("fast, with no id", 1, finished("a", 0, 3), oldLine("/api/v1/pods", 0, 4))
	f("slow, with no id", 1, finished("a", 0, 900), oldLine("/api/v1/pods", 0, 901))
	f("a repeated line with no id", 1, finished("a", 0, 900), oldLine("/api/v1/pods", 0, 901), oldLine("/api/v1/pods", 0, 901))
	f("two lines for one event", 2, finished("a", 0, 900), oldLine("/api/v1/pods", 0, 901), oldLine("/api/v1/pods", 5, 901))
	f("no id and another query", 2, finished("a", 0, 900), oldLine("/api/v1/pods?limit=1", 0, 901))
	f("no id and another end", 2, finished("a", 0, 900), oldLine("/api/v1/pods", 0, 2000))
	f("a watch with a block", 1, auditEvent("a", "ResponseComplete", "watch", 0, 60_000, ""),
		block("List", watchFields, 1, 59_990))
}

const watchFields = "accept:*/*,audit-id:a,client:10.0.0.1,protocol:HTTP/2.0,resource:pods,scope:cluster,url:/api/v1/pods,user-agent:kubectl/v1,verb:WATCH"

func TestTheAuditEventOfAWatchDoesNotHideItsSlowInitialList(t *testing.T) {
	entries := []string{block("WatchList", watchFields, 1, 900), auditEvent("a", "ResponseComplete", "watch", 0, 60_000, "")}
	for range 2 {
		requests := join(t, entries...)
		require.Len(t, requests, 1)
		assert.True(t, requests[0].IsSlow())
		assert.Equal(t, "900ms for alice", fmt.Sprint(requests[0].Length(), " for ", requests[0].User))
		slices.Reverse(entries)
	}
}

func TestExpectedOutcomesAreJoinedFromTheFirst(t *testing.T) {
	for _, line := range []string{httpLine("a", 0, 4), oldLine("/api/v1/pods", 0, 4), httpLine("a", 0, 501), oldLine("/api/v1/pods", 0, 501)} {
		linePart := partOf(t, line)
		event := finished("a", 0, int(linePart.Length().Milliseconds())-2)
		for _, entries := range [][]string{{line, event}, {event, line}} {
			var requests settled
			joiner := NewJoiner(&requests)
			joiner.ExpectBothOutcomes()
			for _, text := range entries {
				joiner.Add(partOf(t, text))
			}
			joiner.Finish()
			require.Len(t, requests, 1, line)
			assert.Equal(t, "list pods by alice (kubectl)", requests[0].Name()+" by "+requests[0].Client())
			assert.Equal(t, linePart.Length(), requests[0].Length())
		}
	}
}

// counter counts requests without keeping them.
type counter struct {
	settled
	requests int
}

func (c *counter) Settled(*Request) { c.requests++ }

func TestFastRequestsAreHeldOnlyWhileBothOutcomesCome(t *testing.T) {
	const (
		requests = 3 * maxRoutine
		batch    = 500
	)
	for name, line := range map[string]func(n int) string{
		"by id":  func(n int) string { return httpLine(strconv.Itoa(n), n, 3) },
		"by URI": func(n int) string { return oldLine("/api/v1/pods", n, 3) },
	} {
		var seen counter
		joiner := NewJoiner(&seen)
		for from := 0; from < requests; from += batch {
			for n := from; n < from+batch; n++ {
				joiner.Add(partOf(t, finished(strconv.Itoa(n), n, 3)))
			}
			for n := from; n < from+batch; n++ {
				joiner.Add(partOf(t, line(n)))
			}
		}
		assert.GreaterOrEqual(t, seen.requests, requests-maxRoutine, name)

		for n := requests; n < 2*requests; n++ {
			joiner.Add(partOf(t, finished(strconv.Itoa(n), n, 3)))
		}
		last := partOf(t, finished("last", 3*requests, 3))
		before := seen.requests
		joiner.Add(last)
		assert.Equal(t, before+1, seen.requests, "%s: once the lines have stopped, a request is settled at once", name)

		joiner.Finish()
		assert.Equal(t, 2*requests+1, seen.requests, name)
		assert.False(t, joiner.Overflowed, name)
	}
}

func TestABlockWaitsForItsRequestPastTheBound(t *testing.T) {
	var seen counter
	joiner := NewJoiner(&seen)
	joiner.Add(partOf(t, etcdBlock("long", 0, 600)))
	const others = 2 * MaxOpen
	for n := range others {
		joiner.Add(partOf(t, finished(strconv.Itoa(n), n, 600)))
	}
	joiner.Add(partOf(t, finished("long", 0, others+600)))
	joiner.Finish()
	assert.Equal(t, others+1, seen.requests)
	assert.False(t, joiner.Overflowed)
	assert.False(t, joiner.Unordered)
}
