package envelope

import (
	"cmp"
	"time"
)

// fromJournal reads a record of `journalctl -o json`.
func fromJournal(m members) (Line, bool) {
	text, ok := m.text("MESSAGE")
	if message := m["MESSAGE"]; message.IsArray() {
		// journalctl prints text that has control characters as a list of bytes.
		var raw []byte
		for _, b := range message.Array() {
			raw = append(raw, byte(b.Uint()))
		}
		text, ok = string(raw), true
	}
	if !ok {
		return Line{}, false
	}
	unit := cmp.Or(m["SYSLOG_IDENTIFIER"].Str, m["_SYSTEMD_UNIT"].Str, m["_COMM"].Str)
	return Line{
		Text:    text,
		Time:    fromEpoch(m["__REALTIME_TIMESTAMP"].Int(), time.Microsecond),
		Origin:  Origin{Service: ServiceOfUnit(unit), Host: m["_HOSTNAME"].Str, Writer: m["_PID"].String()},
		Partial: m["_LINE_BREAK"].Str == "line-max" || m["CONTAINER_PARTIAL_MESSAGE"].Str == "true",
	}, true
}
