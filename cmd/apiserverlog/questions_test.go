package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

// object is JSON as a user's script sees it.
type object map[string]any

func (o object) at(key string) object { return o[key].(map[string]any) }

func (o object) list(key string) (list []object) {
	for _, element := range o[key].([]any) {
		list = append(list, element.(map[string]any))
	}
	return list
}

// key joins some of an object's values as groupEvents does.
func (o object) key(names ...string) string {
	var values []string
	for _, name := range names {
		values = append(values, fmt.Sprint(o[name]))
	}
	return strings.Join(values, " ")
}

func decodeObjects(t *testing.T, text string) (objects []object) {
	t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var next object
		require.NoError(t, decoder.Decode(&next))
		objects = append(objects, next)
	}
	return objects
}

// answer is what a documented command printed with --json, and the events that it was given.
type answer struct {
	rows     []object
	events   []auditEvent
	requests []auditEvent
}

func (a *answer) profile() object { return a.rows[0].at("profile") }

// A check compares an answer with the events, and returns a word that the command must show as it is written.
type check func(t *testing.T, a *answer) (shown string)

const (
	scripted  = "questions"
	listStorm = "incidents/v1.33.4/list-storm"
)

var questions = map[string]struct {
	recording string
	check     check
}{
	"Who sends the most requests?": {"incidents/v1.37.2/conflict-loop", checkGroups(countOf, []string{"user"},
		func(e auditEvent) []string { return []string{e.User.Username} })},
	"Who holds the server longest, with which verbs, resources and namespaces?": {listStorm, checkGroups(timeOf, []string{"user", "verb", "resource", "namespace"},
		func(e auditEvent) []string {
			return []string{e.User.Username, e.Verb, e.resource(), e.ObjectRef.Namespace}
		})},
	"Which identical call repeats?": {scripted, checkGroups(countOf, []string{"user", "verb", "call"}, func(e auditEvent) []string {
		return []string{e.User.Username, e.Verb, regexp.MustCompile(`[?&](timeout|timeoutSeconds|resourceVersion)=\w+`).ReplaceAllString(e.RequestURI, "")}
	})},
	"What are p50 and p99 by client, verb and resource, before and during the incident?": {listStorm, checkBeforeAndDuring},

	"Which objects are written most?":                               {scripted, checkHotObjects},
	"Who creates far more than it deletes?":                         {scripted, checkGrowth},
	"Who makes costly LISTs, and did the cache or etcd serve them?": {scripted, checkLists},
	"Is one client calling from every node?":                        {scripted, checkAddresses},
	"Is load even across servers?":                                  {scripted, checkServers},
	"Who opens watches again and again?":                            {scripted, checkWatches},
	"Was the latency objective met?":                                {listStorm, checkObjective},
	"Who gets 401, 403, 409 or 422?":                                {scripted, checkRefusals},
	"Who calls an API that a coming version removes?":               {scripted, checkDeprecated},
	"Who changed or deleted this object?":                           {scripted, checkWritesOfObject},
	"What fills the audit log, and what would a policy rule save?":  {scripted, checkAuditLog},
}

// secondServerLines is how many lines of a recording stand for the log of a second server.
const secondServerLines = 40

func TestEveryDocumentedQuestion(t *testing.T) {
	doc := logtest.Read(t, logtest.Testdata("../docs/questions.md"))
	rows := regexp.MustCompile("(?m)^\\| (.*\\?) \\| `apiserverlog (.*?)` \\| `(.*)` \\|$").FindAllStringSubmatch(doc, -1)
	require.Len(t, rows, len(questions))
	for _, row := range rows {
		t.Run(row[1], func(t *testing.T) {
			require.Contains(t, questions, row[1])
			question := questions[row[1]]
			audit := gunzip(t, logtest.Testdata(question.recording+"/audit.log.gz"))
			lines := strings.SplitAfter(audit, "\n")
			enterFolderWith(t, map[string]string{
				"audit.log":          audit,
				"cp1/audit.log":      strings.Join(lines[secondServerLines:], ""),
				"cp2/audit.log":      strings.Join(lines[:secondServerLines], ""),
				"kube-apiserver.log": logtest.Read(t, logtest.Testdata(scripted+"/kube-apiserver.log")),
			})
			t.Setenv("COLUMNS", "200")
			arguments := strings.Fields(row[2])
			a := &answer{rows: decodeObjects(t, mustRun(t, append(arguments, "--json")...)), events: readAuditEvents(t, audit)}
			a.requests = where(a.events, auditEvent.isLast)
			shown := question.check(t, a)

			_, section, found := strings.Cut(mustRun(t, arguments...), row[3])
			require.True(t, found, "there is no heading %s", row[3])
			section, _, _ = strings.Cut(section, "\n\n")
			require.NotEmpty(t, shown)
			assert.Contains(t, section, shown)
		})
	}
}

func enterFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func mustRun(t *testing.T, arguments ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	require.Zero(t, run(t.Context(), arguments, nil, &stdout, &stderr), stderr.String())
	return stdout.String()
}

func checkGroups(weight func([]auditEvent) float64, keys []string, fieldsOf func(auditEvent) []string) check {
	return func(t *testing.T, a *answer) string {
		groups := groupEvents(a.requests, fieldsOf)
		top := heaviest(groups, weight)
		require.Equal(t, top, a.rows[0].key(keys...))
		for _, row := range a.rows {
			if row["rest"] == true {
				var rest []auditEvent
				for _, events := range groups {
					rest = append(rest, events...)
				}
				checkFigures(t, rest, row)
				return strings.Fields(top)[0]
			}
			checkFigures(t, groups[row.key(keys...)], row)
			delete(groups, row.key(keys...))
		}
		assert.Empty(t, groups)
		return strings.Fields(top)[0]
	}
}

func byCall(e auditEvent) []string { return []string{e.User.Username, e.Verb, e.resource()} }

func checkBeforeAndDuring(t *testing.T, a *answer) string {
	comparison := a.profile().list("incidents")[0]
	incident := a.rows[0].list("incidents")[0]
	require.Equal(t, incident.key("start", "end"), comparison.at("during").key("start", "end"))
	require.Equal(t, incident["start"], comparison.at("before")["end"])
	var top string
	for _, period := range []string{"before", "during"} {
		start, _ := time.Parse(time.RFC3339, comparison.at(period).key("start"))
		end, _ := time.Parse(time.RFC3339, comparison.at(period).key("end"))
		within := where(a.requests, func(e auditEvent) bool {
			return !e.RequestReceivedTimestamp.Before(start) && e.RequestReceivedTimestamp.Before(end)
		})
		require.NotEmpty(t, within)
		checkFigures(t, within, comparison.at(period))
		calls := groupEvents(within, byCall)
		for _, call := range comparison.list("calls") {
			checkFigures(t, calls[call.key("client", "verb", "resource")], call.at(period))
		}
		top = heaviest(calls, timeOf)
	}
	assert.Equal(t, top, comparison.list("calls")[0].key("client", "verb", "resource"))
	return top
}

func isWrite(e auditEvent) bool {
	return slices.Contains([]string{"create", "update", "patch", "delete"}, e.Verb)
}

func withStatus(events []auditEvent, codes ...int) []auditEvent {
	return where(events, func(e auditEvent) bool { return slices.Contains(codes, e.ResponseStatus.Code) })
}

func withVerb(events []auditEvent, verb string) []auditEvent {
	return where(events, func(e auditEvent) bool { return e.Verb == verb })
}

func checkHotObjects(t *testing.T, a *answer) string {
	objects := groupEvents(where(a.requests, isWrite), func(e auditEvent) []string {
		return []string{e.ObjectRef.Resource, e.ObjectRef.Namespace, e.ObjectRef.Name}
	})
	top := heaviest(objects, countOf)
	got := a.profile().list("hot_objects")[0]
	assert.Equal(t, fmt.Sprint(top, " ", len(objects[top]), len(withStatus(objects[top], 409))), got.key("resource", "namespace", "name", "writes", "conflicts"))
	return objects[top][0].ObjectRef.Name
}

func byUserAndResource(e auditEvent) []string { return []string{e.User.Username, e.resource()} }

func checkGrowth(t *testing.T, a *answer) string {
	groups := groupEvents(withStatus(a.requests, 200, 201), byUserAndResource)
	top := heaviest(groups, func(all []auditEvent) float64 {
		return countOf(withVerb(all, "create")) - countOf(withVerb(all, "delete"))
	})
	want := fmt.Sprint(top, " ", len(withVerb(groups[top], "create")), len(withVerb(groups[top], "delete")))
	assert.Equal(t, want, a.profile().list("growth")[0].key("client", "resource", "created", "deleted"))
	return groups[top][0].User.Username
}

func checkLists(t *testing.T, a *answer) string {
	groups := groupEvents(withStatus(withVerb(a.requests, "list"), 200), byUserAndResource)
	lists := a.profile().list("lists")
	require.Len(t, lists, len(groups))
	assert.Equal(t, heaviest(groups, timeOf), lists[0].key("client", "resource"))
	for _, list := range lists {
		events := groups[list.key("client", "resource")]
		checkFigures(t, events, list)
		uri := events[0].RequestURI
		assert.Equal(t, strings.Contains(uri, "/namespaces/"), list["scope"] == "namespace", uri)
		assert.Equal(t, strings.Contains(uri, "limit="), list["has_limit"], uri)
		assert.Equal(t, strings.Contains(uri, "resourceVersion=0"), list["resource_version"] == "any", uri)
		assert.Equal(t, "cache", list["served_by"], "the server is 1.34")
	}
	return "cache"
}

func checkAddresses(t *testing.T, a *answer) string {
	users := groupEvents(a.requests, func(e auditEvent) []string { return []string{e.User.Username} })
	addressesOf := func(events []auditEvent) float64 {
		return float64(len(groupEvents(events, func(e auditEvent) []string { return e.SourceIPs })))
	}
	top := heaviest(users, addressesOf)
	require.Greater(t, addressesOf(users[top]), 1.0)
	got := map[string]any{}
	for _, row := range a.rows {
		got[row.key("client")] = row["addresses"]
	}
	assert.InDelta(t, addressesOf(users[top]), got[top], 0)
	assert.InDelta(t, addressesOf(users["alice"]), got["alice"], 0)
	return fmt.Sprint(addressesOf(users[top]), "  ", top)
}

func checkServers(t *testing.T, a *answer) string {
	logs := map[string][]auditEvent{"cp1/audit.log": a.events[secondServerLines:], "cp2/audit.log": a.events[:secondServerLines]}
	require.Len(t, a.rows, len(logs))
	for _, row := range a.rows {
		checkFigures(t, where(logs[row.key("server")], auditEvent.isLast), row)
	}
	return "cp2/audit.log"
}

func checkWatches(t *testing.T, a *answer) string {
	groups := groupEvents(withVerb(a.requests, "watch"), byUserAndResource)
	top := heaviest(groups, countOf)
	var seconds float64
	for _, e := range groups[top] {
		seconds += e.seconds()
	}
	got := a.profile().list("watches")[0]
	assert.Equal(t, fmt.Sprint(top, " ", len(groups[top])), got.key("client", "resource", "count"))
	assert.InDelta(t, seconds/countOf(groups[top]), got["mean_seconds"], 1e-6)
	return groups[top][0].User.Username
}

func checkObjective(t *testing.T, a *answer) string {
	judged := where(a.requests, func(e auditEvent) bool { return e.Verb != "watch" && e.ObjectRef.Resource != "" })
	for i, e := range judged {
		for _, layer := range []string{"mutating-webhook", "validating-webhook", "apf-queue-wait"} {
			waited, _ := time.ParseDuration(e.Annotations["apiserver.latency.k8s.io/"+layer])
			judged[i].StageTimestamp = judged[i].StageTimestamp.Add(-waited)
		}
	}
	var want, got []string
	for key, events := range groupEvents(judged, func(e auditEvent) []string {
		return []string{e.RequestReceivedTimestamp.Truncate(5 * time.Minute).Format(time.RFC3339), e.Verb, e.resource()}
	}) {
		p99 := percentileOf(events, 99)
		if p99 > 30 || (p99 > 1 && events[0].Verb != "list") {
			want = append(want, fmt.Sprint(key, " ", len(events)))
		}
	}
	for _, miss := range a.profile().at("objective").list("misses") {
		got = append(got, miss.key("start", "verb", "resource", "count"))
	}
	require.NotEmpty(t, want)
	assert.ElementsMatch(t, want, got)
	assert.Equal(t, "missed", a.profile().at("objective")["result"])
	return "was missed"
}

func checkRefusals(t *testing.T, a *answer) string {
	groups := groupEvents(withStatus(a.requests, 401, 403, 409, 422), func(e auditEvent) []string {
		return []string{e.User.Username, e.agent(), strconv.Itoa(e.ResponseStatus.Code)}
	})
	require.Len(t, groups, 4, "the recording has each status")
	require.Len(t, a.rows, len(groups))
	for _, row := range a.rows {
		checkFigures(t, groups[row.key("user", "agent", "status")], row)
	}
	return withStatus(a.requests, 403)[0].User.Username
}

func checkDeprecated(t *testing.T, a *answer) string {
	calls := where(a.requests, func(e auditEvent) bool { return e.Annotations["k8s.io/deprecated"] == "true" })
	var want, got []string
	for key, events := range groupEvents(calls, func(e auditEvent) []string {
		apiVersion := strings.TrimPrefix(e.ObjectRef.APIGroup+"/"+e.ObjectRef.APIVersion, "/")
		return []string{e.User.Username, apiVersion, e.resource(), e.Annotations["k8s.io/removed-release"]}
	}) {
		want = append(want, fmt.Sprint(key, " ", len(events)))
	}
	for _, call := range a.profile().list("deprecated") {
		got = append(got, call.key("client", "api_version", "resource", "removed_release", "count"))
	}
	assert.ElementsMatch(t, want, got)
	return calls[0].Annotations["k8s.io/removed-release"]
}

func checkWritesOfObject(t *testing.T, a *answer) string {
	writes := where(a.requests, func(e auditEvent) bool { return isWrite(e) && e.ObjectRef.Name == "settings" })
	require.Len(t, a.rows, len(writes))
	for i, e := range writes {
		want := fmt.Sprintln(e.AuditID, e.User.Username, e.Verb, e.ResponseStatus.Code, e.RequestReceivedTimestamp.Format("2006-01-02T15:04:05.000000Z"))
		assert.Equal(t, want, a.rows[i].key("audit_id", "user", "verb", "status", "start")+"\n")
		assert.InDelta(t, e.seconds(), a.rows[i]["seconds"], 1e-9)
	}
	return withVerb(writes, "delete")[0].AuditID
}

func checkAuditLog(t *testing.T, a *answer) string {
	log := a.profile().at("audit_log")
	assert.InDelta(t, bytesOf(a.events), log["bytes"], 0)
	writers := groupEvents(a.events, byCall)
	top := heaviest(writers, bytesOf)
	assert.Equal(t, top, log.list("writers")[0].key("client", "verb", "resource"))
	assert.InDelta(t, bytesOf(writers[top]), log.list("writers")[0]["bytes"], 0)

	savings := log.list("savings")
	require.Len(t, savings, 2)
	assert.Equal(t, "omitStages: [RequestReceived]", savings[0]["rule"])
	assert.InDelta(t, bytesOf(where(a.events, func(e auditEvent) bool { return e.Stage == "RequestReceived" })), savings[0]["bytes"], 0)
	var rules []struct {
		Level        string
		Users, Verbs []string
		Resources    []struct{ Resources []string }
	}
	require.NoError(t, yaml.Unmarshal([]byte(savings[1].key("rule")), &rules))
	assert.Equal(t, "None "+top, strings.Join(slices.Concat([]string{rules[0].Level}, rules[0].Users, rules[0].Verbs, rules[0].Resources[0].Resources), " "))
	assert.InDelta(t, bytesOf(writers[top]), savings[1]["bytes"], 0)
	return savings[1].key("rule")
}
