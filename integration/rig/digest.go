package rig

import (
	"fmt"
	"hash/maphash"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var seed = maphash.MakeSeed()

// recordDigest covers what a replay must repeat, beyond the text and time that the ledger knows.
func recordDigest(record plog.LogRecord) uint64 {
	trace := record.TraceID()
	span := record.SpanID()
	return maphash.Bytes(seed, trace[:]) + maphash.Bytes(seed, span[:]) + mapDigest(record.Attributes())
}

func spanDigest(resource pcommon.Resource, span ptrace.Span) uint64 {
	fields := fmt.Sprint(span.TraceID(), span.SpanID(), span.ParentSpanID(), span.Name(), span.Kind(),
		uint64(span.StartTimestamp()), uint64(span.EndTimestamp()), span.Status().Code())
	return maphash.String(seed, fields) + mapDigest(span.Attributes()) + mapDigest(resource.Attributes())
}

func mapDigest(attributes pcommon.Map) (sum uint64) {
	for key, value := range attributes.All() {
		if key != "log.file.path" { // A rotation changes it.
			sum += maphash.Comparable(seed, [2]string{key, value.AsString()})
		}
	}
	return sum
}
