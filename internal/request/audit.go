package request

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const latencyAnnotation = "apiserver.latency.k8s.io/"

// Audit is one audit event. It can be reused from event to event.
type Audit struct {
	Request
	URI   string
	Stage string
	// Time is that of the stage. It is zero if the event has none.
	Time          time.Time
	User, UserID  string
	Groups        string // a JSON array
	Impersonated  string
	StatusMessage string
	Latencies     []Latency
	// Other holds the members that have no field here, by their path.
	Other klog.Pairs
	// Objects holds requestObject and responseObject, which can contain secrets.
	Objects klog.Pairs

	received time.Time
}

// Latency is the time that a request spent in one layer.
type Latency struct {
	Layer    string
	Duration time.Duration
}

// IsAudit is a cheap look at whether a JSON object could be an audit event.
func IsAudit(text string) bool {
	return strings.HasPrefix(text, `{"kind":"Event",`) || !strings.HasPrefix(text, `{"ts":`) && strings.Contains(text, `"auditID":`)
}

func (a *Audit) reset() {
	*a = Audit{Latencies: a.Latencies[:0], Other: a.Other[:0], Objects: a.Objects[:0]}
}

// Parse reads a valid JSON object, whose members can come in any order.
func (a *Audit) Parse(object gjson.Result) bool {
	a.reset()
	var reference gjson.Result
	object.ForEach(func(key, value gjson.Result) bool {
		if key.Str == "objectRef" {
			reference = value
		} else {
			a.readMember(key.Str, value)
		}
		return true
	})
	a.Target = apiurl.Parse(a.URI)
	reference.ForEach(func(key, value gjson.Result) bool {
		a.readReference(key.Str, value)
		return true
	})
	if (a.Stage == "ResponseComplete" || a.Stage == "Panic") && !a.Time.IsZero() && !a.received.IsZero() {
		a.Finished, a.Duration = true, max(a.Time.Sub(a.received), 0)
	}
	if a.Time.IsZero() {
		a.Time = a.received
	}
	return a.AuditID != "" && a.Stage != "" && len(a.Other) < limit.Pairs
}

func (a *Audit) readMember(key string, value gjson.Result) {
	each := func(read func(key string, value gjson.Result)) {
		value.ForEach(func(key, value gjson.Result) bool {
			read(key.Str, value)
			return true
		})
	}
	switch key {
	case "kind", "apiVersion":
	case "auditID":
		a.AuditID = value.Str
	case "stage":
		a.Stage = value.Str
	case "requestURI":
		a.URI = value.Str
	case "verb":
		a.Verb = value.Str
	case "userAgent":
		a.UserAgent = value.Str
	case "stageTimestamp":
		a.Time = a.readTime(key, value)
	case "requestReceivedTimestamp":
		a.received = a.readTime(key, value)
	case "timestamp": // v1beta1, in whole seconds
		if a.received.IsZero() {
			a.received = a.readTime(key, value)
		}
	case "sourceIPs":
		if a.Client = value.Get("0").Str; strings.Contains(value.Raw, ",") {
			a.keep("", key, value)
		}
	case "user":
		each(a.readUser)
	case "impersonatedUser":
		a.Impersonated = value.Get("username").Str
		a.keep("", key, value)
	case "responseStatus":
		each(a.readStatus)
	case "annotations":
		each(a.readAnnotation)
	case "requestObject", "responseObject":
		a.Objects = append(a.Objects, klog.PairOf(key, value))
	default:
		a.keep("", key, value)
	}
}

// readTime keeps as text a time that it cannot read.
func (a *Audit) readTime(key string, value gjson.Result) time.Time {
	t, ok := clock.ParseTime(value.Str)
	if !ok {
		a.keep("", key, value)
	}
	return t
}

func (a *Audit) keep(path, key string, value gjson.Result) {
	if value.Raw != "{}" && len(a.Other) < limit.Pairs {
		a.Other = append(a.Other, klog.PairOf(path+key, value))
	}
}

func (a *Audit) readUser(key string, value gjson.Result) {
	switch key {
	case "username":
		a.User = value.Str
	case "uid":
		a.UserID = value.Str
	case "groups":
		a.Groups = value.Raw
	default:
		a.keep("user.", key, value)
	}
}

// readReference corrects the path's reading: only the reference names the object of a create.
func (a *Audit) readReference(key string, value gjson.Result) {
	switch key {
	case "resource":
		a.Resource = value.Str
	case "namespace":
		a.Namespace = value.Str
	case "name":
		a.Name = value.Str
	case "subresource":
		a.Subresource = value.Str
	case "apiGroup":
		a.Group = value.Str
	case "apiVersion":
		a.Version = value.Str
	default:
		a.keep("objectRef.", key, value)
	}
}

func (a *Audit) readStatus(key string, value gjson.Result) {
	switch key {
	case "code":
		a.Status = int(value.Int())
	case "message":
		a.StatusMessage = value.Str
	default:
		a.keep("responseStatus.", key, value)
	}
}

func (a *Audit) readAnnotation(key string, value gjson.Result) {
	layer, isLatency := strings.CutPrefix(key, latencyAnnotation)
	if !isLatency || len(a.Latencies) == limit.Pairs {
		a.keep("annotations.", key, value)
		return
	}
	d, err := time.ParseDuration(value.Str)
	if err != nil {
		a.keep("annotations.", key, value)
		return
	}
	a.Latencies = append(a.Latencies, Latency{layer, d})
	switch layer {
	case "etcd":
		a.Shares[cause.Etcd] += d
	case "mutating-webhook", "validating-webhook":
		a.Shares[cause.Webhook] += d
	case "serialize-response-object", "response-write", "transform-response-object": // Writing happens inside serializing.
		a.Shares[cause.Response] = max(a.Shares[cause.Response], d)
	case "apf-queue-wait":
		a.Shares[cause.Queue] += d
	case "authentication", "authorization", "impersonation":
		a.Shares[cause.Auth] += d
	}
}

// ParseLegacy reads `TIME AUDIT: id="..." stage="..." ...`, whose one time is the request's start.
func (a *Audit) ParseLegacy(line string) bool {
	stamp, text, ok := strings.Cut(line, "AUDIT: ")
	if a.reset(); !ok || len(stamp) > len(time.RFC3339Nano)+1 {
		return false
	}
	pairs, _ := klog.ParsePairs(text, nil)
	for _, pair := range pairs {
		switch pair.Key {
		case "id":
			a.AuditID = pair.Value
		case "stage":
			a.Stage = pair.Value
		case "ip":
			a.Client = pair.Value
		case "method":
			a.Verb = pair.Value
		case "user":
			a.User = pair.Value
		case "user-agent":
			a.UserAgent = pair.Value
		case "uri":
			a.URI = pair.Value
		case "response":
			a.Status, _ = strconv.Atoi(pair.Value)
		default:
			a.Other = append(a.Other, pair)
		}
	}
	a.Time, _ = clock.ParseTime(strings.TrimSpace(stamp))
	a.Target = apiurl.Parse(a.URI)
	return a.AuditID != ""
}

// Summary is the text of the event's record.
func (a *Audit) Summary() string { return cmp.Or(a.Verb, "request") + " " + a.URI }

// WithoutObjects returns an audit event's text with its request and response objects left out.
func WithoutObjects(object gjson.Result) string {
	var members []string
	object.ForEach(func(key, value gjson.Result) bool {
		if key.Str != "requestObject" && key.Str != "responseObject" {
			members = append(members, key.Raw+":"+value.Raw)
		}
		return true
	})
	return "{" + strings.Join(members, ",") + "}"
}
