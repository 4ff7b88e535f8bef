package report

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/attr"
	"github.com/apiserverlog/apiserverlog/internal/describe"
)

const (
	eventVersion   = "apiserver.server.version"
	eventListening = "apiserver.server.listening"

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
	// starting says that a version was printed, so the next listener is no further start.
	starting bool
}

// servers finds versions, starts and crashes.
type servers struct {
	byName              map[string]*server
	overflowed          bool
	versions            []string
	starts              []startAt
	startCount, crashes int64
}

type startAt struct {
	at      int64
	version string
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

func (s *servers) add(from *server, r plog.LogRecord) {
	at := int64(r.Timestamp())
	switch r.EventName() {
	case attr.EventCrash:
		s.crashes++
	case eventVersion:
		version := keep(describe.TextOf(r.Attributes(), "apiserver.version"), shortText)
		if version != "" && version[0] != 'v' {
			version = "v" + version
		}
		if version != "" && len(s.versions) < maxVersions && !slices.Contains(s.versions, version) {
			s.versions = append(s.versions, version)
		}
		s.start(from, startAt{at, version}, beforeVersion)
		from.starting = true
	case eventListening:
		if !from.starting {
			s.start(from, startAt{at: at}, beforeListening)
		}
		from.starting = false
	}
}

func (s *servers) start(from *server, start startAt, lead time.Duration) {
	if launch := start.at - int64(lead); from.starts == 0 || launch < from.firstLaunch {
		from.firstLaunch = launch
	}
	from.starts++
	s.startCount++
	if s.starts = append(s.starts, start); len(s.starts) == 2*maxListed {
		s.keepLatestStarts()
	}
}

func (s *servers) keepLatestStarts() {
	slices.SortStableFunc(s.starts, func(a, b startAt) int { return cmp.Compare(a.at, b.at) })
	s.starts = slices.Delete(s.starts, 0, max(len(s.starts)-maxListed, 0))
}

func (s *servers) report(r *Report, zone *time.Location) {
	r.Versions, r.StartCount, r.Crashes, r.Starts = append([]string{}, s.versions...), s.startCount, s.crashes, []Start{}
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
