package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func runRequests(t *testing.T, stdin string, arguments ...string) (stdout, stderr string, exitCode int) {
	var out, errs strings.Builder
	exitCode = run(t.Context(), append([]string{"requests"}, arguments...), strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), exitCode
}

// eventBy takes the user as JSON.
func eventBy(user string) string {
	return `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a","stage":"ResponseComplete","requestURI":"/api/v1/pods","verb":"list",` +
		`"user":{"username":` + user + `},"responseStatus":{"code":200},` +
		`"requestReceivedTimestamp":"2024-03-05T12:00:00.000000Z","stageTimestamp":"2024-03-05T12:00:00.000000Z"}` + "\n"
}

func TestAnImpersonatedUserIsShownAndFound(t *testing.T) {
	event := strings.Replace(eventBy(`"proxy"`), `"responseStatus"`, `"impersonatedUser":{"username":"bob"},"responseStatus"`, 1)
	for user, want := range map[string]bool{"proxy": true, "bob": true, "carol": false} {
		table, _, _ := runRequests(t, event, "--user", user)
		assert.Equal(t, want, strings.Contains(table, "proxy as bob"), user)
	}
}

func oracleRun(version string) (log, audit string) {
	base := logtest.Testdata("recorded/" + version + "-oracle")
	return base + ".log", base + ".audit.jsonl"
}

func TestARequestInBothLogsIsListedOnce(t *testing.T) {
	for _, version := range []string{"v1.29.4", "v1.34.3"} {
		log, audit := oracleRun(version)
		rows := map[string][]object{}
		for _, row := range decodeObjects(t, mustRun(t, "requests", "--json", "--year", "2026", log, audit)) {
			rows[row.key("audit_id")] = append(rows[row.key("audit_id")], row)
		}
		audited := groupEvents(where(readAuditEvents(t, logtest.Read(t, audit)), auditEvent.isLast), func(e auditEvent) []string { return []string{e.AuditID} })
		for id, events := range audited {
			require.Len(t, rows[id], len(events), id)
			assert.Equal(t, events[0].User.Username, rows[id][0]["user"], id)
		}
	}
}

func TestARequestIsShownWhole(t *testing.T) {
	log, audit := oracleRun("v1.34.3")
	requests := where(readAuditEvents(t, logtest.Read(t, audit)), auditEvent.isLast)
	fast := where(requests, func(e auditEvent) bool { return e.seconds() < 0.05 })[0]
	slow := where(requests, func(e auditEvent) bool { return e.ObjectRef.Name == "hook-chain" })[0]
	for id, span := range map[string]string{fast.AuditID: " /api", slow.AuditID: "Call mutating webhook"} {
		arguments := []string{"requests", "--year", "2026", log, audit, "--audit-id", `"` + id + `"`}
		rows := decodeObjects(t, mustRun(t, append(arguments, "--json")...))
		require.Len(t, rows, 1)
		assert.Contains(t, rows[0].key("spans"), span)
		assert.Contains(t, rows[0].key("entries"), `"auditID":"`+id)
		assert.Regexp(t, "(?s)WATERFALL.*"+span+".*ENTRIES.*"+id, mustRun(t, arguments...))
	}
	stdout, _, _ := runRequests(t, eventBy(`"alice"`), "--audit-id", "a")
	assert.Contains(t, stdout, "━", "a request of no length has a bar")
	_, stderr, exitCode := runRequests(t, eventBy(`"alice"`), "--audit-id", "b")
	assert.Equal(t, 1, exitCode)
	assert.Contains(t, stderr, "no finished request in these logs has that id")
}

func TestLogTextIsNeitherAFormulaNorAnEscape(t *testing.T) {
	for user, want := range map[string]string{
		`"=1+1"`: "'=1+1", `" @SUM(A1)"`: "' @SUM(A1)", `"-2"`: "'-2", `"a;+b"`: "a;'+b", `"a-b,\"c\""`: `a-b,"c"`,
		`"\t=1"`: `\t=1`, `"\u001b[2J\u009b\u202e\n=1"`: `\x1b[2J\u009b\u202e\n=1`,
	} {
		for _, mode := range [][]string{{}, {"--by", "user"}, {"--audit-id", "a"}} {
			stdout, _, _ := runRequests(t, eventBy(user), append(mode, "--csv")...)
			records, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
			require.NoError(t, err)
			assert.Contains(t, records[1], want)

			table, _, _ := runRequests(t, eventBy(user), mode...)
			lines, _, _ := runRequests(t, eventBy(user), append(mode, "--json")...)
			assert.False(t, strings.ContainsAny(table+lines, "\x1b\u009b\u202e\t"), table+lines)
			assert.Equal(t, readAuditEvents(t, eventBy(user))[0].User.Username, decodeObjects(t, lines)[0]["user"])
		}
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestAClosedPipeEndsRequestsQuietly(t *testing.T) {
	// The input stays open, as that of `kubectl logs -f` does.
	stdin, feed := io.Pipe()
	defer feed.Close()
	go func() { _, _ = io.WriteString(feed, strings.Repeat(eventBy(`"alice"`), 2000)) }()
	var stderr strings.Builder
	assert.Zero(t, run(t.Context(), []string{"requests"}, stdin, closedPipe{}, &stderr))
	assert.Empty(t, stderr.String())
}

func TestBadFlagsOfRequestsNameTheirCause(t *testing.T) {
	for flags, want := range map[string]string{
		"--since yesterday": `--since: want a time such as`, "--until=": "--until: the value is empty",
		"--since 2024-03-05 --until 2024-03-04": "the end is not after the start",
		"--verb lst":                            `--verb: "lst" is not one of get, list`, "--status 6xx": "--status: want a code", "--name a,,b": "--name: the list has an empty item",
		"--slow 5": "--slow: want a length above zero with its unit", "--by usr": `--by: cannot group by "usr"; the keys are user,`,
		"--by user,user": "user is named twice", "--top 3": "need --by", "--by user --sort p99": "--sort: want", "--json --csv": "choose one",
	} {
		stdout, stderr, exitCode := runRequests(t, eventBy(`"alice"`), strings.Fields(flags)...)
		assert.Equal(t, 1, exitCode, flags)
		assert.Contains(t, stderr, want)
		assert.Empty(t, stdout)
	}
}

func TestBothCommandsFilterAlike(t *testing.T) {
	path := logtest.Testdata(listStorm + "/audit.log.gz")
	requests := where(readAuditEvents(t, gunzip(t, path)), auditEvent.isLast)
	middle := requests[len(requests)/2].RequestReceivedTimestamp
	isLate := func(e auditEvent) bool { return !e.RequestReceivedTimestamp.Before(middle) }
	for flags, keep := range map[string]func(auditEvent) bool{
		"--since " + middle.Format(time.RFC3339Nano):                                         isLate,
		"--timezone +05:30 --until " + middle.Add(330*time.Minute).Format("15:04:05.000000"): func(e auditEvent) bool { return !isLate(e) },
		"--user *-reloader --verb LIST,watch":                                                func(e auditEvent) bool { return strings.HasSuffix(e.User.Username, "-reloader") && e.Verb != "get" },
		"--resource pods":                                                                    func(e auditEvent) bool { return e.ObjectRef.Resource == "pods" },
		"--resource pods/status":                                                             func(e auditEvent) bool { return e.resource() == "pods/status" },
		"--resource leases.coordination.k8s.io --namespace platform": func(e auditEvent) bool {
			return e.resource() == "leases" && e.ObjectRef.Namespace == "platform"
		},
		"--status 4xx --status 201":         func(e auditEvent) bool { return e.ResponseStatus.Code/100 == 4 || e.ResponseStatus.Code == 201 },
		"--audit-id " + requests[7].AuditID: func(e auditEvent) bool { return e.AuditID == requests[7].AuditID },
	} {
		want := where(requests, keep)
		require.NotEmpty(t, want, flags)
		arguments := append(strings.Fields(flags), "--json", path)
		assert.Len(t, decodeObjects(t, mustRun(t, append([]string{"requests"}, arguments...)...)), len(want), flags)
		figures := decodeObjects(t, mustRun(t, append([]string{"report"}, arguments...)...))[0]
		checkFigures(t, want, figures.at("profile"))
		slow := where(want, func(e auditEvent) bool { return e.Verb != "watch" && e.seconds() >= 0.5 })
		assert.InDelta(t, countOf(slow), figures["slow_requests"], 0, flags)
		assert.Len(t, figures["slowest"], min(len(slow), 20), flags)
	}
}

func TestFiltersNeverChangeTheDiagnosis(t *testing.T) {
	path := logtest.Testdata(listStorm + "/audit.log.gz")
	report := func(flags ...string) object {
		return decodeObjects(t, mustRun(t, append([]string{"report", "--json", path}, flags...)...))[0]
	}
	whole := report()
	require.Len(t, whole["incidents"], 1)
	start, err := time.Parse(time.RFC3339, whole.list("incidents")[0].key("start"))
	require.NoError(t, err)
	during := start.Add(5 * time.Second).Format(time.TimeOnly)
	for _, flags := range [][]string{{"--user", "nobody"}, {"--verb", "delete"}, {"--slow", "1ms"}, {"--slow", "1m"}, {"--since", during}} {
		assert.Equal(t, whole["incidents"], report(flags...)["incidents"], flags)
		assert.Contains(t, mustRun(t, append([]string{"report", path}, flags...)...), "Filters: "+strings.Join(flags, " "))
	}
	for _, until := range []time.Time{start.Add(-time.Second), start.Add(-time.Hour)} {
		screen := mustRun(t, "report", path, "--until", until.Format(time.RFC3339))
		assert.Contains(t, screen, "The logs hold 1 incident outside the chosen time.")
		assert.NotContains(t, screen, "calm")
	}
	requests := where(readAuditEvents(t, gunzip(t, path)), auditEvent.isLast)
	for _, seconds := range []float64{0.1, 2} {
		want := where(requests, func(e auditEvent) bool { return e.Verb != "watch" && e.seconds() >= seconds })
		assert.InDelta(t, countOf(want), report("--slow", fmt.Sprint(seconds, "s"))["slow_requests"], 0)
		assert.Len(t, decodeObjects(t, mustRun(t, "requests", "--json", path, "--slow", fmt.Sprint(seconds, "s"))), len(want))
	}
}

func TestAFilterThatTheLogCannotAnswerSaysSo(t *testing.T) {
	log, _ := oracleRun("v1.34.3")
	stdout, stderr, _ := runRequests(t, "", log, "--user", "alice")
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "Only audit events show a user")
	assert.Contains(t, mustRun(t, "report", "--json", log, "--user", "alice"), "Only audit events show a user")
}

func TestAnAuditEventWithOneTimeIsListedWithNoLength(t *testing.T) {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1beta1","timestamp":"2017-09-11T19:55:05Z","auditID":"a","stage":"ResponseComplete",` +
		`"requestURI":"/api/v1/pods","verb":"list","user":{"username":"alice"},"responseStatus":{"code":403}}` + "\n"
	stdout, stderr, _ := runRequests(t, event, "--json", "--status", "403")
	assert.Contains(t, stdout, `"start":"2017-09-11T19:55:05.000000Z","seconds":null,"user":"alice"`)
	assert.Contains(t, stderr, "1 audit event has only one time")
	assert.NotContains(t, stderr, "add the audit log")

	groups, _, _ := runRequests(t, event, "--by", "user")
	assert.Regexp(t, `1 +- +- +- +0 +alice`, groups)

	var screen strings.Builder
	require.Zero(t, run(t.Context(), []string{"report", "--status", "403"}, strings.NewReader(event), &screen, io.Discard))
	assert.Contains(t, screen.String(), "1 request could not be judged")
	assert.NotContains(t, screen.String(), "calm")
}

func TestAnOldHTTPLineHasTheVerbThatRBACGivesIt(t *testing.T) {
	for call, want := range map[string]string{
		"GET /api/v1/pods?limit=500": "list", "GET /api/v1/pods?watch=true": "watch", "GET /api/v1/namespaces/shop": "get", "GET /healthz": "get",
		"DELETE /api/v1/namespaces/shop/pods": "deletecollection", "DELETE /api/v1/namespaces/shop/pods/web": "delete",
	} {
		line := "I0305 12:00:00.000000       1 httplog.go:90] " + call + ": (1.5ms) 200 [kubectl/v1.17.2 10.0.0.1:4242]\n"
		stdout, _, _ := runRequests(t, line, "--json", "--verb", want)
		assert.Len(t, decodeObjects(t, stdout), 1, call)
	}
}
