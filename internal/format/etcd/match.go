package etcd

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// Match is a recognised message. It can be reused from entry to entry.
type Match struct {
	Name       string
	Attributes []event.Attribute
}

// Find looks up a message of etcd's server, and reports whether it is known.
func (m *Match) Find(level, message string, pairs klog.Pairs) bool {
	m.reset()
	m.Name = fixedMessages[message]
	if m.Name == SlowRequest && strings.EqualFold(level, "debug") {
		// At this level etcd prints the line for every request, however fast.
		m.reset()
		return false
	}
	if m.Name == "" && !m.tryPatterns(serverPatterns, message) {
		if !isFatal(level) {
			return false
		}
		m.Name = ServerFailed
	}
	for i := range pairs {
		m.readField(pairs[i].Key, pairs[i].Value)
	}
	if m.Name == AlarmRaised && m.text(Alarm) == alarmNoSpace {
		m.Name = QuotaExceeded
	}
	return true
}

// isFatal reports whether etcd exits after an entry of this level.
func isFatal(level string) bool {
	return strings.EqualFold(level, "fatal") || strings.EqualFold(level, "panic")
}

// reset empties m and keeps its buffer.
func (m *Match) reset() {
	m.Name = ""
	m.Attributes = m.Attributes[:0]
}

// tryPatterns fills m from the first pattern that the message fits, and reports whether there is one.
func (m *Match) tryPatterns(patterns []pattern, message string) bool {
	// Lines of another writer can end up in the message before them.
	message, _, _ = strings.Cut(message, "\n")
	for i := range patterns {
		p := &patterns[i]
		values, fits := p.cut(message)
		if !fits {
			continue
		}
		m.Name = p.event
		for k, slot := range p.slots {
			m.readField(slot, values[k])
		}
		return true
	}
	return false
}
