// Package httplog reads the line that the apiserver prints for each request at -v=3:
//
//	"HTTP" verb="GET" URI="/x" latency="1.2ms" userAgent="a" audit-ID="b" srcIP="10.0.0.7:51234" resp=200
//	verb="GET" URI="/x" latency=1.2ms resp=200 UserAgent="a" srcIP="10.0.0.7:51234":     (1.18)
//	GET /x: (1.2ms) 200 [a 10.0.0.7:51234]                                                (1.17 and earlier)
package httplog

import (
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// Line describes a request that is over.
type Line struct {
	Verb      string
	Target    apiurl.Target
	Duration  time.Duration
	AuditID   string
	UserAgent string
	Address   string
	// Port and Status are 0 where the line has none.
	Port   int
	Status int
	// Hijacked says that the connection was upgraded, as for exec.
	Hijacked bool

	PriorityLevel string
	FlowSchema    string
	// QueueWait and AuthTime are printed only for filters that were slow.
	QueueWait time.Duration
	AuthTime  time.Duration
	// InitialList is how long a streaming list took to send the objects that it starts with.
	InitialList time.Duration
}

// Parse reads a klog message and its pairs, and reports whether they are an HTTP line of any version.
func (l *Line) Parse(message string, pairs klog.Pairs) bool {
	switch {
	case message == "HTTP":
		return l.readPairs(pairs)
	case len(pairs) > 0 || len(message) <= len("GET /: (1s)"):
		return false
	case strings.HasPrefix(message, `verb="`):
		return l.read118(message)
	case message[1] >= 'A' && message[1] <= 'Z':
		return l.read117(message)
	}
	return false
}

func (l *Line) readPairs(pairs klog.Pairs) bool {
	*l = Line{}
	hasLatency := false
	for _, pair := range pairs {
		switch pair.Key {
		case "verb":
			l.Verb = pair.Value
		case "URI":
			l.Target = apiurl.Parse(pair.Value)
		case "latency":
			l.Duration, hasLatency = parseLatency(pair)
		case "userAgent", "UserAgent":
			l.UserAgent = pair.Value
		case "audit-ID":
			l.AuditID = pair.Value
		case "srcIP":
			l.Address, l.Port = apiurl.SplitAddress(pair.Value)
		case "resp":
			l.Status, _ = strconv.Atoi(pair.Value)
		case "hijacked":
			l.Hijacked = pair.Value == "true"
		case "apf_pl":
			l.PriorityLevel = pair.Value
		case "apf_fs":
			l.FlowSchema = pair.Value
		case "watchlist_init_latency":
			l.InitialList, _ = parseLatency(pair)
		case "fl_priorityandfairness":
			l.QueueWait, _ = parseLatency(pair)
		case "fl_authentication", "fl_authorization", "fl_impersonation", "fl_constrainedimpersonation":
			duration, _ := parseLatency(pair)
			l.AuthTime += duration
		}
	}
	return l.Verb != "" && l.Target.Path != "" && hasLatency
}

// parseLatency also takes the seconds that the JSON format prints up to 1.20.
func parseLatency(pair klog.Pair) (time.Duration, bool) {
	text := pair.Value
	if pair.JSON {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	return duration, err == nil && duration >= 0
}

// read118 reads pairs that are followed by a colon and free text.
func (l *Line) read118(message string) bool {
	const lastKey = `" srcIP=`
	start := strings.Index(message, lastKey+`"`)
	if start < 0 {
		return false
	}
	_, tail, _ := klog.CutQuoted(message[start+len(lastKey):])
	pairs, _ := klog.ParsePairs(message[:len(message)-len(tail)], nil)
	ok := l.readPairs(pairs)
	l.Hijacked = strings.HasPrefix(tail, ": hijacked")
	return ok
}

func (l *Line) read117(message string) bool {
	verb, rest, _ := strings.Cut(message[:len("OPTIONS /")], " ")
	if !strings.HasPrefix(rest, "/") || !apiurl.IsMethod(verb) {
		return false
	}
	uri, rest, _ := strings.Cut(message[len(verb)+1:], ": (")
	latency, rest, closed := strings.Cut(rest, ") ")
	duration, ok := parseLatency(klog.Pair{Value: latency})
	if !closed || !ok {
		return false
	}
	*l = Line{Verb: verb, Target: apiurl.Parse(uri), Duration: duration, Hijacked: strings.HasPrefix(rest, "hijacked")}
	if !l.Hijacked {
		l.Status, _ = strconv.Atoi(rest[:min(len(rest), 3)])
	}
	l.readClient117(rest)
	return true
}

// readClient117 reads the bracket in `200 [agent 10.0.0.7:51234]`. A stack or an error can stand before it.
func (l *Line) readClient117(rest string) {
	followsStatus := len(rest) <= len("200 ") || rest[len("200 ")] == '['
	for _, before := range [...]string{"\n [", `" [`} {
		if i := strings.LastIndex(rest, before); i >= 0 && !followsStatus {
			rest = rest[i:]
			break
		}
	}
	_, client, _ := strings.Cut(rest, " [")
	client, closed := strings.CutSuffix(strings.TrimSpace(client), "]")
	if !closed {
		return
	}
	space := strings.LastIndexByte(client, ' ')
	l.UserAgent = client[:max(space, 0)]
	l.Address, l.Port = apiurl.SplitAddress(client[space+1:])
}
