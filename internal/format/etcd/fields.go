package etcd

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// etcd's two alarms.
const (
	alarmNoSpace = "NOSPACE"
	alarmCorrupt = "CORRUPT"
)

// readField turns a field of a JSON entry, or a pattern's slot, into attributes.
func (m *Match) readField(name, value string) {
	switch name {
	case "took", "time spent", "duration", "exceeded-duration", "clock-drift", "timeout":
		m.setSeconds(Duration, value)
	case "error":
		m.readError(value)
	case "etcd-version":
		m.setText(Version, value)
	case "alarm":
		m.readAlarm(value)
	case "remote-addr":
		host, _ := apiurl.SplitAddress(value)
		m.setText(attr.ClientAddress, host)
	default:
		m.readMemberField(name, value)
		m.readRequestField(name, value)
	}
}

// readMemberField reads the fields that say which members a message is about.
func (m *Match) readMemberField(name, value string) {
	switch name {
	case "local-member-id":
		m.setText(Member, value)
	case "peer-id", "remote-peer-id", "remote-member-id", "remote-peer-id-from", "to":
		m.setText(Peer, value)
	case "from":
		// In a message about a full buffer, this can be the member itself.
		if m.Name == AlarmRaised || m.Name == AlarmCleared {
			m.setText(Peer, value)
		}
	case "new-leader-member-id", "lost-leader-id":
		m.setText(Leader, value)
	case "old-leader-member-id":
		m.setText(PreviousLeader, value)
	case "term":
		m.setCount(Term, value)
	}
}

// readAlarm reads `NOSPACE`, or finds it in `memberID:1 alarm:NOSPACE`.
func (m *Match) readAlarm(value string) {
	for _, alarm := range [...]string{alarmNoSpace, alarmCorrupt} {
		if strings.Contains(value, alarm) {
			m.setText(Alarm, alarm)
		}
	}
}

func (m *Match) readError(text string) {
	if text != "" {
		m.setText(attr.ErrorType, event.ErrorTypeOf(text))
	}
}
