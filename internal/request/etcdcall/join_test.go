package etcdcall

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

const (
	settingsPath = "/api/v1/namespaces/shop/configmaps/settings"
	settingsKey  = "/registry/configmaps/shop/settings"
)

var (
	epoch    = time.Date(2026, 4, 7, 0, 0, 0, 0, time.UTC)
	defaults = Settings{Wait: DefaultWait, MaxWait: DefaultMaxWait, MaxHeld: DefaultMaxHeld}
)

// between takes milliseconds since epoch.
func between(start, end int) clock.Interval {
	return clock.Interval{Start: epoch.UnixNano() + int64(start)*1e6, End: epoch.UnixNano() + int64(end)*1e6}
}

func audited(auditID, verb, uri string, start, end int) *request.Part {
	target := apiurl.Parse(uri)
	return &request.Part{
		Kind: request.AuditEvent, AuditID: auditID, Verb: verb, Method: apiurl.Method(verb), Target: target,
		LongRunning: target.IsLongRunning(verb), Status: http.StatusOK, Finished: true, Interval: between(start, end),
	}
}

func get(auditID string, start, end int) *request.Part {
	return audited(auditID, "get", settingsPath, start, end)
}

func read(key string, start, end int) etcd.Call {
	return etcd.Call{Operation: etcd.OperationRange, Key: key, Interval: between(start, end), HasStats: true}
}

func write(key string, start, end int) etcd.Call {
	return etcd.Call{Operation: etcd.OperationTransaction, Key: key, Interval: between(start, end), HasStats: true}
}

func addParts(j *Join, from Source, parts ...*request.Part) {
	for _, part := range parts {
		if CanHoldCall(part) {
			_, root := part.IDs()
			j.AddPart(part, root, from)
		}
	}
}

// ownersOf returns the audit id of each call's request, or "".
func ownersOf(placed []Placed, parts ...*request.Part) []string {
	owners := make([]string, len(placed))
	for i := range placed {
		for _, part := range parts {
			if placed[i].Joined && placed[i].TraceID == id.FromAudit(part.AuditID) {
				owners[i] = part.AuditID
			}
		}
	}
	return owners
}

func owners(parts []*request.Part, calls ...etcd.Call) []string {
	j := NewJoin(defaults)
	addParts(j, Source{}, parts...)
	for _, call := range calls {
		j.AddCall(New(call, ""), Source{})
	}
	return ownersOf(j.Rest(), parts...)
}

func TestACallFitsTheRequestsThatCanMakeIt(t *testing.T) {
	f := func(verb, uri string, call etcd.Call, fits bool) {
		t.Helper()
		got := owners([]*request.Part{audited("a", verb, uri, 0, 1000)}, call)
		assert.Equal(t, fits, got[0] == "a", "%s %s: %+v", verb, uri, call)
	}
	one := func(key string) etcd.Call { return read(key, 1, 999) }
	all := func(key, end string) etcd.Call {
		call := one(key)
		call.RangeEnd = end
		return call
	}
	f("get", settingsPath, one(settingsKey), true)
	f("get", settingsPath, one("/kubernetes.io/configmaps/shop/settings"), true)
	f("get", settingsPath, one("/tenant-b/configmaps/shop/settings"), false)
	f("get", settingsPath, one("/registry/configmaps/shop/other"), false)
	f("get", settingsPath, one("/registry/configmaps/other/settings"), false)
	f("get", settingsPath, one("/registry/secrets/shop/settings"), false)
	f("get", settingsPath, write(settingsKey, 1, 999), false)
	f("get", settingsPath+"?resourceVersion=0", one(settingsKey), false)
	f("get", settingsPath, read(settingsKey, -50, 900), false)
	f("get", settingsPath, read(settingsKey, 100, 1050), false)

	f("get", "/api/v1/nodes/n1", one("/registry/minions/n1"), true)
	f("get", "/apis/metrics.k8s.io/v1beta1/nodes/n1", one("/registry/minions/n1"), false)
	f("get", "/api/v1/namespaces/shop", one("/registry/namespaces/shop"), true)
	f("get", "/api/v1/namespaces/shop/services/web", one("/registry/services/specs/shop/web"), true)
	f("get", "/api/v1/namespaces/shop/services/web", one("/registry/services/endpoints/shop/web"), false)
	f("get", "/apis/networking.k8s.io/v1/ingressclasses/c", one("/registry/ingressclasses/c"), true)
	f("get", "/apis/a.example.com/v1/namespaces/shop/pods/w", one("/registry/a.example.com/pods/shop/w"), true)
	f("get", "/apis/a.example.com/v1/namespaces/shop/pods/w", one("/registry/pods/shop/w"), false)
	f("get", "/api/v1/namespaces/shop/pods/w", one("/registry/a.example.com/pods/shop/w"), false)

	const pods = "/api/v1/namespaces/shop/pods"
	f("list", pods, one("/registry/pods"), true)
	f("list", pods, all("/registry/pods/shop/", "/registry/pods/shop0"), true)
	f("list", pods, all(`/registry/pods/shop/web\000`, "/registry/pods/shop0"), true)
	f("list", pods, all("/registry/pods/", "/registry/pods0"), false)
	f("list", pods, one("/registry/pods/shop/web"), false)
	count := all("/registry/pods/", "/registry/pods0")
	f("list", "/api/v1/pods", count, true)
	count.ReadsNoValues = true
	f("list", "/api/v1/pods", count, false)
	f("watch", pods+"?watch=1", one("/registry/pods"), true)
	f("watch", pods+"?watch=1&resourceVersion=7", one("/registry/pods"), false)

	put := write("/registry/pods/shop/web", 1, 999)
	f("patch", pods+"/web/status", put, true)
	f("create", pods+"/web/eviction", put, true)
	f("deletecollection", pods, put, true)
	f("create", pods, put, false)
	put.Creates = true
	f("create", pods, put, true)
}

func TestWhereTwoRequestsFitTheCallStaysApart(t *testing.T) {
	call := read(settingsKey, 500, 700)
	slow := get("slow", 0, 1000)
	assert.Equal(t, []string{"slow"}, owners([]*request.Part{slow}, call))
	assert.Equal(t, []string{""}, owners([]*request.Part{slow, get("other", 100, 900)}, call))
	assert.Equal(t, []string{""}, owners([]*request.Part{slow, get("fast", 499, 701)}, call))
	assert.Equal(t, []string{""}, owners([]*request.Part{slow, get("slow", 499, 701)}, call), "a repeated audit id")

	j := NewJoin(defaults)
	addParts(j, Source{}, slow)
	j.AddCounted(&request.Part{Verb: "get", Target: apiurl.Target{Resource: "configmaps"}, Interval: between(499, 701)}, Source{})
	j.AddCall(New(call, ""), Source{})
	assert.False(t, j.Rest()[0].Joined, "a request that was only counted")
}

func TestReadsThatPileUpAreToldApart(t *testing.T) {
	parts := []*request.Part{get("a", 0, 2003), get("b", 300, 2002), get("c", 600, 2001)}
	got := owners(parts, read(settingsKey, 601, 2000), read(settingsKey, 1, 2000), read(settingsKey, 301, 2000))
	assert.Equal(t, []string{"c", "a", "b"}, got)
}

func TestAMissingRequestKeepsTheCallsBesideItApart(t *testing.T) {
	got := owners([]*request.Part{get("a", 0, 2003)}, read(settingsKey, 1, 2000), read(settingsKey, 301, 2000))
	assert.Equal(t, []string{"", ""}, got)
}

func TestLatenciesRuleOutARequest(t *testing.T) {
	update := audited("update", "update", settingsPath, 0, 2000)
	update.Latencies = []audit.Latency{{Layer: "mutating-webhook", Duration: 1900 * time.Millisecond}}
	assert.Equal(t, []string{""}, owners([]*request.Part{update}, write(settingsKey, 500, 900)))

	slowReader := get("reader", 0, 2000)
	slowReader.Latencies = []audit.Latency{{Layer: "etcd", Duration: time.Millisecond}}
	assert.Equal(t, []string{"b"}, owners([]*request.Part{slowReader, get("b", 499, 901)}, read(settingsKey, 500, 900)))
}

func TestACallCanOutlastARequestThatTimedOut(t *testing.T) {
	timedOut := get("a", 0, 5000)
	timedOut.Status = http.StatusGatewayTimeout
	assert.Equal(t, []string{"a"}, owners([]*request.Part{timedOut}, read(settingsKey, 1, 7000)))
}

// Reads of one key wait for syncs that end every two seconds. Some are not audited, and etcd's clock can be off.
func TestNoCallJoinsAWrongRequest(t *testing.T) {
	for _, skew := range []int{0, -5, -40, -300, 5, 40, 300} {
		for _, missing := range []float64{0, 0.3} {
			random := rand.New(rand.NewPCG(1, 2))
			var parts []*request.Part
			var calls []etcd.Call
			for start := 0; start < 300_000; start += 10 + random.IntN(600) {
				end := (start+150)/2000*2000 + 2000
				if random.Float64() >= missing {
					parts = append(parts, get(fmt.Sprint(len(calls)), start, end+random.IntN(8)))
				}
				calls = append(calls, read(settingsKey, start+1+skew, end+skew))
			}
			joined := 0
			for i, owner := range owners(parts, calls...) {
				if owner != "" {
					joined++
					require.Equal(t, fmt.Sprint(i), owner, "skew %d ms, %v missing", skew, missing)
				}
			}
			if skew == 0 && missing == 0 {
				assert.Greater(t, joined, len(calls)*9/10)
			}
		}
	}
}

func TestClustersAreKeptApart(t *testing.T) {
	j := NewJoin(defaults)
	addParts(j, Source{Cluster: "east"}, get("a", 0, 1000))
	j.AddCall(New(read(settingsKey, 1, 999), ""), Source{Cluster: "west"})
	assert.False(t, j.Rest()[0].Joined)
}

func TestACallGoesOnlyUnderASpanThatWasSent(t *testing.T) {
	for _, sent := range []bool{false, true} {
		part := get("a", 0, 1000)
		_, root := part.IDs()
		j := NewJoin(defaults)
		addParts(j, Source{}, part)
		if sent {
			j.MarkSent(root, part.End)
		}
		j.AddCall(New(read(settingsKey, 1, 999), ""), Source{})
		placed := j.Rest()[0]
		assert.True(t, placed.Joined)
		assert.Equal(t, sent, placed.HasParent())
	}
}

func TestACallWaitsForARequestThatIsLoggedLater(t *testing.T) {
	at := func(seconds int) Source { return Source{Arrived: epoch.Add(time.Duration(seconds) * time.Second)} }
	filled := get("filled", 0, 1000)
	first := audited("first", "update", settingsPath+"-2", 0, 1000)
	second := audited("second", "update", settingsPath+"-2", 400, 40_000)
	late := audited("late", "delete", settingsPath+"-3", 0, 50_000)
	j := NewJoin(defaults)
	j.AddCall(New(read(settingsKey, 1, 999), ""), at(1))
	j.AddCall(New(write(settingsKey+"-2", 500, 900), ""), at(1))
	j.AddCall(New(write(settingsKey+"-3", 1, 900), ""), at(1))
	addParts(j, at(2), filled, first)

	assert.Empty(t, j.Due(at(10).Arrived))
	assert.Equal(t, []string{"filled"}, ownersOf(j.Due(at(11).Arrived), filled, first))
	addParts(j, at(50), second, late)
	assert.Empty(t, j.Due(at(70).Arrived))
	assert.Equal(t, []string{"", "late"}, ownersOf(j.Due(at(71).Arrived), first, second, late))
	assert.Empty(t, j.Due(at(200).Arrived))
	assert.Empty(t, j.calls)
	assert.Empty(t, j.parts)
	assert.Empty(t, j.bySpan)
}

func TestALongLogIsJoinedInBoundedMemory(t *testing.T) {
	const requests = 2000
	j := NewJoin(Settings{Wait: DefaultWait, MaxWait: DefaultMaxWait, MaxHeld: 100})
	var parts []*request.Part
	var placed []Placed
	for i := range requests {
		parts = append(parts, get(fmt.Sprint(i), 1000*i, 1000*i+600))
		j.AddCall(New(read(settingsKey, 1000*i+1, 1000*i+599), ""), Source{})
		addParts(j, Source{}, parts[i])
		placed = append(placed, j.MakeRoom()...)
		require.LessOrEqual(t, max(len(j.calls), len(j.parts), len(j.bySpan)), 100)
	}
	placed = append(placed, j.Rest()...)
	require.Len(t, placed, requests)
	for i := range placed {
		require.Equal(t, id.FromAudit(parts[i].AuditID), placed[i].TraceID)
	}
}

func TestARequestThatWasDroppedStillCountsAsASecond(t *testing.T) {
	j := NewJoin(Settings{Wait: DefaultWait, MaxWait: DefaultMaxWait, MaxHeld: 4})
	addParts(j, Source{}, get("dropped", 499, 701))
	for i := range 3 {
		addParts(j, Source{}, audited("other", "get", settingsPath+"-2", 500, 702+i))
	}
	addParts(j, Source{}, get("kept", 0, 1000))
	assert.Empty(t, j.MakeRoom())
	j.AddCall(New(read(settingsKey, 500, 700), ""), Source{})
	assert.False(t, j.Rest()[0].Joined)
}

func TestTheTwoLinesOfACallAreOne(t *testing.T) {
	trace := func(number int64, start, end int) etcd.Call {
		return etcd.Call{Operation: etcd.OperationTransaction, Interval: between(start, end), HasTrace: true, Number: number}
	}
	lines := []etcd.Call{trace(1, 1, 900), trace(2, 21, 900), trace(3, 700, 900), write("/b", 20, 901), write("/a", 0, 901)}
	for range 2 {
		j := NewJoin(defaults)
		// A batch that is sent again adds nothing.
		for _, line := range slices.Concat(lines, lines) {
			j.AddCall(New(line, "member"), Source{})
		}
		keys := map[int64]string{}
		placed := j.Rest()
		for _, call := range placed {
			keys[call.Number] = call.Key
			if call.Key == "/a" {
				assert.Equal(t, New(write("/a", 0, 901), "").SpanID, call.SpanID)
			}
		}
		assert.Len(t, placed, 3)
		assert.Equal(t, map[int64]string{1: "/a", 2: "/b", 3: ""}, keys)
		slices.Reverse(lines)
	}
}
