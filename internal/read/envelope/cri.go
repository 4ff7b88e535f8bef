package envelope

import "strings"

// unwrapCRI reads a line of a container runtime's file:
//
//	2026-04-07T00:52:13.503187654Z stderr F text
func unwrapCRI(l *Line) bool {
	const streamLen = len("stderr")
	stamp, rest, ok := cutTimestamp(l.Text)
	if !ok || len(rest) < len("stderr F") || rest[streamLen] != ' ' {
		return false
	}
	stream := rest[:streamLen]
	if stream != "stderr" && stream != "stdout" {
		return false
	}
	tag, text := cutCRITag(rest[streamLen+1:])
	if !isCRITag(tag) {
		return false
	}
	l.Text = text
	l.Time = ParseTime(stamp)
	l.Partial = tag[0] == 'P'
	l.Origin.Writer = stream
	return true
}

// cutCRITag splits s, which is not empty, after its first word. That is nearly always one letter, which needs no search.
func cutCRITag(s string) (tag, text string) {
	if len(s) == 1 || s[1] == ' ' {
		return s[:1], s[min(2, len(s)):]
	}
	tag, text, _ = strings.Cut(s, " ")
	return tag, text
}

// isCRITag accepts a list, separated by colons, whose first item is F for a full line or P for a part.
// No other item is defined.
func isCRITag(tag string) bool {
	if tag == "" || (tag[0] != 'F' && tag[0] != 'P') {
		return false
	}
	return len(tag) == 1 || tag[1] == ':'
}
