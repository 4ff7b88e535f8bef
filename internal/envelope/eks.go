package envelope

import (
	"strconv"
	"strings"
	"time"
)

// fromCloudWatch reads an event of a subscription's payload or of `aws logs filter-log-events`.
func fromCloudWatch(m members) (Line, bool) {
	text, ok := m.text("message")
	at := fromEpoch(m["timestamp"].Int(), time.Millisecond)
	if !ok || at == 0 || !m["id"].Exists() && !m["ingestionTime"].Exists() && !m["logStreamName"].Exists() {
		return Line{}, false
	}
	return Line{Text: text, Time: at, Origin: OfLogStream(m["logStreamName"].Str)}, true
}

// unwrapAWSText reads a row of `aws logs filter-log-events --output text`, whose columns are
// EVENTS, eventId, ingestionTime, logStreamName, message and timestamp.
func unwrapAWSText(l *Line) bool {
	if !strings.HasPrefix(l.Text, "EVENTS\t") {
		return false
	}
	columns := strings.SplitN(l.Text, "\t", 5)
	last := columns[len(columns)-1]
	tab := strings.LastIndexByte(last, '\t')
	millis, err := strconv.ParseInt(last[tab+1:], 10, 64)
	if tab < 0 || err != nil {
		return false
	}
	l.Text, l.Time, l.Origin = last[:tab], fromEpoch(millis, time.Millisecond), OfLogStream(columns[3])
	return true
}

// OfLogStream reads a stream's name: a component, then the id of its instance.
func OfLogStream(stream string) Origin {
	name := stream
	if dash := strings.LastIndexByte(stream, '-'); dash > 0 && strings.Trim(stream[dash+1:], "0123456789abcdef") == "" {
		name = stream[:dash]
	}
	return Origin{Service: ServiceOfUnit(name), Instance: stream}
}
