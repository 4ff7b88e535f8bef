package audit

import (
	"strconv"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// ParseLegacy reads a line of --audit-log-format=legacy, whose one time is the request's start:
//
//	2026-04-07T00:52:12.5Z AUDIT: id="a" stage="ResponseComplete" method="get" uri="/x" response="200"
func (e *Event) ParseLegacy(line string) bool {
	stamp, text, found := strings.Cut(line, "AUDIT: ")
	if !found || len(stamp) > len(time.RFC3339Nano)+1 {
		return false
	}
	e.reset()
	pairs, _ := klog.ParsePairs(text, nil)
	for _, pair := range pairs {
		e.readLegacyPair(pair)
	}
	e.Time, _ = clock.ParseTime(strings.TrimSpace(stamp))
	e.Target = apiurl.Parse(e.URI)
	return e.ID != ""
}

func (e *Event) readLegacyPair(pair klog.Pair) {
	switch pair.Key {
	case "id":
		e.ID = pair.Value
	case "stage":
		e.Stage = pair.Value
	case "ip":
		e.Address = pair.Value
	case "method":
		e.Verb = pair.Value
	case "user":
		e.User = pair.Value
	case "user-agent":
		e.UserAgent = pair.Value
	case "uri":
		e.URI = pair.Value
	case "response":
		e.Status, _ = strconv.Atoi(pair.Value)
	default:
		e.Other = append(e.Other, pair)
	}
}
