package diagnose

import (
	"cmp"
	"slices"
	"time"
)

// A server's life can be spread over files, as kubectl logs and kubectl logs --previous give it. This file joins them.

const (
	// A file follows one with the same address after up to sameAddressGap, and one that shows nothing of its server after up to unnamedGap.
	sameAddressGap = 30 * time.Minute
	unnamedGap     = 2 * time.Minute
)

// restart is a start that another process of the same server came before.
type restart struct {
	start
	// server is the same for all the restarts of one server.
	server string
}

// restarts returns the apiservers' restarts, each with the process before it even if that is in another file.
func (s *servers) restarts() (restarts []restart) {
	chains := s.chain()
	for _, one := range s.starts {
		link, isAPIServers := chains[one.log]
		if !isAPIServers {
			continue
		}
		if one.isFirst {
			one.before = one.before.after(link.before)
		}
		// One file can hold several servers with nothing but their addresses to tell them apart.
		isAnotherServer := one.log.host == "" && differ(one.address, one.before.address)
		if one.before.lastAt > 0 && !isAnotherServer {
			restarts = append(restarts, restart{start: one, server: link.server + " " + one.address})
		}
	}
	return restarts
}

// after completes what a file shows of a process with what earlier files showed of it.
func (r run) after(earlier run) run {
	// The errors of a shutdown do not show that a server runs.
	hadEnded := earlier.state == stoppingState || earlier.state == failedState
	if r.state == unknownState || (r.state == runningState && hadEnded) {
		r.state = earlier.state
	}
	r.address = earlier.address
	r.lastAt = max(r.lastAt, earlier.lastAt)
	r.failedCheck = cmp.Or(r.failedCheck, earlier.failedCheck)
	r.lastError = cmp.Or(r.lastError, earlier.lastError)
	return r
}

// differ reports whether two values are both known and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// chainLink is what the files before a log have shown of its server.
type chainLink struct {
	server string
	before run
}

// chain returns a link for each log of an apiserver.
func (s *servers) chain() map[*serverLog]chainLink {
	var logs []*serverLog
	for _, log := range s.logs {
		if log.isAPIServers && log.covered.Start > 0 {
			logs = append(logs, log)
		}
	}
	slices.SortFunc(logs, func(a, b *serverLog) int {
		return cmp.Or(cmp.Compare(a.covered.Start, b.covered.Start), cmp.Compare(a.file, b.file), cmp.Compare(a.host, b.host))
	})
	isOneServer := !unnamedLogsOverlap(logs)
	links := map[*serverLog]chainLink{}
	for i, log := range logs {
		link := chainLink{server: log.id}
		previous := log.predecessor(logs[:i], isOneServer)
		if previous != nil {
			link = links[previous]
			if previous.hasStart {
				link.before = previous.run
			} else {
				link.before = previous.run.after(link.before)
			}
		}
		links[log] = link
	}
	return links
}

// unnamedLogsOverlap reports whether logs that name no host, in the order of their starts, must be of several servers.
func unnamedLogsOverlap(logs []*serverLog) bool {
	var end int64
	for _, log := range logs {
		if log.host != "" {
			continue
		}
		if log.covered.Start <= end {
			return true
		}
		end = log.covered.End
	}
	return false
}

// predecessor returns the log that this one continues, or nil if that is not safe to say.
func (l *serverLog) predecessor(earlier []*serverLog, isOneServer bool) *serverLog {
	var last *serverLog
	for _, other := range earlier {
		mayBeOurs := other.host == l.host && (l.host != "" || !differ(other.run.address, l.firstAddress))
		if mayBeOurs && (last == nil || other.covered.End > last.covered.End) {
			last = other
		}
	}
	if last == nil || last.covered.End > l.covered.Start {
		return nil
	}
	gap := time.Duration(l.covered.Start - last.covered.End)
	isNamed := l.host != ""
	hasSameAddress := l.firstAddress != "" && l.firstAddress == last.run.address
	// A server that logged only briefly may just have gone quiet while another started.
	followsClosely := isOneServer && gap <= min(unnamedGap, last.covered.Length())
	if isNamed || (hasSameAddress && gap <= sameAddressGap) || followsClosely {
		return last
	}
	return nil
}
