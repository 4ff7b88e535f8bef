package shipped

import (
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/input/shipper"
)

// scopeContext is a scope with its resource.
type scopeContext struct {
	resource plog.ResourceLogs
	scope    plog.ScopeLogs
}

// appendEmptyTo adds a copy of the resource and the scope to a batch, with no records, and returns the copy.
func (c scopeContext) appendEmptyTo(logs plog.Logs) scopeContext {
	resource := logs.ResourceLogs().AppendEmpty()
	resource.SetSchemaUrl(c.resource.SchemaUrl())
	c.resource.Resource().CopyTo(resource.Resource())

	scope := resource.ScopeLogs().AppendEmpty()
	scope.SetSchemaUrl(c.scope.SchemaUrl())
	c.scope.Scope().CopyTo(scope.Scope())
	return scopeContext{resource: resource, scope: scope}
}

// recordContext is a shipper's record with its scope and resource. An entry that begins in the record inherits all three.
type recordContext struct {
	scopeContext
	record plog.LogRecord
}

// heldRecord is a recordContext that outlives its batch. It has no text, because the Reader holds that.
type heldRecord struct {
	recordContext
	// size is what the copy counts towards limit.HeldBytes.
	size int
}

// copyToHold copies the context out of its batch, which belongs to the sender again once Consume returns.
func (c recordContext) copyToHold() heldRecord {
	logs := plog.NewLogs()
	parent := c.appendEmptyTo(logs)
	copied := parent.scope.LogRecords().AppendEmpty()
	shipper.CopyWithoutText(c.record, copied)

	var marshaler plog.ProtoMarshaler
	return heldRecord{
		recordContext: recordContext{scopeContext: parent, record: copied},
		size:          marshaler.LogsSize(logs),
	}
}
