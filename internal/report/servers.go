package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/lifecycle"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

const (
	maxServers  = 1000
	maxVersions = 20
)

// Life is the starts and ends of the servers' processes.
type Life struct {
	Versions       []string   `json:"versions"`
	StartCount     int64      `json:"start_count"`
	Restarts       int64      `json:"restarts"`
	Crashes        int64      `json:"crashes"`
	Starts         []Start    `json:"starts"`
	FatalErrors    int64      `json:"fatal_errors"`
	LastFatalError FatalError `json:"last_fatal_error,omitzero"`
}

// Start is the start of a process.
type Start struct {
	Time    time.Time `json:"time,omitzero"`
	Version string    `json:"version"`
}

// FatalError is the message with which a process gave up.
type FatalError struct {
	Time    time.Time `json:"time,omitzero"`
	Message string    `json:"message"`
}

// server is one apiserver across its restarts, or one file if the log does not say whose it is.
type server struct {
	covered clock.Interval
	starts  int64
	// firstLaunch is the earliest time at which the first start that was seen can have logged.
	firstLaunch int64
	process     lifecycle.Process
}

type fatalError struct {
	at int64
	// order is at, or for a line with no time that of the entry before.
	order   int64
	message string
}

// servers finds versions, starts, crashes and fatal errors.
type servers struct {
	ignoresRequests
	byName      map[string]*server
	overflowed  bool
	versions    []string
	starts      []lifecycle.Process
	startCount  int64
	crashes     int64
	fatalErrors int64
	lastFatal   fatalError
}

func newServers() *servers {
	return &servers{byName: map[string]*server{}, versions: []string{}}
}

// of returns the server that wrote a file's entries of one origin.
func (s *servers) of(origin *envelope.Origin, path string) *server {
	name := cmp.Or(origin.Host+origin.Pod+origin.Instance, path)
	name = clip.Prefix(name, 4*clip.Long)
	if known := s.byName[name]; known != nil {
		return known
	}
	added := &server{}
	if len(s.byName) == maxServers {
		s.overflowed = true
	} else {
		s.byName[strings.Clone(name)] = added
	}
	return added
}

func (s *servers) addEntry(e *entry) {
	e.server.covered.Include(e.at)
	if e.Event == event.ServerVersion {
		s.addVersion(lifecycle.VersionOf(&e.Parsed))
	}
	switch e.server.process.Advance(&e.Parsed, e.at) {
	case lifecycle.Started:
		s.addStart(e.server, lifecycle.BeforeVersion)
	case lifecycle.StartedListening:
		s.addStart(e.server, lifecycle.BeforeListening)
	case lifecycle.Crashed:
		s.crashes++
	case lifecycle.Failed:
		s.addFatalError(e)
	default:
		// The other steps have no figure in the report.
	}
}

func (s *servers) addVersion(version string) {
	if version != "" && len(s.versions) < maxVersions && !slices.Contains(s.versions, version) {
		s.versions = append(s.versions, version)
	}
}

func (s *servers) addFatalError(e *entry) {
	order := cmp.Or(e.at, e.server.covered.End)
	if order >= s.lastFatal.order {
		s.lastFatal = fatalError{at: e.at, order: order, message: clip.Copy(e.example(), clip.Long)}
	}
	s.fatalErrors++
}

// addStart counts a server's new process, which can have been logging for as long as lead.
func (s *servers) addStart(from *server, lead time.Duration) {
	launch := from.process.At - int64(lead)
	if from.starts == 0 || launch < from.firstLaunch {
		from.firstLaunch = launch
	}
	from.starts++
	s.startCount++
	s.starts = append(s.starts, from.process)
	if len(s.starts) == 2*maxListed {
		s.keepLatestStarts()
	}
}

func (s *servers) keepLatestStarts() {
	slices.SortStableFunc(s.starts, func(a, b lifecycle.Process) int { return cmp.Compare(a.At, b.At) })
	s.starts = slices.Delete(s.starts, 0, max(len(s.starts)-maxListed, 0))
}

func (s *servers) fill(r *Report) {
	r.Life = Life{
		Versions:       s.versions,
		StartCount:     s.startCount,
		Crashes:        s.crashes,
		Starts:         []Start{},
		FatalErrors:    s.fatalErrors,
		LastFatalError: FatalError{clock.In(r.zone, s.lastFatal.at), s.lastFatal.message},
	}
	s.keepLatestStarts()
	for _, start := range s.starts {
		r.Starts = append(r.Starts, Start{clock.In(r.zone, start.At), start.Version})
	}
	for _, one := range s.byName {
		r.Restarts += one.restarts()
	}
	if s.overflowed {
		r.approximate("start_count", "restarts")
	}
}

// restarts counts the first start too, if an earlier process had logged before it.
func (s *server) restarts() int64 {
	if s.starts > 0 && s.covered.Start < s.firstLaunch {
		return s.starts
	}
	return max(s.starts-1, 0)
}
