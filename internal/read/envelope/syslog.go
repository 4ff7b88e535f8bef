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
		if rest, ok = cutSyslogTime(l.Text); !ok {
			return false
		}
	}
	host, rest, _ := strings.Cut(rest, " ")
	tag, text, _ := strings.Cut(rest, " ")
	tag, ok := strings.CutSuffix(tag, ":")
	unit, pid, hasPID := strings.Cut(tag, "[")
	if !ok || unit == "Trace" || !isWord(host) || !isWord(unit) || hasPID && strings.Trim(pid, "0123456789") != "]" {
		return false
	}
	if !hasPID && strings.ToLower(host) != host {
		return false // Likelier a program's own "time LEVEL target: text".
	}
	if dated {
		l.Time = ParseTime(stamp)
	} else {
		l.Prefix = l.Text[:len(l.Text)-len(text)] // A time without a year has no other place.
	}
	// rsyslog writes a tab as #011.
	if strings.HasPrefix(text, "#011") {
		text = strings.ReplaceAll(text, "#011", "\t")
	}
	l.Text, l.Origin = text, Origin{Service: ServiceOfUnit(unit), Host: host, Writer: tag}
	return true
}

// cutSyslogTime skips `Apr  7 00:52:13 `, with or without a fraction, in any language's month.
func cutSyslogTime(s string) (rest string, ok bool) {
	month, rest, _ := strings.Cut(s[:min(len(s), 40)], " ")
	dayOfMonth, rest, _ := strings.Cut(strings.TrimPrefix(rest, " "), " ")
	clock, rest, ok := strings.Cut(rest, " ")
	if !ok || len(month) < 3 || len(month) > 6 || len(clock) < 8 || clock[2] != ':' || clock[5] != ':' {
		return "", false
	}
	ok = dayOfMonth != "" && len(dayOfMonth) <= 2 && strings.Trim(dayOfMonth+clock, "0123456789:.") == ""
	return s[min(len(s), 40)-len(rest):], ok
}

func isWord(s string) bool {
	return s != "" && len(s) <= 253 && !strings.ContainsAny(s, ":\"{}=[]\t")
}
