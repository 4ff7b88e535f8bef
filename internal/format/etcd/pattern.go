package etcd

import "strings"

// maxSlots is the most slots that a pattern may have.
const maxSlots = 6

// pattern is a message that has its values in its text:
//
//	sync duration of {took}, expected {}
//
// A slot is named after the field that has the same value in etcd's JSON, so one function reads both.
// {} skips text. A slot ends where the next literal first occurs, and text after the last literal is ignored.
type pattern struct {
	event string
	// literals has the text before each slot, and that after the last.
	literals []string
	slots    []string
}

func newPattern(event, text string) pattern {
	p := pattern{event: event}
	for {
		literal, rest, hasSlot := strings.Cut(text, "{")
		p.literals = append(p.literals, literal)
		if !hasSlot {
			return p
		}
		var slot string
		slot, text, _ = strings.Cut(rest, "}")
		p.slots = append(p.slots, slot)
	}
}

// cut returns the text in each slot, if the message fits.
func (p *pattern) cut(message string) (values [maxSlots]string, fits bool) {
	rest, fits := strings.CutPrefix(message, p.literals[0])
	if !fits {
		return values, false
	}
	for i, next := range p.literals[1:] {
		if next == "" {
			values[i] = rest
		} else {
			values[i], rest, fits = strings.Cut(rest, next)
		}
		if !fits || (isMemberField(p.slots[i]) && !isMemberID(values[i])) {
			return values, false
		}
	}
	return values, true
}

// isMemberField reports whether a slot holds the id of a member.
func isMemberField(name string) bool { return strings.HasSuffix(name, "-id") }

// isMemberID reports whether s is a 64-bit number in hexadecimal.
func isMemberID(s string) bool {
	return s != "" && len(s) <= 16 && strings.Trim(s, "0123456789abcdef") == ""
}
