package envelope

import "strings"

// unwrapCRI reads a line of a container runtime's file:
//
//	2026-04-07T00:52:13.503187654Z stderr F text
func unwrapCRI(l *Line) bool {
	stamp, rest, ok := cutTimestamp(l.Text)
	if !ok || len(rest) < len("stderr F") || rest[:7] != "stderr " && rest[:7] != "stdout " {
		return false
	}
	tag, text := rest[7:8], rest[min(9, len(rest)):]
	if len(rest) > 8 && rest[8] != ' ' {
		tag, text, _ = strings.Cut(rest[7:], " ")
	}
	// The tag is a list, of which only the first item is defined.
	if tag == "" || tag[0] != 'F' && tag[0] != 'P' || len(tag) > 1 && tag[1] != ':' {
		return false
	}
	l.Text, l.Time, l.Partial, l.Origin.Writer = text, ParseTime(stamp), tag[0] == 'P', rest[:6]
	return true
}
