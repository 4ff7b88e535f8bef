package format

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/golog"
	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/logrus"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// FullDate returns the date that an entry prints with its year, if it prints one.
// It reads no more of the entry than it needs.
func FullDate(text string) (clock.Date, bool) {
	if klog.HasStamp(text) {
		return blockDate(klog.Message(text))
	}
	if traceblock.Starts(text) {
		return traceblock.Printed(text)
	}
	if created, ok := strings.CutPrefix(text, "Log file created at: "); ok {
		return goLogDate(created)
	}
	if golog.HasStamp(text) {
		return goLogDate(golog.Stamp(text))
	}
	if stamp, ok := logrus.Stamp(text); ok {
		return logrusDate(stamp)
	}
	if line, ok := etcd.ParseText(text); ok {
		return clock.Date{Time: line.Local}, true
	}
	return jsonDate(text)
}

func blockDate(message string) (clock.Date, bool) {
	if !traceblock.Starts(message) {
		return clock.Date{}, false
	}
	return traceblock.Printed(message)
}

func goLogDate(stamp string) (clock.Date, bool) {
	t, ok := golog.ParseStamp(stamp)
	return clock.Date{Time: t}, ok && clock.Plausible(t)
}

func logrusDate(stamp string) (clock.Date, bool) {
	t, ok := clock.ParseTime(stamp)
	return clock.Date{Time: t, Zoned: true}, ok
}

func jsonDate(text string) (clock.Date, bool) {
	if !strings.HasPrefix(text, `{"`) || jsontext.TooDeep(text) {
		return clock.Date{}, false
	}
	if date, ok := klog.JSONTime(gjson.Get(text, "ts")); ok {
		return date, true
	}
	at := envelope.ParseTime(gjson.Get(text, "stageTimestamp").Str)
	return clock.Date{Time: time.Unix(0, at).UTC()}, at != 0
}
