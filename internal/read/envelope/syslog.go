package envelope

import "strings"

// unwrapSyslog reads a line of journalctl or a syslog file:
//
//	Apr 07 00:52:13 host k3s[8982]: text
//	2026-04-07T00:52:13+0000 host k3s[8982]: text
func unwrapSyslog(l *Line) bool {
	stamp, rest, dated := cutTimestamp(l.Text)
	if !dated {
		var ok bool
		rest, ok = cutSyslogTime(l.Text)
		if !ok {
			return false
		}
	}
	host, rest, _ := strings.Cut(rest, " ")
	tag, text, _ := strings.Cut(rest, " ")
	tag, ok := strings.CutSuffix(tag, ":")
	unit, pid, hasPID := strings.Cut(tag, "[")
	// A block's "Trace[614]:" has the form of a tag.
	if !ok || unit == "Trace" || !isWord(host) || !isWord(unit) {
		return false
	}
	if hasPID && strings.Trim(pid, digits) != "]" {
		return false
	}
	if !hasPID && strings.ToLower(host) != host {
		return false // This is more likely a program's own "time LEVEL target: text".
	}
	if dated {
		l.Time = ParseTime(stamp)
	} else {
		l.Prefix = l.Text[:len(l.Text)-len(text)] // A time without a year cannot go in Time, so it is kept as text.
	}
	// rsyslog writes a tab as #011.
	if strings.HasPrefix(text, "#011") {
		text = strings.ReplaceAll(text, "#011", "\t")
	}
	l.Text = text
	l.Origin = Origin{Service: ServiceOfUnit(unit), Host: host, Writer: tag}
	return true
}

// cutSyslogTime skips `Apr  7 00:52:13 `, with or without a fraction, in any language's month.
func cutSyslogTime(s string) (rest string, ok bool) {
	head := s[:min(len(s), 40)]
	month, rest, _ := strings.Cut(head, " ")
	dayOfMonth, rest, _ := strings.Cut(strings.TrimPrefix(rest, " "), " ")
	timeOfDay, rest, ok := strings.Cut(rest, " ")

	isMonth := len(month) >= 3 && len(month) <= 6
	isDay := len(dayOfMonth) == 1 || len(dayOfMonth) == 2
	isTime := len(timeOfDay) >= len("00:52:13") && timeOfDay[2] == ':' && timeOfDay[5] == ':'
	if !ok || !isMonth || !isDay || !isTime || !consistsOf(dayOfMonth+timeOfDay, digits+":.") {
		return "", false
	}
	return s[len(head)-len(rest):], true
}

// isWord reports whether s could be a host or a unit, and is not part of a pair or of JSON.
func isWord(s string) bool {
	return s != "" && len(s) <= maxNameLen && !strings.ContainsAny(s, ":\"{}=[]\t")
}
