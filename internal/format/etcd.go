package format

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// EtcdCall reports whether the entry is one in which etcd's server logged a call, and returns the call.
func (p *Parsed) EtcdCall() (etcd.Call, bool) {
	return etcd.ReadCall(p.Event, p.Message, p.Pairs, p.Details)
}

// takeEtcdText reads an entry in the text format of etcd 3.4 and earlier.
func (p *Parser) takeEtcdText(line *etcd.TextLine) Form {
	// The line shows its year. Its zone must come from elsewhere, as for a klog header.
	p.clock.Learn(clock.Date{Time: line.Local})
	p.setWallTime(line.Wall())
	p.parsed.Severity = severityOfLevel(line.Level)
	p.parsed.Message = line.Message
	p.setPairs(append(p.pairs[:0], klog.Pair{Key: "logger", Value: line.Logger}))
	p.findEtcdEvent(line.Level)
	return FormOther
}

// takeEtcdJSON finishes a zap entry of etcd's server, whose header and pairs have been read.
func (p *Parser) takeEtcdJSON(level string) Form {
	p.findEtcdEvent(level)
	if p.parsed.Severity >= Error {
		p.parsed.Stack = p.parsed.Pairs.Get("stacktrace")
	}
	return FormJSON
}

// findEtcdEvent names the entry if its message is one of etcd's, and reports whether it is.
func (p *Parser) findEtcdEvent(level string) bool {
	// A copy from a terminal pads its lines, and the spaces would become part of a message's last value.
	message := strings.TrimRight(p.parsed.Message, " \t")
	found := p.etcd.Find(level, message, p.parsed.Pairs)
	if found {
		p.takeEtcdMatch()
	}
	return found
}

// findKineEvent names the entry if its message is one of kine's.
func (p *Parser) findKineEvent() {
	found := p.etcd.FindKine(p.parsed.Message, p.parsed.Pairs)
	if found {
		p.takeEtcdMatch()
	}
}

func (p *Parser) takeEtcdMatch() {
	p.parsed.Event = p.etcd.Name
	p.parsed.Details = p.etcd.Attributes
}
