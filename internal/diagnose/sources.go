package diagnose

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// An excerpt is short in lines and in time, and much of it is trouble.
const (
	excerptEntries = 300
	excerptLength  = 15 * time.Minute
)

// sources notes which logs were given, because each can show only some faults.
type sources struct {
	covered clock.Interval
	entries int64
	// troubled counts the entries that show a fault or a slow or failed request.
	troubled     int64
	errors       int64
	etcdWarnings int64
	blocks       int64
	// unread counts the text that no parser understood.
	unread    int64
	lastStart int64

	hasServerLog bool
	hasAuditLog  bool
	hasHTTPLines bool
	hasEtcdLog   bool
	// lossFile is a log in which the apiserver prints the audit events that it lost. They do not make it an audit log.
	lossFile string
}

func (s *sources) addEntry(e *Entry) {
	isEtcds := e.isEtcds() || e.Service == etcd.Service
	if e.Role == Other && !isEtcds {
		return
	}
	s.entries++
	s.covered.Include(e.At)
	switch {
	case e.Form == format.FormUnknown:
		s.unread++
	case isEtcds:
		s.hasEtcdLog = true
	case e.Audit != nil:
		s.hasAuditLog = s.hasAuditLog || s.lossFile == "" || e.Place.File != s.lossFile
	case e.Event == event.AuditLost:
		s.hasServerLog = true
		s.lossFile = e.Place.File
	default:
		s.hasServerLog = true
		s.hasHTTPLines = s.hasHTTPLines || e.HTTP != nil
	}
	if e.Event == event.ServerVersion {
		s.lastStart = e.At
	}
	if !isEtcds && e.Severity >= format.Error && !s.isRoutineAtStart(e) {
		s.errors++
	}
	if e.Block != nil {
		s.blocks++
	}
	if isEtcds && e.Severity >= format.Warn && e.Event != etcd.ConfigWarning {
		s.etcdWarnings++
	}
	if showsTroubledRequest(e) {
		s.troubled++
	}
}

func (s *sources) isRoutineAtStart(e *Entry) bool {
	isDuringStart := s.lastStart != 0 && e.At-s.lastStart <= int64(afterStart)
	return isDuringStart && event.IsRoutineErrorAtStart(e.Event, e.Detail(attr.ErrorType).Text)
}

func showsTroubledRequest(e *Entry) bool {
	switch {
	case e.Audit != nil:
		return e.Audit.Status >= 400 || (e.Audit.Duration >= request.Slow && e.Audit.Verb != "watch")
	case e.HTTP != nil:
		return e.HTTP.Status >= 400
	}
	return e.Block != nil
}

func (s *sources) isExcerpt() bool {
	return s.entries <= excerptEntries && s.covered.Length() <= excerptLength && 2*s.troubled >= s.entries
}
