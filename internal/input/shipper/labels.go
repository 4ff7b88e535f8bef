package shipper

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// SourceLabels returns a copy of the attributes, and of the keys of a map body, that say where a record is from.
func SourceLabels(from plog.LogRecord) pcommon.Map {
	copied := plog.NewLogRecord()
	CopyWithoutText(from, copied)
	copied.Attributes().RemoveIf(func(key string, _ pcommon.Value) bool { return !namesSource(key) })
	return copied.Attributes()
}
