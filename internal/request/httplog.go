package request

import (
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

// FromPairs reads the pairs of an HTTP line of Kubernetes 1.18 or later.
func FromPairs(pairs klog.Pairs) (Request, bool) {
	var r Request
	for _, pair := range pairs {
		switch pair.Key {
		case "verb":
			r.Verb = pair.Value
		case "URI":
			r.Target = apiurl.Parse(pair.Value)
		case "latency":
			r.Duration, r.Finished = parseLatency(pair)
		case "userAgent", "UserAgent":
			r.UserAgent = pair.Value
		case "audit-ID":
			r.AuditID = pair.Value
		case "srcIP":
			r.Client, r.ClientPort = apiurl.SplitAddress(pair.Value)
		case "resp":
			r.Status, _ = strconv.Atoi(pair.Value)
		case "hijacked":
			r.Hijacked = pair.Value == "true"
		case "apf_pl":
			r.PriorityLevel = pair.Value
		case "apf_fs":
			r.FlowSchema = pair.Value
		case "fl_priorityandfairness":
			r.Shares[cause.Queue], _ = parseLatency(pair)
		case "fl_authentication", "fl_authorization", "fl_impersonation":
			d, _ := parseLatency(pair)
			r.Shares[cause.Auth] += d
		}
	}
	return r, r.Verb != "" && r.Path != "" && r.Finished
}

// parseLatency also takes the seconds that the JSON format prints up to 1.20.
func parseLatency(pair klog.Pair) (time.Duration, bool) {
	text := pair.Value
	if pair.JSON {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	return d, err == nil && d >= 0
}

// MayBeText is a cheap look at whether FromText could read a message.
func MayBeText(message string) bool {
	return len(message) > len("GET /: (1s)") && (message[1]-'A' < 26 || strings.HasPrefix(message, `verb="`))
}

// FromText reads an HTTP line of Kubernetes 1.18 or earlier.
func FromText(message string) (Request, bool) {
	if strings.HasPrefix(message, `verb="`) {
		return from118(message)
	}
	return from117(message)
}

// from118 reads `verb="GET" URI="/x" latency=1.2ms resp=200 UserAgent="a" srcIP="10.0.0.7:51234": `.
func from118(message string) (Request, bool) {
	const address = `" srcIP="`
	start := strings.Index(message, address)
	if start < 0 {
		return Request{}, false
	}
	_, tail, _ := klog.CutQuoted(message[start+len(address)-1:])
	pairs, _ := klog.ParsePairs(message[:len(message)-len(tail)], nil)
	r, ok := FromPairs(pairs)
	r.Hijacked = strings.HasPrefix(tail, ": hijacked")
	return r, ok
}

// from117 reads `GET /x: (1.2ms) 200 [agent 10.0.0.7:51234]`. A stack can stand before the bracket.
func from117(message string) (Request, bool) {
	verb, rest, _ := strings.Cut(message[:min(len(message), len("OPTIONS /"))], " ")
	if verb == "" || !strings.HasPrefix(rest, "/") || apiurl.Method(verb) != verb {
		return Request{}, false
	}
	uri, rest, _ := strings.Cut(message[len(verb)+1:], ": (")
	latency, rest, ok := strings.Cut(rest, ") ")
	r := Request{Verb: verb, Target: apiurl.Parse(uri)}
	if r.Duration, r.Finished = parseLatency(klog.Pair{Value: latency}); !ok || !r.Finished {
		return Request{}, false
	}
	if r.Hijacked = strings.HasPrefix(rest, "hijacked"); !r.Hijacked {
		r.Status, _ = strconv.Atoi(rest[:min(len(rest), 3)])
	}
	for _, before := range [...]string{"\n [", `" [`} {
		if i := strings.LastIndex(rest, before); i >= 0 && len(rest) > 4 && rest[4] != '[' {
			rest = rest[i:]
			break
		}
	}
	_, client, _ := strings.Cut(rest, " [")
	if client, ok = strings.CutSuffix(strings.TrimSpace(client), "]"); ok {
		space := strings.LastIndexByte(client, ' ')
		r.UserAgent = client[:max(space, 0)]
		r.Client, r.ClientPort = apiurl.SplitAddress(client[space+1:])
	}
	return r, true
}
