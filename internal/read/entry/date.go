package entry

import (
	"bytes"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// LookAheadBytes is how far readers of files search for a full date.
const LookAheadBytes = 4 << 20

// FullDate returns the date that an entry prints in full, if it prints one.
func FullDate(text string) (clock.Date, bool) {
	if klog.HasStamp(text) {
		text = klog.Message(text)
		if !traceblock.Starts(text) {
			return clock.Date{}, false
		}
	}
	if traceblock.Starts(text) {
		return traceblock.Printed(text)
	}
	if created, ok := strings.CutPrefix(text, "Log file created at: "); ok {
		t, err := time.Parse("2006/01/02 15:04:05", created)
		return clock.Date{Time: t}, err == nil && clock.Plausible(t)
	}
	if hasGoLogStamp(text) {
		t, err := time.Parse("2006/01/02 15:04:05", text[:len(goLogStamp)-1])
		return clock.Date{Time: t}, err == nil && clock.Plausible(t)
	}
	if stamp, ok := logrusStamp(text); ok {
		t, ok := clock.ParseTime(stamp)
		return clock.Date{Time: t, Zoned: true}, ok
	}
	if !strings.HasPrefix(text, `{"`) || jsontext.TooDeep(text) {
		return clock.Date{}, false
	}
	if date, ok := klog.JSONTime(gjson.Get(text, "ts")); ok {
		return date, true
	}
	at := envelope.ParseTime(gjson.Get(text, "stageTimestamp").Str)
	return clock.Date{Time: time.Unix(0, at).UTC()}, at != 0
}

func logrusStamp(text string) (stamp string, ok bool) {
	if quoted, ok := strings.CutPrefix(text, "time="); ok {
		stamp, _, _ = klog.CutQuoted(quoted)
		return stamp, true
	}
	stamp, _, ok = CutLogrusOnTerminal(text)
	return stamp, ok
}

// Lookout searches the entries at the start of a log for evidence of its year and zone.
type Lookout struct {
	found         clock.Date
	leapDay, done bool
}

// See looks at the next entry, and reports whether the search is over.
func (l *Lookout) See(text string, wrapperTime int64) (done bool) {
	if l.done {
		return true
	}
	date, ok := FullDate(text)
	switch {
	case ok && !l.Found():
		l.found = date
	case ok && date.Zoned: // The first date gave the year, and this one gives its zone.
		_, offset := date.Time.Zone()
		local := l.found.Time.Add(-time.Duration(offset) * time.Second)
		l.found = clock.Date{Time: local.In(time.FixedZone("", offset)), Zoned: true}
	case wrapperTime != 0 && !l.Found():
		l.found.Time = time.Unix(0, wrapperTime).UTC()
	}
	l.leapDay = l.leapDay || klog.HasStamp(text) && text[1:5] == "0229"
	l.done = l.found.Zoned || wrapperTime != 0
	return l.done
}

// Found reports whether a full date has been seen.
func (l *Lookout) Found() bool { return !l.found.Time.IsZero() }

// Scan looks at the entries of raw text, and reports whether the search is over.
func (l *Lookout) Scan(data []byte) (done bool) {
	Preview(data, func(e *Entry) bool { return l.See(e.Text, e.Time) })
	return l.done
}

// Preview shows the entries at the start of a log to see, until that has seen enough.
func Preview(data []byte, see func(*Entry) (enough bool)) {
	enough := false
	f := Framer{Emit: func(e *Entry) { enough = enough || see(e) }}
	if head := envelope.TrimBOM(data); len(head) > 0 && envelope.StartsExport(string(head[:min(len(head), RunBytes)])) {
		data = envelope.StreamExport(bytes.NewReader(head), func(l envelope.Line) { f.WriteLine(l, 0) })
	}
	for len(data) > 0 && !enough {
		n := Cut(data, true)
		if n == 0 {
			n = len(data)
		}
		f.WriteRun(string(data[:n]))
		data = data[n:]
	}
	f.Flush()
}

// Evidence returns what was found, or else a guess from the time by which the log had been written.
func (l *Lookout) Evidence(written time.Time) clock.Evidence {
	if l.Found() {
		return clock.Before(l.found)
	}
	if l.leapDay {
		written = clock.LastLeapDay(written)
	}
	return clock.Guess(written)
}
