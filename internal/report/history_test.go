package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

func byUser(user, event string) string { return strings.Replace(event, "alice", user, 1) }

func keepsSome(r *report.Report, matches func(report.KeptTrace) bool) bool {
	return slices.ContainsFunc(r.Kept, matches)
}

func TestEveryListedStallAndFailureKeepsATrace(t *testing.T) {
	// Long requests that overlap nothing come before, between and after 150 stalls and 40 kinds of fast failure.
	var log strings.Builder
	id := 0
	add := func(user string, status, start, length int) {
		id++
		log.WriteString(byUser(user, finished(id, podPath, status, start, length)))
	}
	for round := range 150 {
		start := round * 200_000
		for n := range 30 {
			add("alice", 200, start+n*6000, 5000)
		}
		for n := range 5 + round*7%40 {
			add("alice", 200, start+190_000+n*100, 600)
			add(fmt.Sprint("user", round%40), 503, start+190_000+n*100, 1)
		}
	}
	r := gather(t, log.String())
	require.Len(t, r.Stalls, 100)
	require.Len(t, r.Failures, 40)
	assert.LessOrEqual(t, len(r.Kept), 1500)
	for _, stall := range r.Stalls {
		assert.True(t, keepsSome(r, func(k report.KeptTrace) bool {
			return k.Slow && !k.Start.Before(stall.Start) && !k.End.After(stall.End) && len(k.Entries) == 1
		}), stall.Start)
	}
	for _, failure := range r.Failures {
		assert.True(t, keepsSome(r, func(k report.KeptTrace) bool { return k.Client == failure.Client }), failure.Client)
	}
	assert.InDelta(t, 5, r.Kept[399].Seconds, 0, "the longest are kept too")
}

func TestARetryLoopKeepsSomeRefusalsAndTheOddOneIsLeftOut(t *testing.T) {
	var log strings.Builder
	for n := range 3000 {
		log.WriteString(byUser("looper", finished(n, podPath, 403, n*20, 1)))
		if n%100 == 0 {
			log.WriteString(finished(10_000+n, podPath, 404, n*20, 1))
		}
	}
	r := gather(t, log.String())
	require.Len(t, r.Incidents, 1)
	require.NotEmpty(t, r.Kept)
	for _, kept := range r.Kept {
		assert.Equal(t, r.Incidents[0].Culprits[0].Name, kept.Caller)
		assert.Equal(t, 403, kept.Status)
		assert.Contains(t, kept.Entries[0].Text, kept.AuditID)
	}
}

func TestEachWebhookIsChargedItsOwnTime(t *testing.T) {
	call := func(name string, start, length int) string {
		return block("Call mutating webhook", "audit-id:"+auditID(1)+",webhook:"+name, start, length)
	}
	r := gather(t, call("a.example.com", 0, 900)+call("b.example.com", 1000, 1100)+finished(1, podPath, 200, 0, 2200))
	causes := map[string]int64{"webhook": 1}
	assert.Equal(t, []report.Share{
		{Name: "b.example.com", Requests: 1, Seconds: 1.1, MaxSeconds: 1.1, Causes: causes},
		{Name: "a.example.com", Requests: 1, Seconds: 0.9, MaxSeconds: 0.9, Causes: causes},
	}, r.SlowWebhooks)
	require.Len(t, r.Kept, 1)
	assert.ElementsMatch(t, []report.WebhookCall{{Name: "a.example.com", Seconds: 0.9}, {Name: "b.example.com", Seconds: 1.1}}, r.Kept[0].Webhooks)
}

func TestAWebhooksFailureCountsOnceFromEitherLog(t *testing.T) {
	const reason = `failed calling webhook "a.example.com": dial tcp 10.0.0.1:443: connect: connection refused`
	withMessage := func(event, message string) string {
		return strings.Replace(event, `"responseStatus":{`, fmt.Sprintf(`"responseStatus":{"message":%q,`, message), 1)
	}
	events := withMessage(finished(1, podPath, 500, 0, 5), "Internal error occurred: "+reason) +
		withMessage(finished(2, podPath, 403, 10, 5), `admission webhook "a.example.com" denied the request: no`) +
		withMessage(finished(3, podPath, 404, 20, 5), `pods "admission webhook "b.example.com" denied the request" not found`) +
		strings.Replace(finished(4, podPath, 201, 30, 5), `"verb"`,
			`"annotations":{"failed-open.mutation.webhook.admission.k8s.io/round_0_index_0":"a.example.com"},"verb"`, 1)
	lines := logLine("W", 4, "Failed calling webhook, failing closed a.example.com: "+reason)

	for _, r := range []*report.Report{gather(t, events), gather(t, events, lines), gather(t, events, events)} {
		require.Len(t, r.Webhooks, 1)
		assert.EqualValues(t, 1, r.Webhooks[0].FailedClosed)
		assert.Contains(t, r.Webhooks[0].ErrorTypes, report.Count{Name: "connection_refused", Count: 1})
		var outcomes []string
		for _, kept := range r.Kept {
			outcomes = append(outcomes, kept.Webhooks[0].Outcome)
		}
		assert.ElementsMatch(t, []string{"failed_closed", "rejected", "failed_open"}, outcomes)
	}
	alone := gather(t, events).Webhooks[0]
	assert.EqualValues(t, 1, alone.FailedOpen)
	assert.EqualValues(t, 1, alone.Rejected)
}

func TestLoadIsSpreadOverTheTimeInFlight(t *testing.T) {
	watch := strings.Replace(finished(2, podPath, 200, 0, 220), `"get"`, `"watch"`, 1)
	load := gather(t, finished(1, podPath, 200, 50, 200)+byUser("bob", watch)).Activity.Load
	assert.Equal(t, []string{"alice", "bob"}, load.Clients)
	require.Len(t, load.Slices, 3)
	assert.Equal(t, []report.ClientLoad{{Client: 0, Seconds: 0.05}}, load.Slices[0].Clients)
	assert.Equal(t, []report.ClientLoad{{Client: 0, Seconds: 0.1}}, load.Slices[1].Clients)
	assert.Equal(t, []report.ClientLoad{{Client: 0, Calls: 1, Seconds: 0.05}, {Client: 1, Calls: 1}}, load.Slices[2].Clients)
}

func TestALongLogKeepsItsTotalsAndALateHeavyClient(t *testing.T) {
	const calls = 8000
	var log strings.Builder
	for n := range calls {
		user := fmt.Sprint("user", n%500)
		length := 2
		if n > calls-100 && n%4 == 0 {
			user = "heavy"
			length = 400
		}
		log.WriteString(byUser(user, finished(n, podPath, 200, n*2000, length)) + logLine("E", n*2000, "again"))
	}
	activity := gather(t, log.String()).Activity
	assert.LessOrEqual(t, len(activity.Slices), 3000)
	assert.LessOrEqual(t, len(activity.Messages), 3000)
	var counted, heavy, errors int64
	for _, slice := range activity.Slices {
		counted += slice.Calls
		for _, client := range slice.Clients {
			if activity.Clients[client.Client] == "heavy" {
				heavy += client.Calls
			}
		}
	}
	for _, message := range activity.Messages {
		errors += message.Count
		assert.Less(t, message.Last.Sub(message.First).Seconds(), activity.MessageSeconds)
	}
	assert.EqualValues(t, calls, counted)
	assert.EqualValues(t, 24, heavy)
	assert.EqualValues(t, calls, errors)
}

func TestAGapBetweenLogsWidensNothing(t *testing.T) {
	const month = 30 * 24 * int(time.Hour/time.Millisecond)
	activity := gather(t, logLine("E", 0, "early"), logLine("E", month, "late")).Activity
	assert.InDelta(t, 0.1, activity.SliceSeconds, 0)
	assert.Len(t, activity.Slices, 2)
}

func TestMessagesAddUpToTheirProblems(t *testing.T) {
	r := logtest.Report(t, 0, recorded("v1.29.4-oracle.log"))
	counts := make([]int64, len(r.Problems))
	for _, message := range r.Activity.Messages {
		counts[message.Problem] += message.Count
	}
	require.NotEmpty(t, r.Problems)
	for i, problem := range r.Problems {
		assert.Equal(t, problem.Count, counts[i], problem.Example)
	}
}
