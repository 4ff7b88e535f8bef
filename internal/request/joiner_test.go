package request

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// These helpers write entries. Times are milliseconds after noon.

var noon = time.Date(2024, 3, 5, 12, 0, 0, 0, time.UTC)

func at(ms int) time.Time { return noon.Add(time.Duration(ms) * time.Millisecond) }

func auditEvent(id, stage, verb string, start, length int, annotations string) string {
	return fmt.Sprintf(`{"kind":"Event","auditID":%q,"stage":%q,"requestURI":"/api/v1/pods","verb":%q,"user":{"username":"alice"},`+
		`"responseStatus":{"code":200},"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`,
		id, stage, verb, at(start).Format(time.RFC3339Nano), at(start+length).Format(time.RFC3339Nano), annotations)
}

func finished(id string, start, length int) string {
	return auditEvent(id, "ResponseComplete", "list", start, length, "")
}

func block(name, fields string, start, length int, items ...string) string {
	text := fmt.Sprintf("Trace[7]: %q %s (%s) (total time: %dms):", name, fields, at(start).Format("02-Jan-2006 15:04:05.000"), length)
	for _, item := range items {
		text += "\nTrace[7]: " + item
	}
	return text + fmt.Sprintf("\nTrace[7]: [%dms] [%[1]dms] END", length)
}

func handlerBlock(id string, start, length int, items ...string) string {
	return block("List", "url:/api/v1/pods,user-agent:kubectl/v1,audit-id:"+id+",client:10.0.0.1,accept:*/*,protocol:HTTP/2.0", start, length, items...)
}

func etcdBlock(id string, start, length int) string {
	return block("List(recursive=true) etcd3", "audit-id:"+id+",key:/pods,type:pod", start, length)
}

func partOf(t *testing.T, text string) *Part {
	t.Helper()
	var part Part
	require.True(t, part.Read(new(format.Parser).Parse(text, &clock.Clock{Evidence: clock.Guess(noon)}, clock.Stamp{})), text)
	return &part
}

type settled []Request

func (*settled) Joined(*Request, *Part, []Span) {}
func (*settled) Merged(_, _ *Request)           {}
func (s *settled) Settled(r *Request)           { *s = append(*s, *r) }

func join(t *testing.T, entries ...string) settled {
	t.Helper()
	var requests settled
	joiner := NewJoiner(&requests)
	for _, text := range entries {
		joiner.Add(partOf(t, text))
	}
	joiner.Finish()
	return requests
}

func TestEveryRequestIsSettledOnce(t *testing.T) {
	requests := join(t,
		auditEvent("fast", "RequestReceived", "list", 0, 0, ""), finished("fast", 0, 3),
		auditEvent("watch", "ResponseComplete", "watch", 0, 60_000, ""),
		etcdBlock("slow", 10, 880), handlerBlock("slow", 5, 890), finished("slow", 0, 900), finished("slow", 0, 900))
	var got []string
	for _, r := range requests {
		got = append(got, fmt.Sprint(r.Name(), " by ", r.Client(), " in ", r.Length(), ": ", r.Cause()))
	}
	assert.Equal(t, []string{
		"list pods by alice in 3ms: unknown", "watch pods by alice in 1m0s: unknown", "list pods by alice (kubectl) in 900ms: etcd",
	}, got)
}

func TestAPartKnowsItsKindWhateverItsVerb(t *testing.T) {
	assert.Equal(t, AuditEvent, partOf(t, `{"kind":"Event","auditID":"a","stage":"Panic","verb":"GET"}`).Kind)
	assert.Equal(t, HTTPLine, partOf(t, `I0305 12:00:00.000000       1 a.go:1] "HTTP" verb="get" URI="/x" latency="1s"`).Kind)
	assert.Equal(t, HandlerBlock, partOf(t, handlerBlock("a", 0, 600)).Kind)
	assert.Equal(t, SideBlock, partOf(t, etcdBlock("a", 0, 600)).Kind)
}

func TestOneRuleGivesTheCauseOfAPartAndOfARequest(t *testing.T) {
	f := func(name string, want cause.Cause, entries ...string) {
		t.Helper()
		for range 2 {
			requests := join(t, entries...)
			require.Len(t, requests, 1, name)
			assert.Equal(t, want.String(), requests[0].Cause().String(), name)
			slices.Reverse(entries)
		}
		if len(entries) == 1 {
			assert.Equal(t, want, partOf(t, entries[0]).Cause, name)
		}
	}
	annotated := func(length int, etcd, webhook string) string {
		const prefix = `"apiserver.latency.k8s.io/`
		return auditEvent("a", "ResponseComplete", "list", 0, length, prefix+`etcd":"`+etcd+`",`+prefix+`mutating-webhook":"`+webhook+`"`)
	}
	writing := func(ms int) string {
		return fmt.Sprintf(`---"Writing http response done" %dms (%s)`, ms, at(ms).Format("15:04:05.000"))
	}
	f("one part", cause.Webhook, annotated(1000, "300ms", "400ms"))
	f("each part shows too little alone", cause.Response, annotated(1000, "350ms", "0s"), handlerBlock("a", 0, 1000, writing(400)))
	f("a block explains itself, but not the request", cause.Unknown, finished("a", 0, 1100), handlerBlock("a", 0, 600, writing(310)))
	f("a webhook has no precedence over more time elsewhere", cause.Etcd, annotated(2000, "10ms", "1s"), etcdBlock("a", 0, 1500))
	f("side blocks add up", cause.Etcd, finished("a", 0, 2000), etcdBlock("a", 0, 600), etcdBlock("a", 700, 600))
	f("the same wait in two parts does not", cause.Unknown, annotated(2000, "600ms", "0s"), etcdBlock("a", 0, 600))
}
