package shipper

import (
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// Stamp returns the time that a shipper took from a line's wrapper, or put on the line itself.
// It looks only at attributes, so a record with a map for a body must go through CopyWithoutText first.
func Stamp(record plog.LogRecord, now time.Time) clock.Stamp {
	if fromContainerOperator(record) {
		return clock.Stamp{UnixNano: int64(record.Timestamp())}
	}
	for _, read := range [...]func(pcommon.Map) (int64, bool){runtimeTime, journalTime, cloudWatchTime} {
		unixNano, found := read(record.Attributes())
		if found {
			return clock.Stamp{UnixNano: unixNano}
		}
	}
	// A time close to the present may be only that at which the shipper read an old line.
	age := now.Sub(record.Timestamp().AsTime())
	return clock.Stamp{UnixNano: int64(record.Timestamp()), Weak: age.Abs() < time.Hour}
}

// runtimeTime reads the time that a container runtime wrote before the line.
func runtimeTime(attributes pcommon.Map) (unixNano int64, found bool) {
	text := describe.TextOf(attributes, "time")
	if text == "" {
		return 0, false
	}
	unixNano = envelope.ParseTime(text)
	return unixNano, unixNano != 0
}

func journalTime(attributes pcommon.Map) (unixNano int64, found bool) {
	text := describe.TextOf(attributes, "__REALTIME_TIMESTAMP")
	if text == "" {
		return 0, false
	}
	micros, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, false
	}
	return ifPlausible(time.UnixMicro(micros))
}

func cloudWatchTime(attributes pcommon.Map) (unixNano int64, found bool) {
	millis, present := attributes.Get("timestamp")
	if !present {
		return 0, false
	}
	return ifPlausible(time.UnixMilli(millis.Int()))
}

func ifPlausible(at time.Time) (unixNano int64, plausible bool) {
	if !clock.Plausible(at) {
		return 0, false
	}
	return at.UnixNano(), true
}
