package shipped

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read"
)

// decodedAuditEvent returns the JSON of an event that a shipper has decoded into a record's
// attributes, or into one of them, as Fluent Bit does under its Merge_Log_Key.
func decodedAuditEvent(attributes pcommon.Map) (text string, found bool) {
	if isAuditEvent(attributes) {
		return encodeAuditEvent(attributes), true
	}
	for _, value := range attributes.All() {
		if value.Type() == pcommon.ValueTypeMap && isAuditEvent(value.Map()) {
			return encodeAuditEvent(value.Map()), true
		}
	}
	return "", false
}

func isAuditEvent(fields pcommon.Map) bool {
	return describe.TextOf(fields, "auditID") != "" && describe.TextOf(fields, "stage") != ""
}

// encodeAuditEvent leaves out the keys that the shipper has added.
func encodeAuditEvent(fields pcommon.Map) string {
	event := pcommon.NewValueMap()
	for key, value := range fields.All() {
		if audit.IsMember(key) || audit.IsObjectKey(key) {
			value.CopyTo(event.Map().PutEmpty(key))
		}
	}
	return event.AsString()
}

// isFromAuditLog reports whether the shipper names an audit log as a record's file.
func isFromAuditLog(resource pcommon.Resource, record plog.LogRecord) bool {
	for _, labels := range [...]pcommon.Map{record.Attributes(), resource.Attributes()} {
		for _, key := range [...]string{attr.FilePath, "log.file.name", "path", "file"} {
			if read.NamesAuditLog(describe.TextOf(labels, key)) {
				return true
			}
		}
	}
	return false
}
