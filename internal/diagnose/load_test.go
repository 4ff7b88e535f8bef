package diagnose_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
)

const scanner = serviceAccount + "scanner"

// fault is when things go wrong in a log of three minutes.
var fault = period{time.Minute, 100 * time.Second}

// shortLog returns three minutes of a cluster with some more streams.
func shortLog(more ...stream) cluster {
	return cluster{length: 3 * time.Minute, streams: append(ordinary(40), more...)}
}

func listStorm(during period) stream {
	return stream{user: scanner, verb: "list", uri: "/api/v1/secrets", perSecond: 20, takes: 3 * time.Second, during: during}
}

// only returns the one incident that a diagnosis must have.
func only(t *testing.T, diagnosis diagnose.Diagnosis, kind string) diagnose.Incident {
	t.Helper()
	require.Equal(t, []string{kind}, kindsOf(diagnosis.Incidents), "%+v", diagnosis)
	checkForm(t, diagnosis.Incidents[0])
	return diagnosis.Incidents[0]
}

func checkTimes(t *testing.T, incident diagnose.Incident, during period) {
	t.Helper()
	assert.WithinDuration(t, origin.Add(during.from), incident.Start, 3*time.Second)
	assert.WithinDuration(t, origin.Add(during.to), incident.End, 8*time.Second)
}

func TestAListStormNamesItsClient(t *testing.T) {
	c := shortLog(listStorm(fault))
	c.delay = slowsAll(fault, 800*millisecond)
	incident := only(t, c.diagnose(), "client.overload")
	checkTimes(t, incident, fault)
	assert.Equal(t, []string{scanner}, culpritsOf(incident))
	assert.Contains(t, incident.Summary, "lists of all secrets, with no limit or selector")
	assert.Contains(t, incident.FlowSchema, `name: "scanner"`)
	assert.Equal(t, serviceAccount+"busiest", incident.Affected[0].Name)
	assert.Equal(t, "kubelet", incident.Affected[1].Name)
	assert.Equal(t, 40, incident.Affected[1].Nodes)
}

func TestAStormOnAServerThatWasAlreadyLoaded(t *testing.T) {
	c := shortLog(listStorm(fault))
	c.tail = 0.04
	c.delay = func(at time.Duration, _ *stream) time.Duration {
		if fault.has(at) {
			return 700 * millisecond
		}
		return 200 * millisecond
	}
	incidents := c.diagnose().Incidents
	require.NotEmpty(t, incidents)
	assert.Equal(t, []string{scanner}, culpritsOf(incidents[0]))
}

func TestABriefSlowdownWithinTheLatencyObjectiveIsNoIncident(t *testing.T) {
	c := shortLog()
	c.delay = slowsAll(period{time.Minute, 70 * time.Second}, 700*millisecond)
	assert.Empty(t, c.diagnose().Incidents)

	c.delay = slowsAll(fault, 700*millisecond)
	only(t, c.diagnose(), "etcd.slow")
}

func TestAHerdOfKubeletsIsOneClient(t *testing.T) {
	herd := listStorm(fault)
	herd.user = "system:node:n%d"
	herd.senders = 200
	c := shortLog(herd)
	c.delay = slowsAll(fault, 800*millisecond)
	incident := only(t, c.diagnose(), "client.overload")
	assert.Equal(t, []string{"kubelet"}, culpritsOf(incident))
	assert.Regexp(t, `from (19\d|200) nodes`, incident.Summary)
	assert.Empty(t, incident.FlowSchema, "to confine the kubelets would make nodes unready")
}

func TestAFloodOfWritesNamesItsClient(t *testing.T) {
	c := shortLog(stream{user: scanner, verb: "create", uri: "/api/v1/namespaces/ops/events", perSecond: 400, during: fault})
	c.delay = slowsAll(fault, 800*millisecond)
	assert.Equal(t, []string{scanner}, culpritsOf(only(t, c.diagnose(), "client.overload")))
}

func TestNoClientIsBlamedForASlowEtcd(t *testing.T) {
	f := func(name string, more ...stream) {
		t.Run(name, func(t *testing.T) {
			c := shortLog(more...)
			c.delay = slowsAll(fault, 2*time.Second)
			incident := only(t, c.diagnose(), "etcd.slow")
			checkTimes(t, incident, fault)
			assert.Empty(t, incident.Culprits)
		})
	}
	f("the busiest client")
	f("a client that is always busy", stream{user: scanner, verb: "get", uri: "/api/v1/nodes/a", perSecond: 500})
	f("a client that always lists", stream{user: scanner, verb: "list", uri: "/api/v1/pods", perSecond: 10, takes: 400 * millisecond})
	f("a client that lists again because of the trouble", listStorm(period{fault.from + 10*time.Second, fault.to}))
	f("a client that pages with a long token", stream{
		user: scanner, verb: "list", uri: "/api/v1/pods?continue=" + strings.Repeat("x", 200) + "&limit=500", perSecond: 30, takes: 300 * millisecond,
	})
	f("a job that happens to start paging", stream{
		user: scanner, verb: "list", uri: "/api/v1/namespaces/a/pods?limit=500", perSecond: 30, takes: 500 * millisecond, during: fault,
	})
	f("a controller that starts at its rate limit", stream{user: scanner, verb: "get", uri: "/api/v1/nodes/a", perSecond: 50, during: fault})
}

func TestWhatIsNoIncident(t *testing.T) {
	f := func(name string, more ...stream) {
		t.Run(name, func(t *testing.T) {
			diagnosis := shortLog(more...).diagnose()
			assert.Empty(t, diagnosis.Incidents)
			assert.Contains(t, diagnosis.Verdict, "No incident")
		})
	}
	oneSecond := period{time.Minute, time.Minute + time.Second}
	f("a calm cluster")
	f("a lone slow request", stream{user: scanner, verb: "update", uri: "/api/v1/nodes/a", perSecond: 1, takes: 30 * time.Second, during: oneSecond})
	f("heavy lists that harm no one", listStorm(fault))
	f("a list that is always slow", stream{user: scanner, verb: "list", uri: "/api/v1/pods", perSecond: 0.2, takes: 15 * time.Second})
	f("404s for many objects", stream{user: scanner, verb: "get", uri: "/api/v1/namespaces/a/pods/p", objects: 5000, perSecond: 50, status: http.StatusNotFound})
	f("a 403 with back-off", stream{user: scanner, verb: "list", uri: "/api/v1/pods", perSecond: 0.5, status: http.StatusForbidden})
	f("a burst of conflicts", stream{user: scanner, verb: "update", uri: "/api/v1/nodes/a", perSecond: 30, status: http.StatusConflict, during: oneSecond})
	f("a burst of 429s", stream{user: scanner, verb: "get", uri: "/api/v1/nodes/a", perSecond: 30, status: http.StatusTooManyRequests, during: oneSecond})
	f("an application's errors behind the proxy", stream{user: scanner, verb: "get", uri: "/api/v1/namespaces/a/services/s/proxy/x", perSecond: 1, status: 500})
	f("the 403s of a large cluster's kubelets",
		stream{user: "system:node:n%d", senders: 2000, verb: "get", uri: "/api/v1/namespaces/a/pods/p", perSecond: 200},
		stream{user: "system:node:n%d", senders: 2000, verb: "get", uri: "/api/v1/namespaces/a/pods/p", perSecond: 8, status: http.StatusForbidden})
	f("a stale token", stream{verb: "get", uri: "/api/v1/nodes/a", perSecond: 0.05, status: http.StatusUnauthorized})
	f("a drain that waits for a pod", stream{
		user: scanner, verb: "create", uri: "/api/v1/namespaces/a/pods/p/eviction", perSecond: 0.2, status: http.StatusTooManyRequests, message: budgetMessage, during: fault,
	})
	f("an object whose name imitates an error", stream{
		user: scanner, verb: "get", uri: "/api/v1/nodes/a", perSecond: 1, status: http.StatusNotFound, message: `nodes "etcdserver: mvcc: database space exceeded" not found`,
	})
}

func TestABackupThatNoOneNoticesIsNoIncident(t *testing.T) {
	c := shortLog(stream{user: scanner, verb: "list", uri: "/api/v1/secrets?limit=500", perSecond: 5, takes: 450 * millisecond, during: fault})
	c.delay = slowsAll(fault, 55*millisecond)
	assert.Empty(t, c.diagnose().Incidents)
}

func TestGrowthThatIsTooLittleToBlameIsStillTold(t *testing.T) {
	c := shortLog(stream{user: scanner, verb: "create", uri: "/api/v1/namespaces/ops/events", perSecond: 50, during: fault})
	c.delay = slowsAll(fault, time.Second)
	assert.Contains(t, fmt.Sprint(only(t, c.diagnose(), "etcd.slow").Evidence), "against 0.0 before")
}

func TestOneSlowServerOfThreeIsNamed(t *testing.T) {
	c := cluster{length: 3 * time.Minute}
	for _, file := range []string{"logs/a.log", "logs/b.log", "logs/c.log"} {
		for _, s := range ordinary(10) {
			s.file = file
			c.streams = append(c.streams, s)
		}
	}
	c.delay = slowsAll(fault, time.Second)
	assert.NotContains(t, fmt.Sprint(c.diagnose().Incidents), "Only one server")

	c.delay = func(at time.Duration, s *stream) time.Duration {
		if s.file != "logs/b.log" {
			return 0
		}
		return slowsAll(fault, time.Second)(at, s)
	}
	assert.Contains(t, fmt.Sprint(c.diagnose().Incidents), "Only one server seems to suffer: they are in b.log")
}

func TestManyProcessesThatAreAllForbiddenAreOneLoop(t *testing.T) {
	herd := stream{user: scanner, senders: 100, verb: "list", uri: "/api/v1/pods", perSecond: 200, status: http.StatusForbidden, during: fault}
	assert.Equal(t, []string{scanner}, culpritsOf(only(t, shortLog(herd).diagnose(), "client.retry_loop")))

	herd.user = "system:node:n%d"
	assert.Contains(t, only(t, shortLog(herd).diagnose(), "client.retry_loop").Summary, "kubelet, on 100 nodes,")
}

func TestTheNextStepOfALoopFollowsItsMessage(t *testing.T) {
	for message, step := range map[string]string{
		`pods is forbidden: User "a" cannot create resource "pods"`:                                         "Grant the permission",
		`pods "p" is forbidden: exceeded quota: compute`:                                                    "ResourceQuota",
		`pods "p" is forbidden: unable to create new content in namespace a because it is being terminated`: "namespace",
		`pods "p" is forbidden: violates PodSecurity "restricted:latest"`:                                   "admission rule",
	} {
		loop := stream{user: scanner, verb: "create", uri: "/api/v1/namespaces/a/pods", perSecond: 10, status: http.StatusForbidden, message: message}
		assert.Contains(t, only(t, shortLog(loop).diagnose(), "client.retry_loop").NextStep, step)
	}
}

func TestALoopIsFoundAfterManySmallBursts(t *testing.T) {
	conflicts := stream{user: serviceAccount + "b", verb: "update", uri: "/api/v1/nodes/n", status: http.StatusConflict}
	c := cluster{length: 30 * time.Minute}
	for i := range 600 {
		burst := conflicts
		burst.uri += strconv.Itoa(i)
		burst.perSecond = 30
		burst.during = period{time.Duration(i) * time.Second, time.Duration(i+1) * time.Second}
		c.streams = append(c.streams, burst)
	}
	// These fill the signal again and again while the loop is still small.
	conflicts.objects = 100_000
	conflicts.perSecond = 200
	conflicts.during = period{19 * time.Minute, 22 * time.Minute}
	loop := stream{user: scanner, verb: "update", uri: "/api/v1/nodes/a", perSecond: 8, status: http.StatusConflict, during: period{20 * time.Minute, 21 * time.Minute}}
	c.streams = append(c.streams, conflicts, loop)
	checkTimes(t, only(t, c.diagnose(), "client.retry_loop"), loop.during)
}

func TestALogThatFallsSilentIsNotCalm(t *testing.T) {
	c := cluster{length: 12 * time.Minute}
	for _, during := range []period{{0, 2 * time.Minute}, {10 * time.Minute, 12 * time.Minute}} {
		c.streams = append(c.streams, stream{user: scanner, verb: "get", uri: "/api/v1/nodes/a", perSecond: 20, during: during})
	}
	verdict := c.diagnose().Verdict
	assert.NotContains(t, verdict, "calm")
	assert.Contains(t, verdict, "no request from 12:01:59 to 12:10:00")
}

const budgetMessage = "Cannot evict pod as it would violate the pod's disruption budget."

func TestWhatAnAuditLogAloneShows(t *testing.T) {
	f := func(kind string, s stream, culprits []string, inSummary string) {
		t.Run(kind+"/"+inSummary, func(t *testing.T) {
			s.verb = "update"
			s.during = period{time.Minute, 5 * time.Minute}
			c := shortLog(s)
			c.length = 6 * time.Minute
			incident := only(t, c.diagnose(), kind)
			checkTimes(t, incident, s.during)
			assert.Equal(t, culprits, culpritsOf(incident))
			assert.Contains(t, incident.Summary, inSummary)
		})
	}
	const job = "/apis/batch/v1/namespaces/a/jobs/j"
	failing := func(status int, message string) stream {
		return stream{user: scanner, uri: job, perSecond: 10, status: status, message: message}
	}
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity} {
		f("client.retry_loop", failing(status, "the reason"), []string{scanner}, http.StatusText(status)+" each time (the reason)")
	}
	f("authentication.failing", stream{uri: job, perSecond: 10, status: http.StatusUnauthorized}, []string{"program at 10.0.0.1"}, "401")
	f("apf.throttling", failing(http.StatusTooManyRequests, ""), nil, "Priority and fairness")
	f("watch_cache.unready", failing(http.StatusTooManyRequests, "storage is (re)initializing"), nil, "jobs.batch")
	f("eviction.blocked", stream{user: scanner, uri: "/api/v1/namespaces/a/pods/p/eviction", perSecond: 1, status: http.StatusTooManyRequests, message: budgetMessage},
		nil, "pod a/p")
	f("apiservice.unavailable", stream{user: scanner, uri: "/apis/metrics.k8s.io/v1beta1/pods", perSecond: 1, status: http.StatusServiceUnavailable},
		[]string{"metrics.k8s.io"}, "503")

	internal := func(message string) stream { return failing(http.StatusInternalServerError, message) }
	const webhook = `Internal error occurred: failed calling webhook "a.example.com": failed to call webhook: Post "https://a.ops.svc:443/?timeout=10s": `
	f("webhook.failing", internal(webhook+`no endpoints available for service "a"`), []string{"a.example.com"}, "no endpoints available")
	f("egress.failing", internal(webhook+"No agent available"), nil, "No agent available")
	f("clock.skew", internal(webhook+"x509: certificate has expired or is not yet valid: current time 2026-04-07T12:01:00Z is before 2026-04-08T00:00:00Z"),
		nil, "is before")
	f("etcd.quota", internal("etcdserver: mvcc: database space exceeded"), nil, "quota")
	f("etcd.leader", internal("etcdserver: leader changed"), nil, "leader changed")
	f("etcd.slow", internal("etcdserver: request timed out"), nil, "request timed out")
	f("etcd.unreachable", internal("rpc error: code = Unavailable desc = dial tcp 10.1.1.1:2379: connect: connection refused"), nil, "connection refused")
	f("datastore.slow", internal("rpc error: code = Unknown desc = database is locked"), nil, "database is locked")
	f("encryption.failing", internal(`Internal error occurred: unable to transform key "/registry/jobs/a/j": no matching prefix found`), nil, "no matching prefix")
	f("unexplained", internal("something new"), nil, "with the same error: something new")
}

func TestSlowWritesOfOneResourceSuggestAWebhook(t *testing.T) {
	c := shortLog()
	c.delay = func(at time.Duration, s *stream) time.Duration {
		if fault.has(at) && strings.Contains(s.uri, "deployments") {
			return 2 * time.Second
		}
		return 0
	}
	incident := only(t, c.diagnose(), "webhook.slow")
	assert.Contains(t, incident.Summary, "update deployments.apps")
	assert.Empty(t, incident.Culprits)
}

func TestHoursOfCalmGiveNoIncident(t *testing.T) {
	backup := stream{user: scanner, verb: "list", uri: "/api/v1/secrets", perSecond: 0.2, takes: 4 * time.Second, during: period{time.Hour, 70 * time.Minute}}
	for _, c := range []cluster{
		{length: 24 * time.Hour, streams: append(ordinary(10), backup), tail: 0.002},
		{length: 2 * time.Hour, streams: append(ordinary(200), backup), tail: 0.005},
	} {
		diagnosis := c.diagnose()
		assert.Empty(t, diagnosis.Incidents)
		assert.Contains(t, diagnosis.Verdict, "the logs are calm")
	}
}

func TestAFaultIsFoundInALongLog(t *testing.T) {
	f := func(name string, length time.Duration, perSecond float64) {
		t.Run(name, func(t *testing.T) {
			during := period{length / 3, length/3 + 40*time.Second}
			c := cluster{length: length, streams: append(ordinary(perSecond), listStorm(during)), tail: 0.001, delay: slowsAll(during, 600*millisecond)}
			diagnosis := c.diagnose()
			incident := only(t, diagnosis, "client.overload")
			checkTimes(t, incident, during)
			assert.Equal(t, []string{scanner}, culpritsOf(incident))
		})
	}
	f("three days", 72*time.Hour, 8)
	f("thousands of requests a second", 20*time.Minute, 3000)
}

func TestTheOrderOfRequestsChangesNoIncident(t *testing.T) {
	c := shortLog(listStorm(fault), stream{user: serviceAccount + "b", verb: "list", uri: "/api/v1/pods", perSecond: 10, status: http.StatusForbidden})
	c.delay = slowsAll(fault, 800*millisecond)
	forward := c.diagnose()
	require.Equal(t, []string{"client.overload", "client.retry_loop"}, kindsOf(forward.Incidents))
	c.backwards = true
	assert.Equal(t, forward, c.diagnose())
}

func TestMemoryIsBoundedHoweverManyClientsSuffer(t *testing.T) {
	liveBytes := func() int64 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	crowd := stream{user: "user-%d", senders: 50_000, verb: "update", uri: "/api/v1/nodes/a", perSecond: 40, takes: time.Second}
	refused := crowd
	refused.status = http.StatusForbidden
	before := liveBytes()
	diagnoser := cluster{length: time.Hour, streams: []stream{crowd, refused}}.run()
	assert.Less(t, liveBytes()-before, int64(16<<20))

	diagnosis := diagnoser.Diagnose(time.UTC)
	require.NotEmpty(t, diagnosis.Incidents)
	assert.True(t, diagnosis.Approximate)
	assert.InDelta(t, time.Hour.Seconds(), diagnosis.Incidents[0].End.Sub(diagnosis.Incidents[0].Start).Seconds(), 5)
}
