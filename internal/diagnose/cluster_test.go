package diagnose_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// cluster simulates the requests of an audit log. It writes no text, so that a test can afford millions of them.
type cluster struct {
	length  time.Duration
	streams []stream
	// delay returns the time that a fault adds to a request.
	delay func(at time.Duration, s *stream) time.Duration
	// tail is the share of requests that are slow for no reason, as some are on every server.
	tail float64
	// backwards goes through the seconds from the last to the first.
	backwards bool
}

// stream is one call that one client makes at a steady rate.
type stream struct {
	// user has a %d if each sender has a name of its own.
	user      string
	senders   int
	verb      string
	uri       string
	perSecond float64
	takes     time.Duration
	status    int
	message   string
	// objects is the number of objects that the stream goes through, by adding a number to the URI's.
	objects int
	// A stream with no times runs all the time.
	during period
	// file is the audit log that it is in, if there are several.
	file string
}

type period struct{ from, to time.Duration }

func (p period) has(at time.Duration) bool { return at >= p.from && at < p.to }

const (
	serviceAccount = "system:serviceaccount:ops:"
	millisecond    = time.Millisecond
)

// ordinary returns what a healthy cluster asks for, scaled to a number of requests a second.
func ordinary(perSecond float64) []stream {
	const controllers = "system:kube-controller-manager"
	streams := []stream{
		{user: "system:node:n%d", senders: 40, verb: "update", uri: "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n", objects: 40, perSecond: 0.2},
		{user: "system:node:n%d", senders: 40, verb: "patch", uri: "/api/v1/namespaces/shop/pods/p/status", perSecond: 0.08},
		{user: "system:node:n%d", senders: 40, verb: "get", uri: "/api/v1/namespaces/shop/secrets/gone", objects: 500, status: http.StatusNotFound, perSecond: 0.05},
		{user: controllers, verb: "update", uri: "/apis/apps/v1/namespaces/shop/deployments/d", objects: 300, perSecond: 0.1},
		{user: controllers, verb: "update", uri: "/apis/apps/v1/namespaces/shop/replicasets/r", objects: 300, status: http.StatusConflict, perSecond: 0.02},
		{user: "system:kube-scheduler", verb: "create", uri: "/api/v1/namespaces/shop/events", perSecond: 0.05},
		{user: serviceAccount + "busiest", verb: "get", uri: "/api/v1/namespaces/shop/configmaps/settings", perSecond: 0.45},
		{user: serviceAccount + "dashboard", verb: "list", uri: "/api/v1/pods?limit=500", takes: 30 * millisecond, perSecond: 0.05},
	}
	for i := range streams {
		streams[i].perSecond *= perSecond
	}
	return streams
}

// slowsAll returns a delay that holds up every request during a period.
func slowsAll(during period, by time.Duration) func(time.Duration, *stream) time.Duration {
	return func(at time.Duration, _ *stream) time.Duration {
		if during.has(at) {
			return by
		}
		return 0
	}
}

// feed hands a Diagnoser the requests that a Joiner settles, as the report does.
type feed struct{ diagnoser *diagnose.Diagnoser }

func (f feed) Joined(_ *request.Request, part *request.Part, _ []request.Span) {
	f.diagnoser.Expect(part.Interval)
}
func (feed) Merged(_, _ *request.Request) {}
func (f feed) Settled(r *request.Request) { f.diagnoser.AddRequest(r) }

func (c cluster) diagnose() diagnose.Diagnosis { return c.run().Diagnose(time.UTC) }

func (c cluster) run() *diagnose.Diagnoser {
	diagnoser := diagnose.New()
	joiner := request.NewJoiner(feed{diagnoser})
	var senders []sender
	for i := range c.streams {
		senders = append(senders, newSender(&c.streams[i]))
	}
	entry := diagnose.Entry{Parsed: &format.Parsed{Form: format.FormAudit, Audit: &audit.Event{}}, Role: diagnose.APIServer}
	for elapsed := time.Duration(0); elapsed < c.length; elapsed += time.Second {
		second := elapsed
		if c.backwards {
			second = c.length - time.Second - elapsed
		}
		// Each second has its own random numbers, so that it is the same in either direction.
		random := rand.New(rand.NewPCG(1, uint64(second)))
		for i := range senders {
			for range senders[i].countIn(second, random) {
				part := c.partOf(&senders[i], second, random)
				entry.At = part.End
				diagnoser.AddEntry(&entry)
				joiner.Add(&part)
			}
		}
	}
	joiner.Finish()
	return diagnoser
}

// sender holds a stream's names, so that they are not made again for each request.
type sender struct {
	*stream
	users     []string
	addresses []string
	targets   []apiurl.Target
}

func newSender(s *stream) sender {
	made := sender{stream: s}
	for i := range max(s.senders, 1) {
		user := s.user
		if strings.Contains(user, "%d") {
			user = fmt.Sprintf(user, i)
		}
		made.users = append(made.users, user)
		made.addresses = append(made.addresses, fmt.Sprintf("10.0.%d.%d", i/250, 1+i%250))
	}
	for i := range s.objects {
		made.targets = append(made.targets, apiurl.Parse(fmt.Sprint(s.uri, i)))
	}
	if s.objects == 0 {
		made.targets = append(made.targets, apiurl.Parse(s.uri))
	}
	return made
}

func (s *sender) countIn(second time.Duration, random *rand.Rand) int {
	if s.during != (period{}) && !s.during.has(second) {
		return 0
	}
	return int(s.perSecond + random.Float64())
}

func (c cluster) partOf(s *sender, second time.Duration, random *rand.Rand) request.Part {
	at := second + time.Duration(random.Int64N(int64(time.Second)))
	length := cmp.Or(s.takes, 4*millisecond)
	if c.delay != nil {
		length += c.delay(at, s.stream)
	}
	if random.Float64() < c.tail {
		length += time.Second
	}
	length = time.Duration(float64(length) * (0.7 + 0.6*random.Float64()))
	who := random.IntN(len(s.users))
	start := origin.Add(at).UnixNano()
	part := request.Part{
		Kind:          request.AuditEvent,
		Verb:          s.verb,
		Target:        s.targets[random.IntN(len(s.targets))],
		User:          s.users[who],
		UserAgent:     "program/v1",
		Address:       s.addresses[who],
		Status:        cmp.Or(s.status, http.StatusOK),
		StatusMessage: s.message,
		Finished:      true,
		Interval:      clock.Interval{Start: start, End: start + int64(length)},
	}
	part.Place = request.Place{File: s.file}
	if part.IsNotable(request.Slow) {
		part.AuditID = fmt.Sprintf("%08x-0000-4000-8000-%012x", random.Uint32(), random.Uint32())
	}
	return part
}
