package audit

import "strings"

// EventStart is how the apiserver starts every event.
const EventStart = `{"kind":"Event","apiVersion":"audit.k8s.io/`

// IndexOfStart returns the index of the first EventStart after the first byte of text, or -1.
// It searches from the capital letter, which is quick to find, because every event is searched.
func IndexOfStart(text string) int {
	const capital = len(`{"kind":"`)
	for from := capital + 1; from < len(text); from++ {
		n := strings.IndexByte(text[from:], 'E')
		if n < 0 {
			break
		}
		from += n
		if strings.HasPrefix(text[from-capital:], EventStart) {
			return from - capital
		}
	}
	return -1
}

// Split cuts a line before each event that was appended to it, as after a short write. It returns nil if there is none.
// head has read what came before the text, and is left as it is. It is nil if that is not known.
//
// A client cannot put an event into a string, where its quotes are escaped. It can put one into an object,
// so an event that stands where an object may have a value is not cut off.
func Split(text string, head *Trimmer) (parts []string) {
	if IndexOfStart(text) < 0 {
		return nil
	}
	trimmer := &Trimmer{Broken: true}
	if head != nil {
		trimmer = head.Clone()
	}
	start := 0
	for at := 0; ; {
		n := IndexOfStart(text[at:])
		if n < 0 {
			break
		}
		before := text[at : at+n]
		trimmer.Write(before)
		at += n
		if !endsBeforeValue(before) || !trimmer.MayBeInObject() {
			parts = append(parts, text[start:at])
			start = at
			trimmer = new(Trimmer)
		}
	}
	if parts == nil {
		return nil
	}
	return append(parts, text[start:])
}

// endsBeforeValue reports whether JSON could go on with a value after text.
func endsBeforeValue(text string) bool {
	text = strings.TrimRight(text, " \t")
	return text == "" || strings.IndexByte(":,[", text[len(text)-1]) >= 0
}

// MayBeInObject reports whether the next byte may be part of an object, and outside its strings.
func (t *Trimmer) MayBeInObject() bool {
	if t.Broken || t.Doubted {
		return true
	}
	return t.PassedObject && t.Skipping && !t.InString
}
