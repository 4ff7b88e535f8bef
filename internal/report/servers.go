package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
)

const (
	eventVersion     = "apiserver.server.version"
	eventListening   = "apiserver.server.listening"
	eventStartFailed = "apiserver.server.start_failed"

	maxServers  = 1000
	maxVersions = 20

	// How long a process can have logged before it prints its version, and before it listens.
	beforeVersion   = time.Minute
	beforeListening = 10 * time.Minute
)

// server is one apiserver across its restarts, or one file if the log does not say whose it is.
type server struct {
	covered interval
	starts  int64
	// firstLaunch is the earliest time at which the first start seen can have logged.
	firstLaunch int64
	process     process
}

// process is one start of a server.
type process struct {
	at, pid, port int64
	version       string
	// line is the source line that printed the version.
	line int64
	// starting says that a version was printed, so the next listener is no further start.
	starting bool
}

func processOf(r plog.LogRecord) process {
	return process{at: int64(r.Timestamp()), pid: describe.IntOf(r.Attributes(), attr.PID), line: describe.IntOf(r.Attributes(), attr.CodeLine)}
}

// servers finds versions, starts, crashes and fatal errors.
type servers struct {
	byName              map[string]*server
	overflowed          bool
	versions            []string
	starts              []process
	startCount, crashes int64
	fatalErrors         int64
	lastFatal           fatal
}

type fatal struct {
	// order is at, or for a line with no time that of the entry before.
	order, at int64
	message   string
}

func (s *servers) of(resource pcommon.Map) *server {
	name := describe.TextOf(resource, attr.HostName) + describe.TextOf(resource, attr.PodName) + describe.TextOf(resource, attr.ServiceInstance)
	name = prefix(cmp.Or(name, describe.TextOf(resource, attr.FilePath)), 4*longText)
	if known := s.byName[name]; known != nil {
		return known
	}
	added := &server{}
	if len(s.byName) == maxServers {
		s.overflowed = true
		return added
	}
	if s.byName == nil {
		s.byName = map[string]*server{}
	}
	s.byName[keep(name, len(name))] = added
	return added
}

func (s *servers) addVersion(from *server, r plog.LogRecord) {
	version := keep(describe.TextOf(r.Attributes(), "apiserver.version"), shortText)
	if version != "" && len(s.versions) < maxVersions && !slices.Contains(s.versions, version) {
		s.versions = append(s.versions, version)
	}
	next, last := processOf(r), from.process
	next.version, next.starting = version, true
	// k3s and MicroK8s run several components in one process, and each can print the version.
	if next.pid == last.pid && version == last.version && next.line != last.line && time.Duration(next.at-last.at).Abs() < beforeListening {
		return
	}
	s.start(from, next, beforeVersion)
}

func (s *servers) addListener(from *server, r plog.LogRecord) {
	next, last := processOf(r), &from.process
	next.port = describe.IntOf(r.Attributes(), attr.ServerPort)
	switch {
	case last.starting:
		last.starting, last.port = false, next.port
	case last.port == 0 || next.port == last.port || next.pid != last.pid: // Else it is another component's port.
		s.start(from, next, beforeListening)
	}
}

// endsStart reports whether a record is the bare line with which an old version refuses to start.
func (s *server) endsStart(r plog.LogRecord) bool {
	return s.process.starting && r.SeverityNumber() == plog.SeverityNumberUnspecified && strings.HasPrefix(r.Body().Str(), "Error: ")
}

func (s *servers) addFatal(from *server, r plog.LogRecord) {
	at := int64(r.Timestamp())
	if order := cmp.Or(at, from.covered.end); order >= s.lastFatal.order {
		s.lastFatal = fatal{order, at, keep(example(r), longText)}
	}
	s.fatalErrors++
	from.process.starting = false
}

func (s *servers) start(from *server, next process, lead time.Duration) {
	if launch := next.at - int64(lead); from.starts == 0 || launch < from.firstLaunch {
		from.firstLaunch = launch
	}
	from.process = next
	from.starts++
	s.startCount++
	if s.starts = append(s.starts, next); len(s.starts) == 2*maxListed {
		s.keepLatestStarts()
	}
}

func (s *servers) keepLatestStarts() {
	slices.SortStableFunc(s.starts, func(a, b process) int { return cmp.Compare(a.at, b.at) })
	s.starts = slices.Delete(s.starts, 0, max(len(s.starts)-maxListed, 0))
}

func (s *servers) report(r *Report, zone *time.Location) {
	r.Versions, r.StartCount, r.Crashes, r.Starts = append([]string{}, s.versions...), s.startCount, s.crashes, []Start{}
	r.FatalErrors, r.LastFatalError = s.fatalErrors, FatalError{timeIn(zone, s.lastFatal.at), s.lastFatal.message}
	s.keepLatestStarts()
	for _, start := range s.starts {
		r.Starts = append(r.Starts, Start{timeIn(zone, start.at), start.version})
	}
	for _, one := range s.byName {
		r.Restarts += max(one.starts-1, 0)
		if one.starts > 0 && one.covered.start < one.firstLaunch {
			r.Restarts++
		}
	}
	r.approximate(s.overflowed, "start_count", "restarts")
}
