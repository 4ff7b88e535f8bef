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
		text = string(raw)
		ok = true
	}
	if !ok {
		return Line{}, false
	}
	unit := cmp.Or(m["SYSLOG_IDENTIFIER"].Str, m["_SYSTEMD_UNIT"].Str, m["_COMM"].Str)
	origin := Origin{Service: ServiceOfUnit(unit)}
	if container := m["CONTAINER_NAME"].Str; container != "" {
		origin = InContainer("", "", container)
	}
	origin.Host = m["_HOSTNAME"].Str
	origin.Writer = m["_PID"].String()
	return Line{
		Text:    text,
		Time:    fromEpoch(m["__REALTIME_TIMESTAMP"].Int(), time.Microsecond),
		Origin:  origin,
		Partial: m["_LINE_BREAK"].Str == "line-max" || m["CONTAINER_PARTIAL_MESSAGE"].Str == "true",
	}, true
}
