package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/lifecycle"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	maxServers = 1000
	maxStarts  = 1000
	// afterStart is how long things take to come up.
	afterStart = time.Minute
	// fatalGap is how far apart the exits of one crash loop can lie. The kubelet waits up to five minutes.
	fatalGap = 6 * time.Minute
	// troubleLead is how long before the end of a process an error can have led to it.
	troubleLead = 90 * time.Second
)

// servers follows the life of each apiserver: its starts, its shutdowns and its deaths.
type servers struct {
	logs   map[logKey]*serverLog
	starts []start
	// nextID numbers the logs.
	nextID int
	// fatal holds the fatal errors and the crashes, and unaccepted the connections that a server could not accept.
	// Their subject is the id of a log, or "" if that log was already known to be an apiserver's.
	fatal      *signal
	unaccepted *signal
}

// logKey names one server's entries in one file. Files come in any order, so they are chained only at the end.
type logKey struct{ host, file string }

// runState is what a log has last shown of a process.
type runState uint8

const (
	// unknownState is that of a log which has shown none of the others yet.
	unknownState runState = iota
	startingState
	runningState
	stoppingState
	failedState
)

// run is what a log has shown of one process.
type run struct {
	state runState
	// address is the one that the process chose for itself, if the log has its start.
	address string
	// lastAt is the time of its latest entry.
	lastAt int64
	// failedCheck is the latest health check that it failed while it ran.
	failedCheck timedText
	// lastError is its latest error before it began to stop.
	lastError timedText
}

type timedText struct {
	at   int64
	text string
}

// serverLog is the entries of one logKey.
type serverLog struct {
	logKey
	id      string
	covered clock.Interval
	// isAPIServers says that a label or an entry has shown whose log this is.
	isAPIServers bool
	hasStart     bool
	process      lifecycle.Process
	run          run
	// lastBeforePause is the time of the entry before the latest pause. The lines that a start prints before its version have none.
	lastBeforePause int64
	// nextAddress is printed just before the version. firstAddress is that of the log's first start.
	nextAddress  string
	firstAddress string
}

// start is a process that printed its version, and what its log had shown of the one before.
type start struct {
	log     *serverLog
	at      int64
	place   request.Place
	role    Role
	address string
	before  run
	// isFirst says that the process before it started in another file, if in any.
	isFirst bool
}

func newServers(all *signals) *servers {
	return &servers{logs: map[logKey]*serverLog{}, fatal: all.add(fatalGap), unaccepted: all.add(time.Minute)}
}

func (s *servers) logOf(e *Entry) *serverLog {
	key := logKey{host: clip.Prefix(e.Host, 4*clip.Long), file: e.Place.File}
	if known := s.logs[key]; known != nil {
		return known
	}
	key.host = strings.Clone(key.host)
	added := &serverLog{logKey: key, id: strconv.Itoa(s.nextID)}
	if len(s.logs) < maxServers {
		s.nextID++
		s.logs[key] = added
	}
	return added
}

// subject is what the log's occurrences are filed under.
func (l *serverLog) subject() string {
	if l.isAPIServers {
		return ""
	}
	return l.id
}

func (s *servers) addEntry(e *Entry) {
	if e.Role == Other || e.Audit != nil || e.isEtcds() {
		return
	}
	log := s.logOf(e)
	log.isAPIServers = log.isAPIServers || !e.IsUnlabelled || showsAPIServer(e)
	switch log.process.Advance(e.Parsed, e.At) {
	case lifecycle.Started:
		s.addStart(log, e)
	case lifecycle.Listening, lifecycle.StartedListening:
		log.run.state = runningState
		log.hasStart = true
	case lifecycle.ShuttingDown:
		log.run.stop()
	case lifecycle.Crashed, lifecycle.Failed:
		s.addFatal(log, e)
	case lifecycle.RefusedFlags:
		log.run = run{state: startingState, lastAt: log.run.lastAt}
		s.addFatal(log, e)
	case lifecycle.None:
		s.addOther(log, e)
	}
	if e.At-log.run.lastAt > int64(time.Second) {
		log.lastBeforePause = log.run.lastAt
	}
	log.run.lastAt = max(log.run.lastAt, e.At)
	log.covered.Include(e.At)
}

// stop ignores a shutdown that a start logs: it is the end of the process before, printed late.
func (r *run) stop() {
	if r.state == unknownState || r.state == runningState {
		r.state = stoppingState
	}
}

func (s *servers) addOther(log *serverLog, e *Entry) {
	switch e.Event {
	case event.ServerAddressChosen:
		log.nextAddress = clip.Copy(strings.Join(e.Detail("apiserver.addresses").List, ","), clip.Short)
	case event.ServerAcceptFailed:
		text, _, _ := strings.Cut(e.Message, "; retrying in ")
		s.unaccepted.add(log.subject(), occurrence{Interval: clock.Interval{Start: e.At, End: e.At}, source: e.Event, text: text, place: e.Place})
	}
	log.run.see(e)
}

func (r *run) see(e *Entry) {
	onlyRunningServersLogIt := e.Block != nil || e.HTTP != nil || e.Severity >= format.Error
	if r.state == unknownState && onlyRunningServersLogIt {
		r.state = runningState
	}
	if r.state == stoppingState || r.state == failedState {
		return
	}
	if e.Event == event.HealthCheckFailed {
		if check := failedCheckIn(e.Message); check != "" {
			r.failedCheck = timedText{e.At, check}
		}
	} else if e.Severity >= format.Warn && e.Detail(attr.ErrorType).Text != "" {
		r.lastError = timedText{e.At, clip.Ends(errorTextOf(e.Parsed), maxExample)}
	}
}

// failedCheckIn returns the first check such as "[-]etcd failed: why" that does not fail in every start or shutdown.
func failedCheckIn(message string) string {
	for _, check := range strings.Split(clip.Prefix(message, maxErrorText), "[-]")[1:] {
		check, _, _ = strings.Cut(check, "\n")
		name, _, _ := strings.Cut(check, " ")
		isRoutine := strings.HasPrefix(name, "poststarthook/") || name == "shutdown" || name == "informer-sync" || name == "autoregister-completion"
		if !isRoutine {
			return clip.Copy(strings.TrimSpace(check), clip.Long)
		}
	}
	return ""
}

func (s *servers) addFatal(log *serverLog, e *Entry) {
	text, _, _ := strings.Cut(errorTextOf(e.Parsed), "\ngoroutine ")
	if isClientsExit(text) {
		return
	}
	log.isAPIServers = log.isAPIServers || isAPIServersExit(e, text)
	// A crash prints no time, so it is placed at the entry before it.
	at := cmp.Or(e.At, log.run.lastAt)
	o := occurrence{Interval: clock.Interval{Start: at, End: at}, source: "exit", text: strings.TrimSpace(text), place: e.Place}
	if log.run.state == startingState {
		o.label = event.Reason(log.run.lastError.text)
	}
	// One exit can print both a fatal error and a crash, and a shutdown can end in either.
	if log.run.state == stoppingState || log.run.state == failedState {
		return
	}
	s.fatal.add(log.subject(), o)
	log.run.state = failedState
}

func (s *servers) addStart(log *serverLog, e *Entry) {
	before := log.run
	if e.At-before.lastAt <= int64(time.Second) {
		before.lastAt = log.lastBeforePause
	}
	if log.run.lastAt > e.At {
		before = run{state: startingState} // The log has gone back in time, so what came before is not known.
	}
	if len(s.starts) < maxStarts && e.At > 0 {
		s.starts = append(s.starts, start{
			log: log, at: e.At, place: e.Place, role: e.Role, address: log.nextAddress, before: before, isFirst: !log.hasStart,
		})
	}
	log.run = run{state: startingState, address: log.nextAddress, lastAt: log.run.lastAt}
	log.firstAddress = cmp.Or(log.firstAddress, log.nextAddress)
	log.nextAddress = ""
	log.hasStart = true
}

// ofAPIServers returns a signal's episodes without those of other programs, and with those that lie close together as one.
func (s *servers) ofAPIServers(from *signal) (merged []*episode) {
	believed := map[string]bool{"": true}
	for _, log := range s.logs {
		believed[log.id] = log.isAPIServers
	}
	for _, e := range from.episodes() {
		if !believed[e.subject] {
			continue
		}
		if len(merged) == 0 || !merged[len(merged)-1].Overlaps(e.Interval, from.gap) {
			merged = append(merged, newEpisode(""))
		}
		merged[len(merged)-1].merge(e)
	}
	return merged
}

// isPassingAtStart reports whether something came and went while a server was starting, and the start then succeeded.
func (s *servers) isPassingAtStart(during clock.Interval) bool {
	isAtStart := slices.ContainsFunc(s.starts, func(one start) bool {
		return during.Start >= one.at-int64(lifecycle.BeforeVersion) && during.End <= one.at+int64(afterStart)
	})
	return isAtStart && !slices.ContainsFunc(s.ofAPIServers(s.fatal), func(e *episode) bool { return e.Overlaps(during, afterStart) })
}
