package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	maxServers = 1000
	maxStarts  = 1000
	// A server logs for up to beforeStart before it prints its version, and things come up for afterStart.
	beforeStart = time.Minute
	afterStart  = time.Minute
	// fatalGap is how far apart the exits of one crash loop can lie. The kubelet waits up to five minutes.
	fatalGap = 6 * time.Minute
)

// servers follows the life of each apiserver: its starts, its shutdowns and its deaths.
type servers struct {
	byName map[string]*server
	starts []int64
	// fatal holds the fatal errors and the crashes, and killed the starts that no exit came before.
	fatal  *signal
	killed *signal
}

// server is what an apiserver's log has shown since its last start.
type server struct {
	// lastAt is the time of the latest entry, and lastBeforePause that of the one before the latest pause.
	lastAt          int64
	lastBeforePause int64
	starting        bool
	listening       bool
	exiting         bool
	// hasRun says that it has logged what only a running server does.
	hasRun bool
	// lastError is the latest error, which is often why a start then fails.
	lastError string
}

func newServers() *servers {
	return &servers{byName: map[string]*server{}, fatal: newSignal(fatalGap), killed: newSignal(fatalGap)}
}

func (s *servers) of(name string) *server {
	name = clip.Prefix(name, 4*clip.Long)
	one := s.byName[name]
	if one == nil {
		one = &server{}
		if len(s.byName) < maxServers {
			s.byName[strings.Clone(name)] = one
		}
	}
	return one
}

func (s *servers) addEntry(e *Entry) {
	if e.Role == Other || e.Audit != nil || e.isEtcds() {
		return
	}
	one := s.of(e.server())
	switch {
	case e.Event == event.ServerVersion:
		s.addStart(one, e)
	case e.Event == event.ServerListening:
		one.starting = false
		one.listening = true
	case isShutdown(e.Event):
		one.exiting = one.exiting || !one.starting
	case isFatal(e, one):
		s.addFatal(one, e)
	case e.Block != nil, e.HTTP != nil, e.Severity >= format.Error:
		one.hasRun = one.hasRun || !one.starting
	}
	one.see(e)
}

// see notes an entry's time. The lines that a start prints before its version follow each other within moments.
func (s *server) see(e *Entry) {
	if e.At-s.lastAt > int64(time.Second) {
		s.lastBeforePause = s.lastAt
	}
	s.lastAt = max(s.lastAt, e.At)
	if s.starting && e.Severity >= format.Warn && e.Detail(attr.ErrorType).Text != "" {
		s.lastError = clip.Ends(errorTextOf(e.Parsed), maxExample)
	}
}

func isShutdown(name string) bool {
	switch name {
	case event.ServerShutdownPhase, event.ServerExiting, event.ServerStoppedListening, event.ControllerStopped:
		return true
	}
	return false
}

func isFatal(e *Entry, one *server) bool {
	if e.Event == event.ServerStartFailed || e.Severity >= format.Fatal {
		return true
	}
	// An old version refuses to start with a bare line.
	return one.starting && e.Severity == format.NoSeverity && strings.HasPrefix(e.Message, "Error: ")
}

func (s *servers) addFatal(one *server, e *Entry) {
	// A crash prints no time, so it is placed at the entry before it.
	at := cmp.Or(e.At, one.lastAt)
	text, _, _ := strings.Cut(errorTextOf(e.Parsed), "\ngoroutine ")
	o := occurrence{Interval: clock.Interval{Start: at, End: at}, source: "exit", text: strings.TrimSpace(text), place: e.Place}
	if one.starting {
		o.label = event.Reason(one.lastError)
	}
	// One exit can print both a fatal error and a crash.
	if !one.exiting || one.starting {
		s.fatal.add("", o)
	}
	one.starting = false
	one.exiting = true
}

func (s *servers) addStart(one *server, e *Entry) {
	if len(s.starts) < maxStarts && e.At > 0 {
		s.starts = append(s.starts, e.At)
	}
	lastSeen := one.lastAt
	if e.At-lastSeen <= int64(time.Second) {
		lastSeen = one.lastBeforePause
	}
	wasRunning := one.listening || one.hasRun
	// A program that embeds the apiserver prints several versions, and often stops without a word.
	if e.Role == APIServer && wasRunning && !one.exiting && lastSeen > 0 && one.lastAt <= e.At {
		s.killed.add("", occurrence{
			Interval: clock.Interval{Start: e.At, End: e.At}, length: time.Duration(e.At - lastSeen), source: "start", text: e.Message, place: e.Place,
		})
	}
	*one = server{lastAt: one.lastAt, starting: true}
}

// isPassingAtStart reports whether something came and went while a server was starting, and the start then succeeded.
func (s *servers) isPassingAtStart(during clock.Interval) bool {
	if len(s.fatal.overlapping(during, afterStart)) > 0 {
		return false
	}
	return slices.ContainsFunc(s.starts, func(start int64) bool {
		return during.Start >= start-int64(beforeStart) && during.End <= start+int64(afterStart)
	})
}
