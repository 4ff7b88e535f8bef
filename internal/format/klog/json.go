package klog

import (
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// JSONLine is an entry of --logging-format=json, or of zap as etcd and its client use it:
//
//	{"ts":1775523133503.1,"caller":"app/server.go:148","msg":"Golang settings","v":0,"GOGC":""}
//	{"level":"warn","ts":"2026-04-07T00:52:12.103456Z","msg":"retrying of unary invoker failed"}
type JSONLine struct {
	Date clock.Date
	// Level is the level as zap printed it. For klog, which prints none, it is "info" or "error".
	Level   string
	Caller  string
	Message string
	Pairs   Pairs
}

// ParseJSON reads a valid JSON object. It appends to dst, as pairs, the members
// that are not the entry's time, level, verbosity, caller or message.
func ParseJSON(object gjson.Result, dst Pairs) (JSONLine, error) {
	var header jsonHeader
	pairs := dst
	object.ForEach(func(key, value gjson.Result) bool {
		isHeader := header.read(key.Str, &value)
		if !isHeader {
			pairs = append(pairs, loggedPair(key.Str, value))
		}
		return len(pairs) <= limit.Pairs
	})
	if len(pairs) > limit.Pairs {
		return JSONLine{}, ErrTooManyPairs
	}
	if !header.hasMessage || header.date.Time.IsZero() {
		return JSONLine{}, ErrUnstructured
	}
	return JSONLine{
		Date:    header.date,
		Level:   header.level(),
		Caller:  header.caller,
		Message: header.message,
		Pairs:   pairs,
	}, nil
}

// jsonHeader collects the members that the logger itself adds to an entry.
type jsonHeader struct {
	date         clock.Date
	printedLevel string
	caller       string
	message      string

	hasMessage         bool
	hasVerbosity       bool
	errBeforeVerbosity bool
}

// read takes the object's next member, and reports whether it belongs to the header.
// A pair can have the same key as a member of the header, so only the first of each key does.
func (h *jsonHeader) read(key string, value *gjson.Result) bool {
	isText := value.Type == gjson.String
	switch {
	case key == "ts" && h.date.Time.IsZero():
		date, ok := JSONTime(*value)
		h.date = date
		return ok
	case key == "msg" && isText && !h.hasMessage:
		h.message = strings.TrimSuffix(value.Str, "\n")
		h.hasMessage = true
		return true
	case key == "caller" && isText && h.caller == "":
		h.caller = value.Str
		return true
	case key == "level" && isText && h.printedLevel == "" && !h.hasVerbosity && isLevel(value.Str):
		h.printedLevel = value.Str
		return true
	case key == "v" && !h.hasVerbosity:
		h.hasVerbosity = true
		return true
	case key == "err" && h.hasMessage && !h.hasVerbosity:
		h.errBeforeVerbosity = true
	}
	return false
}

// level returns the printed level, or else infers it: klog gives a verbosity only to info entries.
// Up to Kubernetes 1.22 an error has a verbosity too, but prints it after "err".
func (h *jsonHeader) level() string {
	switch {
	case h.printedLevel != "":
		return h.printedLevel
	case h.hasVerbosity && !h.errBeforeVerbosity:
		return "info"
	default:
		return "error"
	}
}

func isLevel(s string) bool {
	switch strings.ToLower(s) {
	case "debug", "info", "warn", "warning", "error", "dpanic", "panic", "fatal":
		return true
	}
	return false
}

// JSONTime reads the value of "ts", which is a date in text or a count since 1970.
func JSONTime(value gjson.Result) (clock.Date, bool) {
	if value.Type == gjson.String {
		if t, ok := clock.ParseTime(value.Str); ok {
			return clock.Date{Time: t, Zoned: true}, true
		}
	}
	return epochDate(value.Float())
}

// epochDate reads a count since 1970. klog counts milliseconds and zap counts
// seconds, and only the size of the count tells which it is.
func epochDate(count float64) (clock.Date, bool) {
	const (
		// leastMillis is in 1973 as milliseconds, and after the year 5000 as seconds.
		leastMillis = 1e11
		// maxMicros keeps the conversion to an integer from overflowing.
		maxMicros = 1e17
	)
	micros := count * 1e3
	if count < leastMillis {
		micros *= 1e3
	}
	if math.IsNaN(micros) || micros <= 0 || micros >= maxMicros {
		return clock.Date{}, false
	}
	t := time.UnixMicro(int64(math.Round(micros))).UTC()
	if !clock.Plausible(t) {
		return clock.Date{}, false
	}
	return clock.Date{Time: t}, true
}

// PairOf returns a member of a valid JSON object as a pair.
func PairOf(key string, value gjson.Result) Pair {
	if value.Type == gjson.String {
		return Pair{Key: key, Value: value.Str}
	}
	return Pair{Key: key, Value: value.Raw, JSON: true}
}
