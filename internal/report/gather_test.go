package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

func TestARequestIsCountedOnceInEitherOrderOfFiles(t *testing.T) {
	log := etcdBlock(1, 10, 600) + etcdBlock(1, 650, 600) + getBlock(1, podPath, 5, 1990)
	events := finished(1, podPath, 200, 0, 2000)
	for _, files := range [][]string{{log, events}, {events, log}, {events, events, log}} {
		r := gather(t, files...)
		assert.Equal(t, []report.Cause{{Cause: "etcd", Requests: 1, Seconds: 2}}, r.Causes)
		require.Len(t, r.Slowest, 1)
		got := r.Slowest[0]
		assert.Equal(t, "get pods", got.Name)
		assert.Equal(t, "alice (kubectl)", got.Client)
		assert.Equal(t, 200, got.Status)
		require.Len(t, got.Spans, 4)
		assert.InDelta(t, 0.65, got.Spans[3].OffsetSeconds, 1e-6)
		assert.Len(t, r.Kept[0].Entries, 4)
		assert.Empty(t, r.Notes)
	}
}

func TestRecordedRunsMergeWithTheirAuditLogs(t *testing.T) {
	for _, run := range []string{"v1.29.4-oracle", "v1.34.3-oracle"} {
		log, events := recorded(run+".log"), recorded(run+".audit.jsonl")
		both, reversed := logtest.Report(t, 0, log, events), logtest.Report(t, 0, events, log)
		assert.Equal(t, both.Causes, reversed.Causes)
		assert.Equal(t, both.Clients, reversed.Clients)
		assert.Equal(t, both.Stalls, reversed.Stalls)
		var audited int64
		for _, trace := range both.Kept {
			// Only an audit event names a user, which puts the program in brackets.
			if trace.Slow && trace.Spans[0].Type == "request" && strings.Contains(trace.Client, " (") {
				audited++
			}
		}
		assert.Equal(t, logtest.Report(t, 0, events).SlowRequests, audited)
		assert.Equal(t, "etcd", both.Causes[0].Cause)
	}
}

func TestNotesSayWhatAnAuditLogCannotShow(t *testing.T) {
	notes := func(names ...string) string {
		for i := range names {
			names[i] = recorded(names[i])
		}
		return strings.Join(logtest.Report(t, 0, names...).Notes, " ")
	}
	assert.Contains(t, notes("v1.34.3-oracle.audit.jsonl"), "no latency annotations")
	assert.Empty(t, notes("v1.29.4-oracle.audit.jsonl"))
}

func TestAnotherServersAuditLogCostsNoRequest(t *testing.T) {
	log := recorded("v1.25.3-text-v3.log")
	events := recorded("v1.29.4-oracle.audit.jsonl")
	ofLog := logtest.Report(t, 0, log)
	ofEvents := logtest.Report(t, 0, events)
	both := logtest.Report(t, 0, log, events)
	assert.Equal(t, ofLog.SlowRequests+ofEvents.SlowRequests, both.SlowRequests)
	assert.Equal(t, ofLog.FailedRequests+ofEvents.FailedRequests, both.FailedRequests)
}

func TestWhatCountsAsOneSlowRequest(t *testing.T) {
	type counts struct{ slow, unattached, failed, throttled int64 }
	f := func(name, log, events string, want counts) {
		t.Helper()
		r := gather(t, log, events)
		assert.Equal(t, want, counts{r.SlowRequests, r.UnattachedBlocks, r.FailedRequests, r.ThrottledRequests}, name)
	}
	f("an id reused later", getBlock(1, podPath, 0, 600), finished(1, podPath, 200, 5000, 600), counts{slow: 2})
	f("an id reused at once", getBlock(1, podPath, 0, 600)+getBlock(1, podPath, 5, 600),
		finished(1, podPath, 200, 0, 601)+finished(1, podPath, 200, 5, 601), counts{slow: 2})
	f("an id reused for another path", getBlock(1, podPath, 0, 600), finished(1, podPath+"c", 200, 0, 600), counts{slow: 2})
	f("an escaped path", getBlock(1, podPath+":c", 0, 600), finished(1, podPath+"%3Ac", 200, 0, 600), counts{slow: 1})
	f("a block with no id", block("List etcd3", "key:/pods/a", 0, 600)+block("List", "url:/api/v1/pods", 0, 601), "", counts{slow: 1, unattached: 1})
	f("a request with no id, and its audit event", block("Get", "url:"+podPath, 0, 600), finished(1, podPath, 200, 0, 601), counts{slow: 1, unattached: 1})
	f("a request with no id, and another's audit event", block("Get", "url:"+podPath, 0, 600), finished(1, podPath, 200, 0, 2000), counts{slow: 2})
	f("fast failures", "", finished(1, podPath, 503, 0, 3)+finished(2, podPath, 429, 0, 0), counts{failed: 1, throttled: 1})
	f("a slow failure", getBlock(1, podPath, 0, 900), finished(1, podPath, 504, 0, 901), counts{slow: 1, failed: 1})
	f("a followed log", getBlock(1, podPath+"/log", 0, 90000), finished(1, podPath+"/log?follow=true", 200, 0, 90001), counts{})
}

func TestAShortBlockDoesNotExplainALongRequest(t *testing.T) {
	r := gather(t, etcdBlock(1, 0, 600)+getBlock(1, podPath, 0, 9000))
	assert.Equal(t, []report.Cause{{Cause: "unknown", Requests: 1, Seconds: 9}}, r.Causes)
}

func TestClocksAZoneApartAreNoted(t *testing.T) {
	r := gather(t, getBlock(1, podPath, 330*60_000, 600), finished(1, podPath, 200, 0, 601))
	assert.Contains(t, strings.Join(r.Notes, " "), "--timezone")
}

func TestStalls(t *testing.T) {
	slow := func(id, start, length int) string {
		return etcdBlock(id, start, length) + getBlock(id, podPath, start, length)
	}
	r := gather(t, slow(1, 0, 600)+slow(2, 1000, 600)+slow(3, 500, 600)+ // The third bridges the first two.
		slow(4, 1600, 600)+ // This one only touches them.
		getBlock(5, podPath, 100, 600)) // This one has another cause.
	require.Len(t, r.Stalls, 1)
	assert.Equal(t, report.Stall{
		Cause: "etcd", Start: at(0), End: at(1600), Seconds: 1.6, Requests: 3,
		Operations: []report.Count{{Name: "get pods", Count: 3}}, Clients: []report.Count{{Name: "kubectl", Count: 3}}, Webhooks: []report.Count{},
	}, r.Stalls[0])
}

func TestEntriesFindTheirTraceFromFarBeforeAndAfter(t *testing.T) {
	timeout := func(ms int) string {
		return logLine("E", ms, `timeout or abort while handling: method=GET URI="`+podPath+`" audit-ID="`+auditID(1)+`"`)
	}
	filler := strings.Repeat(logLine("I", 1, "filler"), 3000)
	r := gather(t, timeout(800)+filler, audit(1, "RequestReceived", podPath, 0, 0, 0)+filler+finished(1, podPath, 504, 0, 900),
		filler+timeout(950)+timeout(60_000))
	require.Len(t, r.Kept, 1)
	var times []int64
	for _, e := range r.Kept[0].Entries {
		times = append(times, e.Time.Sub(noon).Milliseconds())
	}
	assert.Equal(t, []int64{0, 800, 900, 950}, times)
}

func TestAWebhookFailureIsCountedOnce(t *testing.T) {
	const failure = `failed calling webhook "a.example.com": failed to call webhook: Post "https://a:443/": dial tcp 10.0.0.1:443: connect: connection refused`
	r := gather(t, logLine("W", 0, "Failed calling webhook, failing open a.example.com: "+failure)+logLine("E", 0, failure))
	assert.Equal(t, []report.Webhook{{Name: "a.example.com", FailedOpen: 1, ErrorLines: 1, ErrorTypes: []report.Count{{Name: "connection_refused", Count: 1}}}}, r.Webhooks)
	require.Len(t, r.Problems, 1)
	assert.EqualValues(t, 1, r.Errors+r.Warnings)
}

func TestProblemsGroupByEventOrSourceWithErrorsFirst(t *testing.T) {
	r := gather(t, strings.Repeat(logLine("W", 0, "Skipping API a/v1 because it has no resources."), 3)+logLine("E", 1, "one")+logLine("E", 9, "two"))
	require.Len(t, r.Problems, 2)
	assert.Equal(t, report.Problem{Source: "file.go:7", Severity: "ERROR", Count: 2, First: at(1), Last: at(9), Example: "one", ErrorTypes: []report.Count{}}, r.Problems[0])
	assert.Equal(t, "apiserver.api_group.skipped", r.Problems[1].Event)
}

func TestAHarmlessWarningDoesNotHideAnErrorOfTheSameEvent(t *testing.T) {
	const failure = "watch chan error: etcdserver: "
	r := gather(t, logLine("W", 0, failure+"mvcc: required revision has been compacted")+
		logLine("E", 1, failure+"request timed out")+strings.Repeat(logLine("E", 2, failure+"no leader"), 2))
	require.Len(t, r.Problems, 2)
	assert.Equal(t, []report.Count{{Name: "etcd_no_leader", Count: 2}, {Name: "etcd_timeout", Count: 1}}, r.Problems[0].ErrorTypes)
	assert.Equal(t, [2]int64{r.Errors, r.Warnings}, [2]int64{r.Problems[0].Count, r.Problems[1].Count})
	assert.Contains(t, r.Findings, "Errors from etcd: no leader ×2, timeout.")
	assert.Contains(t, text(t, r, 100, false), "etcd_no_leader ×2")
}

func TestFatalErrorsAreFindings(t *testing.T) {
	version, listening := logLine("I", 0, "Version: v1.19.3"), logLine("I", 5, "Serving securely on [::]:6443")
	assert.Contains(t, gather(t, version+"Error: context deadline exceeded\n").Findings, "1 fatal error: Error: context deadline exceeded")
	assert.Contains(t, gather(t, logLine("F", 2000, "boom")+logLine("E", 1000, `"command failed" err="a"`)).Findings, "2 fatal errors, the last at 12:00:02.00: boom")
	assert.Zero(t, gather(t, version+listening+"Error: another program's\n").FatalErrors)
}

func TestTextThatIsNoLogIsNotCounted(t *testing.T) {
	assert.Equal(t, []string{"The log holds no entries of kube-apiserver."}, gather(t, "kind: NodeList\nitems: []\n").Findings)
	assert.EqualValues(t, 1, gather(t, "$ kubectl logs\n"+logLine("I", 0, "ours")).Entries)
}

func TestAStallWithNoCauseIsSetBesideTheOneThatItCoincidesWith(t *testing.T) {
	var log string
	for start := range 3 {
		log += block("List etcd3", "key:/jobs", start, 9000) + block("List", "url:/apis/batch/v1/jobs", start, 9001) +
			block("List", "url:/api/v1/pods", 60_000+start, 900) + block("List etcd3", "key:/pods", 59_600+start, 600)
	}
	r := gather(t, log)
	var got []string
	for _, one := range r.Stalls {
		got = append(got, one.Cause+" "+one.During)
	}
	assert.Equal(t, []string{"unknown etcd", "etcd ", "unknown ", "etcd "}, got)
	assert.Contains(t, strings.Join(r.Findings, " "), "3 requests whose own entries name no layer stalled at the same time as etcd.")
}

func TestStartsAndRestarts(t *testing.T) {
	const hour = 3_600_000
	start := func(ms int) string {
		return logLine("I", ms, "FLAG: --v=\"0\"") + logLine("I", ms+5, "Version: v1.30.1") + logLine("I", ms+3000, "Serving securely on [::]:6443")
	}
	f := func(starts, restarts int64, files ...string) {
		t.Helper()
		r := gather(t, files...)
		assert.Equal(t, [2]int64{starts, restarts}, [2]int64{r.StartCount, r.Restarts})
	}
	f(1, 0, start(0))
	f(2, 1, start(0)+start(9000))
	f(1, 1, logLine("I", 0, "running")+start(hour))
	f(2, 0, start(0), start(hour))
	f(2, 1, start(0)+logLine("I", hour, "Serving securely on [::]:6443"))
	allInOne := func(ms int) string {
		return start(ms) + strings.Replace(logLine("I", ms+4000, "Version: v1.30.1"), ":7]", ":9]", 1) +
			logLine("I", ms+4005, "Serving securely on [::]:10257") + logLine("I", ms+4010, "Serving securely on [::]:10259")
	}
	f(1, 0, allInOne(0))
	f(2, 1, allInOne(0)+allInOne(9000))
}

func TestOtherComponentsAreLeftOut(t *testing.T) {
	r := gather(t, "Mar 05 12:00:00 node kubelet[1]: "+logLine("E", 0, "not ours")+"Mar 05 12:00:00 node kube-apiserver[2]: "+logLine("W", 0, "ours"))
	assert.Equal(t, [3]int64{1, 0, 1}, [3]int64{r.Entries, r.Errors, r.Warnings})
	assert.Equal(t, []report.Count{{Name: "kubelet", Count: 1}}, r.OtherServices)
}

func TestVerbosityAdvice(t *testing.T) {
	notes := func(files ...string) string { return strings.Join(gather(t, files...).Notes, " ") }
	assert.Contains(t, notes(logLine("I", 0, "Version: v1.31.0-eks-1")), "-v=2")
	assert.Empty(t, notes(logLine("I", 0, "Version: v1.30.9")))
	assert.Empty(t, notes(logLine("I", 0, "Version: v1.31.0"), finished(1, podPath, 200, 0, 1)))
}

func TestTheTimelineKeepsEveryEntryAsItWidens(t *testing.T) {
	var log strings.Builder
	for ms := 1; ms < 1<<31; ms *= 2 {
		log.WriteString(logLine("E", ms, "error"))
	}
	r := gather(t, log.String())
	var errors int64
	for _, b := range r.Timeline {
		errors += b.Errors
	}
	assert.EqualValues(t, 31, errors)
	assert.LessOrEqual(t, len(r.Timeline), 180)
}
