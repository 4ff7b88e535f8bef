package readback

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
)

// EtcdCall reads the record of a `trace[N]` or `request stats` line, and reports whether it still shows a call.
func EtcdCall(r plog.LogRecord) (etcd.Call, bool) {
	if !etcd.IsCall(r.EventName()) {
		return etcd.Call{}, false
	}
	var pairs klog.Pairs
	for _, field := range etcd.CallFields {
		value, found := r.Attributes().Get(attr.PairPrefix + field)
		if found {
			pairs = append(pairs, klog.Pair{Key: field, Value: value.AsString()})
		}
	}
	var details []event.Attribute
	for key, value := range r.Attributes().All() {
		if strings.HasPrefix(key, etcd.Service+".") {
			details = append(details, callDetail(key, value))
		}
	}
	return etcd.ReadCall(r.EventName(), r.Body().Str(), pairs, details)
}

func callDetail(key string, value pcommon.Value) event.Attribute {
	return event.Attribute{Key: key, Text: value.Str(), Int: value.Int(), Float: value.Double()}
}
