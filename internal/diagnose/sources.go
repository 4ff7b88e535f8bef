package diagnose

import (
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/words"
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
	troubled int64
	errors   int64
	blocks   int64
	// unread counts the text that no parser understood.
	unread int64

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
	if !isEtcds && e.Severity >= format.Error {
		s.errors++
	}
	if e.Block != nil {
		s.blocks++
	}
	if e.Form == format.FormUnknown {
		s.unread++
	}
	if showsTroubledRequest(e) {
		s.troubled++
	}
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

// verdict says how many incidents there are, or that there is none, and what the logs could not have shown.
func (s *sources) verdict(incidents int, l *load) string {
	if s.entries == 0 {
		return "No incident can be found, because nothing here is from an apiserver or from etcd."
	}
	sentences := []string{s.outcome(incidents, l)}
	if !s.hasAuditLog && !s.hasHTTPLines {
		sentences = append(sentences, "Without the audit log, these logs cannot show who calls or who is refused, nor, from 1.31 at the default verbosity, slow requests.")
	}
	if !s.hasServerLog {
		sentences = append(sentences, "Without entries of the apiserver's own log, they cannot show a restart or an error that failed no request.")
	}
	if !s.hasEtcdLog {
		sentences = append(sentences, "Without entries of etcd's log, they cannot show its disk or its elections.")
	}
	return strings.Join(sentences, " ")
}

func (s *sources) outcome(incidents int, l *load) string {
	if incidents > 0 {
		return words.Plural(int64(incidents), "incident") + "."
	}
	var scattered []string
	switch {
	case l.harmed > 0:
		scattered = append(scattered, words.Plural(l.harmed, "slow or failed request"))
	case s.blocks > 0:
		scattered = append(scattered, words.Plural(s.blocks, "Trace block"))
	}
	if s.errors > 0 {
		scattered = append(scattered, words.Plural(s.errors, "error"))
	}
	switch {
	case 2*s.unread >= s.entries:
		return "No incident was found, but much of the text was not understood."
	case len(scattered) == 0:
		return "No incident: the logs are calm."
	}
	return "No incident: the logs hold " + enumerate(scattered) + ", but no pattern of a fault."
}
