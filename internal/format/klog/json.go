package klog

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// JSONLine is an entry of --logging-format=json, or of zap as etcd and its client use it.
type JSONLine struct {
	Date clock.Date
	// Level is zap's word. For klog, which prints none, it is "info" or "error".
	Level   string
	Caller  string
	Message string
	Pairs   Pairs
}

// ParseJSON reads a valid JSON object, appending its other members to dst as pairs.
func ParseJSON(object gjson.Result, dst Pairs) (JSONLine, error) {
	line := JSONLine{Pairs: dst}
	var hasMessage, hasVerbosity, errorFirst bool
	// A pair can repeat one of the line's own keys, so only the first of each is the line's.
	object.ForEach(func(key, value gjson.Result) bool {
		switch isText := value.Type == gjson.String; {
		case key.Str == "ts" && line.Date.Time.IsZero() && line.setTime(value):
		case key.Str == "msg" && isText && !hasMessage:
			line.Message, hasMessage = strings.TrimSuffix(value.Str, "\n"), true
		case key.Str == "caller" && isText && line.Caller == "":
			line.Caller = value.Str
		case key.Str == "level" && isText && line.Level == "" && !hasVerbosity && isLevel(value.Str):
			line.Level = value.Str
		case key.Str == "v" && !hasVerbosity:
			hasVerbosity = true
		default:
			// Up to 1.22 an error has a verbosity too, but prints it after err.
			errorFirst = errorFirst || key.Str == "err" && hasMessage && !hasVerbosity
			line.Pairs = append(line.Pairs, loggedPair(key.Str, value))
		}
		return len(line.Pairs) <= limit.Pairs
	})
	switch {
	case len(line.Pairs) > limit.Pairs:
		return JSONLine{}, ErrTooManyPairs
	case !hasMessage || line.Date.Time.IsZero():
		return JSONLine{}, ErrUnstructured
	case line.Level != "":
	case hasVerbosity && !errorFirst:
		line.Level = "info"
	default:
		line.Level = "error"
	}
	return line, nil
}

func isLevel(s string) bool {
	switch strings.ToLower(s) {
	case "debug", "info", "warn", "warning", "error", "dpanic", "panic", "fatal":
		return true
	}
	return false
}

func (l *JSONLine) setTime(value gjson.Result) (ok bool) {
	l.Date, ok = JSONTime(value)
	return ok
}

// JSONTime reads the value of "ts".
func JSONTime(value gjson.Result) (clock.Date, bool) {
	if value.Type == gjson.String {
		if t, ok := clock.ParseTime(value.Str); ok {
			return clock.Date{Time: t, Zoned: true}, true
		}
	}
	count := value.Float()
	micros := count * 1e3 // klog counts milliseconds,
	if count < 1e11 {
		micros *= 1e3 // and zap seconds.
	}
	if !(micros > 0 && micros < 1e17) { // NaN too.
		return clock.Date{}, false
	}
	if t := time.UnixMicro(int64(math.Round(micros))).UTC(); clock.Plausible(t) {
		return clock.Date{Time: t}, true
	}
	return clock.Date{}, false
}

// PairOf returns a member of a valid JSON object as a pair.
func PairOf(key string, value gjson.Result) Pair {
	if value.Type == gjson.String {
		return Pair{Key: key, Value: value.Str}
	}
	return Pair{Key: key, Value: value.Raw, JSON: true}
}

func loggedPair(key string, value gjson.Result) Pair {
	if reference, ok := objectReference(value); ok {
		return Pair{Key: key, Value: reference}
	}
	if list, ok := objectReferences(value); ok {
		return Pair{Key: key, Value: list, JSON: true}
	}
	return PairOf(key, value)
}

// objectReference turns {"name":"a","namespace":"b"} into the text format's "b/a".
func objectReference(value gjson.Result) (string, bool) {
	if !strings.HasPrefix(value.Raw, `{"name":"`) {
		return "", false
	}
	var name, namespace string
	ok := true
	value.ForEach(func(key, member gjson.Result) bool {
		switch {
		case key.Str == "name":
			name = member.Str
		case key.Str == "namespace" && member.Type == gjson.String:
			namespace = member.Str
		default:
			ok = false
		}
		return ok
	})
	if namespace != "" {
		name = namespace + "/" + name
	}
	return name, ok
}

// objectReferences turns a list of references into the text format's JSON list of strings.
func objectReferences(value gjson.Result) (string, bool) {
	if !strings.HasPrefix(value.Raw, `[{"name":"`) {
		return "", false
	}
	var quoted []string
	for _, element := range value.Array() {
		reference, ok := objectReference(element)
		if !ok {
			return "", false
		}
		quoted = append(quoted, strconv.Quote(reference))
	}
	list := "[" + strings.Join(quoted, ",") + "]"
	return list, gjson.Valid(list)
}
