package traceblock

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// parse builds a block from its first line and its other lines, without their numbers.
func parse(t *testing.T, lines ...string) *Block {
	t.Helper()
	b, ok := Parse("Trace[7]: " + strings.Join(lines, "\nTrace[7]: "))
	require.True(t, ok)
	return b
}

// outline prints the items as name[start,end] in milliseconds, with ~ after an estimated end.
func outline(n *Node) string {
	var parts []string
	for _, child := range n.Children {
		part := fmt.Sprintf("%s[%d,%d]", child.Name, child.Start.Milliseconds(), child.End.Milliseconds())
		if child.EndEstimated {
			part += "~"
		}
		if len(child.Children) > 0 {
			part += "(" + outline(child) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestTimes(t *testing.T) {
	f := func(name, want string, lines ...string) {
		t.Run(name, func(t *testing.T) {
			b := parse(t, lines...)
			assert.Equal(t, want, outline(&b.Root))
		})
	}
	root := func(name string, millis int) string {
		return fmt.Sprintf("%s (07-Apr-2026 00:52:12.000) (total time: %dms):", name, millis)
	}
	const recent = ` accept:,audit-id:,client:,api-group:,api-version:v1,name:,subresource:,namespace:,protocol:,resource:pods,scope:,url:/,user-agent:,verb:LIST`

	f("a nested trace's printed length is not its own",
		"Call mutating webhook[2,601](Request completed[2,601]) Create etcd3[602,1302](Txn call succeeded[603,1302]) Writing http response done[1302,1399]",
		root(`"Create"`, 1400), `["Call mutating webhook" 1397ms (00:52:12.002)`, ` ---"Request completed" 599ms (00:52:12.601)]`,
		`["Create etcd3" 797ms (00:52:12.602)`, ` ---"Txn call succeeded" 699ms (00:52:13.302)]`, `---"Writing http response done" 97ms (00:52:13.399)`)
	f("webhooks inside an etcd update",
		"GuaranteedUpdate etcd3[0,1440](About to Encode[1,1439]) Call validating webhook[1,1440]~ Call validating webhook[2,702]~(Request completed[2,702])",
		root(`"Patch"`, 1440), `["GuaranteedUpdate etcd3" 1440ms (00:52:12.000)`, ` ---"About to Encode" 1438ms (00:52:13.439)]`,
		`["Call validating webhook" 1439ms (00:52:12.001)]`, `["Call validating webhook" 1438ms (00:52:12.002)`, ` ---"Request completed" 700ms (00:52:12.702)]`)
	f("a step that overlaps a trace does not end it",
		"GuaranteedUpdate etcd3[4,688](Txn call completed[4,688]) Object stored in database[4,688]",
		root(`"Patch"`, 688), `["GuaranteedUpdate etcd3" 684ms (00:52:12.004)`, ` ---"Txn call completed" 684ms (00:52:12.688)]`, `---"Object stored in database" 684ms (00:52:12.688)`)
	f("the next step ends a trace", "List etcd3[0,980]~ Writing http response done[980,2680]",
		root(`"List"`, 2680), `["List etcd3" 2680ms (00:52:12.000)]`, `---"Writing http response done" 1700ms (00:52:14.680)`)
	f("at -v=4 it does so exactly", "About to List from storage[0,0] List etcd3[0,30] Listing from storage done[30,30]",
		root(`"List"`, 900), `---"About to List from storage" 0ms (00:52:12.000)`, `["List etcd3" 900ms (00:52:12.000)]`, `---"Listing from storage done" 0ms (00:52:12.030)`)
	f("an old list that shows only etcd", "List etcd3[0,2000]~", root(`"List" url:/`, 2000), `["List etcd3" 2000ms (00:52:12.000)]`)
	f("a recent one may hide its response", "List etcd3[0,2000]~", root(`"List"`+recent, 2000), `["List etcd3" 2000ms (00:52:12.000)]`)
	f("but not for most of 20 s", "List etcd3[0,20000]~", root(`"List"`+recent, 20000), `["List etcd3" 20000ms (00:52:12.000)]`)
	f("a read passed to etcd", "cacher.Get[0,700]~", root(`"Get"`, 700), `["cacher.Get" audit-id:,key:/a,resource-version: 700ms (00:52:12.000)]`)
	f("a read from the cache", "cacher.Get[0,700]~", root(`"Get"`, 700), `["cacher.Get" audit-id:,key:/a,resource-version:9 700ms (00:52:12.000)]`)
	f("an old write could be admission or etcd", "Object stored in database[0,700]", root(`"Create"`, 700), `---"Object stored in database" 700ms (00:52:12.700)`)
	f("a pod's log is not in etcd", "About to write a response[0,700]",
		root(`"Get" url:/api/v1/namespaces/a/pods/p/log`, 700), `---"About to write a response" 700ms (00:52:12.700)`)
	f("a negative step", "a[5,5]", root(`"x"`, 700), `---"a" -600ms (00:52:12.005)`)
	f("midnight", "a[0,900] b[900,1500]",
		`"x" (31-Dec-2025 23:59:59.000) (total time: 1500ms):`, `---"a" 900ms (23:59:59.900)`, `---"b" 600ms (00:00:00.500)`)
	f("days", "a[0,172801000]", root(`"x"`, 172801000), `---"a" 172801000ms (00:52:13.000)`)
	f("summer time begins", "a[0,1500]", `"x" (29-Mar-2026 01:59:59.000) (total time: 1500ms):`, `---"a" 1500ms (03:00:00.500)`)
	f("seconds printed as 00, after a hidden step", "a[100,2400] b[2400,49000]",
		root(`"x"`, 49000), `---"a" 2300ms (00:52:00.400)`, `---"b" 46600ms (00:53:00.000)`)
}

func TestDamagedBlocks(t *testing.T) {
	const opening = `"x" (07-Apr-2026 00:52:12.000) (total time: 700ms):`
	const end = `[700.5ms] [700.5ms] END`
	assert.False(t, parse(t, opening, end).Incomplete)
	assert.True(t, parse(t, opening).Incomplete)
	assert.True(t, parse(t, opening, `---"a" 7`, end).Incomplete)
	assert.True(t, parse(t, opening, `["a" 700ms (00:52:12.000)`, end).Incomplete)
	assert.True(t, parse(t, opening, ` ---"a" 700ms (00:52:12.700)]`, end).Incomplete)
	assert.False(t, parse(t, `"x" (started: 2020-05-05 20:30:10.79 +0000 UTC m=+4) (total time: 1s):`).Incomplete, "END is optional up to 1.18")
	for _, text := range []string{`Trace[7]: "x" url:/a`, `Trace[7]: ` + end, `Trace[7]: ""x"" ` + opening[4:], `Trace[7]: ` + strings.Replace(opening, "07-Apr", "31-Apr", 1)} {
		_, ok := Parse(text)
		assert.False(t, ok, text)
	}
}

func TestFieldsThatImitateOthers(t *testing.T) {
	const uuid = "ef6d134a-4c51-4edb-8ac7-1c536d673d1c"
	const fake = "11111111-2222-3333-4444-555555555555"
	layouts := []string{
		"url user-agent client",
		"url user-agent client accept protocol",
		"url user-agent audit-id client accept protocol",
		"accept audit-id client protocol resource scope url user-agent verb",
		"accept audit-id client api-group api-version name subresource namespace protocol resource scope url user-agent verb",
	}
	for _, odd := range []Field{
		{"user-agent", "a,b:c,verb:DELETE,audit-id:fake"},
		{"user-agent", "x,audit-id:" + fake + ",client:6.6.6.6,url:/z"},
		{"user-agent", "x (01-Jan-2020 00:00:00.000) (total time: 1ms):"},
		{"user-agent", `Trace[1]: [1s] [1s] END unbalanced ) " ] (`},
		{"accept", "application/json, */*,audit-id:fake,client:x"},
		{"audit-id", "my id,with:odd chars"},
		{"name", "a,namespace:b"},
		{"url", "/a,b:c"},
		{"client", "::1"},
	} {
		for _, layout := range layouts {
			if layout == layouts[1] && odd.Key == "user-agent" && strings.Contains(odd.Value, "audit-id") {
				continue // 1.21 then prints exactly what 1.22 does.
			}
			var want Fields
			var printed []string
			for key := range strings.FieldsSeq(layout) {
				field := Field{key, map[string]string{"audit-id": uuid}[key]}
				if key == odd.Key {
					field = odd
				}
				want = append(want, field)
				printed = append(printed, key+":"+field.Value)
			}
			b := parse(t, `"Get" `+strings.Join(printed, ",")+" (07-Apr-2026 00:52:12.000) (total time: 700ms):")
			assert.Equal(t, want, b.Root.Fields)
			assert.False(t, b.Root.Ambiguous)
			assert.EqualValues(t, 700, b.Root.End.Milliseconds())
		}
	}
}

func TestFieldsOfOtherTraces(t *testing.T) {
	assert.Equal(t, Fields{{"len", "1"}, {"err", "a,b:c\nd"}}, splitFields("len:1,err:a,b:c\nd"))
	assert.Equal(t, Fields{{"resource", "apps/v1, Resource=x"}, {"UID", ""}}, splitFields("resource:apps/v1, Resource=x,UID:"))
	assert.Equal(t, Fields{{"accept", "a"}, {"new-key", "b"}, {"verb", "GET"}}, splitFields("accept:a,new-key:b,verb:GET"))
}

func TestOldNamesLoseTheirDetails(t *testing.T) {
	for name, want := range map[string]Node{
		"Get /api/v1/pods":                  {Name: "Get", Fields: Fields{{"url", "/api/v1/pods"}}},
		"GuaranteedUpdate etcd3: *core.Pod": {Name: "GuaranteedUpdate etcd3", Fields: Fields{{"type", "*core.Pod"}}},
		"cacher *core.Pod: List":            {Name: "cacher List", Fields: Fields{{"type", "*core.Pod"}}},
		"List etcd3: key=/pods, resourceVersion=, limit: 0, continue: ": {
			Name: "List etcd3", Fields: Fields{{"key", "/pods"}, {"resourceVersion", ""}, {"limit", "0"}, {"continue", ""}},
		},
	} {
		got := Node{Name: name}
		got.moveDetailsOutOfName()
		assert.Equal(t, want, got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("Trace[7]: \"x\" a:b (07-Apr-2026 00:52:12.000) (total time: 700ms):\nTrace[7]: [\"n\" 7ms (00:52:12.000)\nTrace[7]:  ---\"s\" 7ms (00:52:00.007)]\nTrace[7]: [700ms] [700ms] END")
	f.Add("Trace[7]: \"Get /x\" (started: 2020-05-05 20:30:10.79 +0000 UTC m=+4) (total time: 1s):\nTrace[7]: [1s] [2ms] done count:1")
	f.Add("Trace \"x\" (started 2017-07-12 09:20:11.2 +0200 CEST):\n[1ms] [1ms] a\n\"x\" [1s] [1s] END")
	f.Fuzz(func(t *testing.T, text string) {
		b, ok := Parse(text)
		if !ok {
			return
		}
		var check func(parent *Node)
		check = func(parent *Node) {
			for _, child := range parent.Children {
				require.True(t, parent.Start <= child.Start && child.Start <= child.End && child.End <= parent.End)
				check(child)
			}
		}
		check(&b.Root)
	})
}

func TestAStartIsReadAsTheTimePackageReadsIt(t *testing.T) {
	for start, want := range map[string]bool{
		"07-Apr-2026  00:52:12.103": true, "07-APR-2026 00:52:12.103": true, "07-Apr-2026 0:52:12.103": true, "07-Apr-2026 00:52:60.103": false,
	} {
		_, ok := Parse(`Trace[7]: "Get" (` + start + `) (total time: 600ms):`)
		assert.Equal(t, want, ok, start)
	}
}

func FuzzParseStart(f *testing.F) {
	for _, seed := range []string{"07-Apr-2026 00:52:12.103", "29-Feb-2024 23:59:59.999", "29-Feb-2023 00:00:00.000", "31-Dec-1999 00:00:00.000", "01-anF-2020 00:00:00.000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const layout = "02-Jan-2006 15:04:05.000"
		got, ok := parseStart(text)
		if want, err := time.Parse(layout, text); err == nil && want.Format(layout) == text {
			require.Equal(t, clock.Plausible(want), ok)
		}
		if ok {
			require.Equal(t, text, got.Format(layout))
		}
	})
}
